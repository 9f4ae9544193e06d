# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""One guest whose cards all suffer each fault at once, and what must hold between faults."""

import time
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from random import Random

from lab import Cluster, Config, Job, LabError, wait_all
from lab.agent import TIMEOUT

# Small tables, few receive buffers and short grace periods make a bring-up cheap.
TABLES = "num_qp=2048 num_cq=1024 num_mcg=64 num_mpt=256 num_mtt=2048 fmr_reserved_mtts=1024"
PLAIN = Config(cards="sinai:hash=poor+arbel-compat:hash=poor", subnet=False,
               driver="none", params="recovery_window=0")
CHECKED = PLAIN.but(kernel="debug", iommu=True, params=f"{PLAIN.params} {TABLES}",
                    kernel_args="ib_core.recv_queue_size=64 ib_ipoib.recv_queue_size=4 "
                                "rcupdate.rcu_expedited=1")

FUNCTIONS = Path(__file__).with_name("guest.sh")
OBJECTS = ("running", "failed", "qp", "cq", "srq", "eq", "mpt", "group", "member")
HOST_MEMORY = ("icm", "icm.firmware", "icm.aux")
POLL_SECONDS = 0.05

NOTHING_IS_HELD = """
    echo 1 >/proc/sys/vm/stat_refresh
    [[ $(</proc/vmstat) =~ pin_acquired\\ ([0-9]+).nr_foll_pin_released\\ ([0-9]+) ]]
    ((BASH_REMATCH[1] == BASH_REMATCH[2])) || lab_fail "pages stay pinned: $BASH_REMATCH"
    [[ $(</proc/interrupts) != *ib_mthca* ]] || lab_fail 'an interrupt stays requested'
"""


def figures(job: Job) -> Counter[str]:
    """The "name number" lines of a script's output."""
    lines = (line.split() for line in job.stdout.splitlines())
    return Counter({words[0]: int(words[1]) for words in lines if len(words) == 2})


def draw_seed(random: Random) -> int:
    return random.randrange(1, 2**31)


class Card:
    def __init__(self, rig: "Rig", slot: int) -> None:
        self.node = rig.node
        self.slot = slot
        self.name = self.node.cards[slot].type
        self.directory = self.node.output(f"lab_pci {slot}")
        self.unused: dict[str, int] = {}
        self.tally: Counter[str] = Counter()

    def start(self, script: str) -> Job:
        """Start a script that can use the functions of guest.sh."""
        return self.node.start(f"card={self.directory} slot={self.slot}; . {FUNCTIONS}\n{script}")

    def model(self, request: str) -> dict[str, str]:
        return self.node.model(request, self.slot)

    def count(self, counter: str) -> int:
        return self.node.counts(card=self.slot)[counter]

    def objects(self, kinds: Collection[str] = OBJECTS) -> dict[str, int]:
        counts = self.node.counts("objects", self.slot)
        return {kind: counts[kind] for kind in kinds}


class Subject(ABC):
    """What the rounds of a part are played on."""

    def __init__(self, cluster: Cluster) -> None:
        self.cluster = cluster
        self.tallies: dict[str, Counter[str]] = {}

    def check(self, *, allow_rules: Collection[str] = (), allow_log: Collection[str] = ()) -> None:
        if reports := self.cluster.reports(allow_rules, allow_log):
            raise LabError("\n".join(reports))

    @abstractmethod
    def audit(self) -> None:
        """Check all that is too slow for each round."""


class Rig(Subject):
    def __init__(self, cluster: Cluster) -> None:
        super().__init__(cluster)
        self.node = cluster.nodes[0]
        self.cards = [Card(self, slot) for slot in range(len(self.node.cards))]
        self.tallies = {f"{card.name} {card.slot}": card.tally for card in self.cards}
        self.bound = True
        self.node.build("tests/soak/soak-verbs")
        self.set_up_guest()
        self.each("play tour")
        for card in self.cards:
            card.unused = card.objects()

    def set_up_guest(self) -> None:
        """IPoIB is loaded anew, because only modprobe reads the kernel's command line."""
        self.node.run(f"""
            [ ! -d /sys/module/test_consumer ] || exit 0
            rmmod ib_ipoib
            modprobe ib_ipoib
            insmod {self.node.build("tests/system/modules/consumer")}""")
        self.cluster.prepare(self.cluster.config.but(driver="new"))

    def start(self, script: str) -> list[Job]:
        return [card.start(script) for card in self.cards]

    def each(self, script: str) -> list[Job]:
        """Run a script for all cards at once."""
        jobs = self.start(script)
        wait_all(jobs)
        return jobs

    def model(self, request: str) -> None:
        for card in self.cards:
            card.model(request)

    def note(self, what: str, count: int = 1) -> None:
        for card in self.cards:
            card.tally[what] += count

    def wait_until(self, condition: Callable[[], bool], trouble: Callable[[], str],
                   jobs: Sequence[Job] = ()) -> None:
        """Wait, but fail as soon as one of `jobs` does."""
        deadline = time.monotonic() + TIMEOUT
        while not condition():
            wait_all([job for job in jobs if not job.running])
            if time.monotonic() > deadline:
                raise LabError(trouble())
            self.node.agent.receive(POLL_SECONDS)

    def give_lids(self) -> None:
        wait_all([card.start("play tour") for card in self.cards
                  if card.model("port 1")["lid"] == "0"])

    def start_traffic(self) -> list[Job]:
        self.model("cable plug 1")
        jobs = self.start("traffic")
        self.wait_until(lambda: all("flowing" in job.stdout for job in jobs),
                        lambda: "no traffic flows", jobs)
        return jobs

    @contextmanager
    def traffic(self, *, keeps_device: bool = False) -> Iterator[list[Job]]:
        """The block must reset or remove each card, which the traffic holds until then."""
        jobs = self.start_traffic()
        yield jobs
        wait_all(jobs)
        if keeps_device and not all(figures(job)["same_device"] for job in jobs):
            raise LabError("a card came back as a new device")
        self.expect_unused()

    def expect_unused(self) -> None:
        """Wait until each card is up, with no objects but those of ib_core and IPoIB."""
        for card in self.cards:
            self.wait_until(lambda: card.objects() == card.unused,
                            lambda: f"{card.name} holds {card.objects()}, not {card.unused}")

    def expect_stopped(self, but: str = "") -> None:
        """No chip runs, and none can reach any memory."""
        kinds = {*OBJECTS, *HOST_MEMORY, *(["dma"] if self.cluster.config.iommu else [])} - {but}
        for card in self.cards:
            if left := {kind: count for kind, count in card.objects(kinds).items() if count}:
                raise LabError(f"{card.name} was left with {left}")

    def set_bound(self, bound: bool) -> None:
        if bound != self.bound:
            self.each("bind" if bound else "unbind")
            self.bound = bound
            self.expect_unused() if bound else self.expect_stopped()

    def audit(self) -> None:
        """Traffic still works, and once the cards are unbound nothing is left of them."""
        self.set_bound(True)
        self.each("play tour; verbs tour")
        self.expect_unused()
        self.set_bound(False)
        self.node.run(NOTHING_IS_HELD)
        self.set_bound(True)
        self.cluster.check()
