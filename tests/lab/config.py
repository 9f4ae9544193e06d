# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""What a cluster consists of, written as on the command line and checked before any work."""

import re
from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path

from .common import LabError
from .kernel import find_kernel

PORTS = {"tavor": 2, "arbel-compat": 2, "arbel": 2, "sinai": 1}
DRIVERS = ("new", "stock", "none")
PROVIDERS = ("new", "stock")
MAX_GUESTS = 2
SWITCH_PORTS = 8
MAX_CARDS_PER_GUEST = 4
MAX_CPUS = 8
MEMORY_RANGE = range(256, 65536 + 1)


@dataclass(frozen=True)
class Card:
    number: int  # as the model counts, across all guests
    node: int
    slot: int  # as its guest counts
    type: str
    keys: tuple[str, ...]


@dataclass(frozen=True)
class Plug:
    card: Card
    port: int

    def __str__(self) -> str:
        return f"{self.card.number}:{self.port}"


@dataclass(frozen=True)
class Config:
    """Each field is an option of tests/lab/run; lists of words are separated by spaces."""

    cards: str = "sinai,arbel-compat"
    driver: str = "new"
    params: str = ""
    provider: str = "stock"
    subnet: bool = True
    kernel: str = "debian"
    kernel_args: str = ""
    cpus: int = 1
    memory: int | None = None
    iommu: bool = False
    icount: bool = False
    root_ports: bool = True
    port2: bool = False
    cables: str = ""
    switch: bool = False
    outsider: str = ""  # a card after the others, which the caller gives to a machine of its own
    shares: tuple[Path, ...] = ()
    qemu_args: tuple[str, ...] = ()
    sanitize: bool = False

    def __post_init__(self) -> None:
        for driver, provider, name in zip(self.drivers, self.providers, self.kernels):
            if find_kernel(name).source and driver == "stock":
                raise LabError(f"the kernel '{name}' has no stock driver")
            if provider == "new" and find_kernel(name).root == "ppc64":
                raise LabError("Debian has no libibverbs for big-endian ppc64, so no provider")
        for param in self.params.split():
            _check_assignment("module parameter", param)
        if not 1 <= self.cpus <= MAX_CPUS:
            raise LabError(f"a guest has 1 to {MAX_CPUS} CPUs, not {self.cpus}")
        if self.memory is not None and self.memory not in MEMORY_RANGE:
            raise LabError(f"a guest has {MEMORY_RANGE[0]} to {MEMORY_RANGE[-1]} MiB of memory, "
                           f"not {self.memory}")
        for share in self.shares:
            if not share.is_dir():
                raise LabError(f"cannot share {share}: no such directory")
        if self.switch and (self.cables or self.port2):
            raise LabError("a switch takes port 1 of each guest's first card, and no other")
        plugs = [plug for cable in self.cabling for plug in cable]
        for plug in plugs:
            if plugs.count(plug) > 1:
                raise LabError(f"port {plug} has two cables")

    def but(self, **changes: object) -> "Config":
        return replace(self, **changes)  # type: ignore[arg-type]

    def of_guest(self, number: int) -> "Config":
        """OpenSM does not start where instructions are counted, so node0 of two counts none."""
        return self.but(icount=self.icount and number == self.guests - 1)

    @property
    def hardware(self) -> "Config":
        """The part that only a new boot can change."""
        return self.but(driver="none", params="", provider="stock", subnet=False)

    @property
    def guests(self) -> int:
        count = len(self.cards.split(","))
        if self.switch and count > SWITCH_PORTS:
            raise LabError(f"the switch has ports for at most {SWITCH_PORTS} guests")
        if not self.switch and count > MAX_GUESTS:
            raise LabError(f"without --switch there are at most {MAX_GUESTS} guests; "
                           "join the cards of one guest with '+'")
        return count

    @property
    def drivers(self) -> list[str]:
        return [_one_of("driver", name, DRIVERS) for name in self._per_guest("driver", self.driver)]

    @property
    def providers(self) -> list[str]:
        return [_one_of("provider", name, PROVIDERS)
                for name in self._per_guest("provider", self.provider)]

    @property
    def kernels(self) -> list[str]:
        return self._per_guest("kernel", self.kernel)

    @property
    def all_cards(self) -> list[Card]:
        cards: list[Card] = []
        for node, text in enumerate([*self.cards.split(","), self.outsider or "none"]):
            entries = [] if text.strip().lower() == "none" else text.split("+")
            if len(entries) > MAX_CARDS_PER_GUEST:
                raise LabError(f"a guest has at most {MAX_CARDS_PER_GUEST} cards")
            for slot, entry in enumerate(entries):
                name, *keys = (word.strip() for word in entry.split(":"))
                for key in keys:
                    _check_assignment("model key", key)
                cards.append(Card(len(cards), node, slot, _one_of("card", name, PORTS),
                                  tuple(keys)))
        return cards

    @property
    def cabling(self) -> list[tuple[Plug, ...]]:
        """The ports of each subnet, which is managed from the first: a cable's or the switch's."""
        if self.cables:
            return [self._parse_cable(text) for text in self.cables.split()]
        cards = self.all_cards
        if self.switch:
            return [tuple(_plug(card, 1) for card in cards if not card.slot)] if cards else []
        if self.guests == 1:
            pairs = list(zip(cards[::2], cards[1::2]))
        else:
            pairs = [(a, b) for a in cards for b in cards if a.node < b.node and a.slot == b.slot]
        if self.port2 and not pairs:
            raise LabError("cabling port 2 takes two cards")
        return [(_plug(a, port), _plug(b, port))
                for a, b in pairs for port in ((1, 2) if self.port2 else (1,))]

    def _parse_cable(self, text: str) -> tuple[Plug, Plug]:
        match = re.fullmatch(r"([0-9]):([0-9])-([0-9]):([0-9])", text)
        if not match:
            raise LabError(f"cable '{text}' is not CARD:PORT-CARD:PORT")
        a, a_port, b, b_port = map(int, match.groups())
        cards = self.all_cards
        if max(a, b) >= len(cards):
            raise LabError(f"cable '{text}': there is no card {max(a, b)}; they count from 0")
        return _plug(cards[a], a_port), _plug(cards[b], b_port)

    def _per_guest(self, what: str, text: str) -> list[str]:
        names = [name.strip().lower() for name in text.split(",")]
        if len(names) not in (1, self.guests):
            raise LabError(f"{len(names)} {what}s for {self.guests} guest(s): "
                           "name one for all, or one for each")
        return names if len(names) > 1 else names * self.guests


def _plug(card: Card, port: int) -> Plug:
    if not 1 <= port <= PORTS[card.type]:
        raise LabError(f"card {card.number} ({card.type}) has no port {port}")
    return Plug(card, port)


def _one_of(what: str, text: str, choices: Collection[str]) -> str:
    name = text.lower()
    if name not in choices:
        raise LabError(f"unknown {what} '{text}'; there are: {', '.join(choices)}")
    return name


def _check_assignment(what: str, text: str) -> None:
    if not re.fullmatch(r"[\w-]+=[\w.,+-]+", text, re.ASCII):
        raise LabError(f"{what} '{text}' is not NAME=VALUE, with a word or number as the value")
