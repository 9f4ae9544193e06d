# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Rounds of verbs in bulk: from processes that die, on many regions, and at random."""

import shlex
from contextlib import suppress
from random import Random

from lab import LabError, wait_all

from .rig import Card, Rig, draw_seed, figures

KILLS_PER_ROUND = 10
REGIONS_PER_ROUND = 50
VERBS_PER_ROUND = 1000

REPLIES_TO_VERBS = ("QUERY_QP", "QUERY_SRQ", "MAD_IFC", "READ_MGM", "MGID_HASH", "HW2SW_CQ")
REPLIES_TO_PROBE = ("QUERY_FW", "QUERY_DDR", "QUERY_DEV_LIM", "SET_ICM_SIZE", "QUERY_ADAPTER",
                    "MAD_IFC")
EVENT_QUEUES = (1, 2, 3)
# Firmware that lies about where its registers and memory are gets accesses at those places.
MISLED = ("PCI-6", "PCI-7", "PCI-8", "PCI-10")


def _run_processes(rig: Rig, command: str, count: int, random: Random) -> None:
    rig.give_lids()
    wait_all([card.start(f"verbs {command} {count} {draw_seed(random)}") for card in rig.cards])
    rig.expect_unused()


def kill(rig: Rig, number: int, random: Random) -> None:
    _run_processes(rig, "kill", KILLS_PER_ROUND, random)
    rig.note("processes killed", KILLS_PER_ROUND)


def regions(rig: Rig, number: int, random: Random) -> None:
    _run_processes(rig, "regions", REGIONS_PER_ROUND, random)
    rig.note("regions", REGIONS_PER_ROUND)


def exhaustion(rig: Rig, number: int, random: Random) -> None:
    """Small regions use up the keys, and large ones in small pages the translation table."""
    table, pages = ("keys", 1) if number % 2 else ("translations", 256)
    switch = "/sys/module/ib_mthca/parameters/large_pages"
    rig.give_lids()
    rig.node.run(f"echo N >{switch}")
    for card, job in zip(rig.cards, rig.each(f"verbs exhaust {pages}")):
        counts = figures(job)
        if not 0 < counts["first"] == counts["second"]:
            raise LabError(f"{card.name} registered {counts['first']} regions, "
                           f"and then {counts['second']}")
        card.tally[f"regions until out of {table}"] = counts["first"]
    rig.node.run(f"echo Y >{switch}")
    rig.expect_unused()


def _corrupt_replies(card: Card, random: Random) -> None:
    card.model(f"set seed={draw_seed(random)}")
    for command in REPLIES_TO_VERBS:
        card.model(f"fault command corrupt opcode={command} nth={random.randint(2, 9)} count=all")
    card.model(f"fault cqe count={random.randrange(3)}")


def _forge_entries(card: Card, random: Random) -> None:
    """The model refuses while the driver, as it may, has the chip in reset."""
    number = random.choice((random.getrandbits(32), random.getrandbits(11)))
    with suppress(LabError):
        card.model(f"fault cqe cq=all qp={number} wqe={random.getrandbits(32)} "
                   f"send={random.getrandbits(1)}")
        card.model(f"fault eqe type={random.randrange(0x18)} number={number} "
                   f"detail={random.getrandbits(32)} eq={random.choice(EVENT_QUEUES)}")
        card.tally["forged entries"] += 2


def _survive_corruption(rig: Rig, random: Random) -> None:
    """Verbs may now give any answer, but the kernel must come to no harm."""
    before = [card.count("fault.fired") for card in rig.cards]
    for card in rig.cards:
        _corrupt_replies(card, random)
    scenarios = ["tour"] + [f"random_verbs count=200 seed={draw_seed(random)}" for _ in range(4)]
    jobs = rig.start(shlex.join(["endure", *scenarios]))
    forger = Random(draw_seed(random))

    def forge() -> None:
        for card in rig.cards:
            _forge_entries(card, forger)

    wait_all(jobs, meanwhile=forge)
    rig.model("fault clear")
    rig.set_bound(False)

    for card in rig.cards:
        card.model(f"fault command corrupt opcode={random.choice(REPLIES_TO_PROBE)} count=all")
    rig.each("! bind || endure tour; unbind")
    rig.model("fault clear")
    rig.check(allow_rules=MISLED)
    rig.set_bound(True)
    for card, count in zip(rig.cards, before):
        card.tally["corrupt replies"] += card.count("fault.fired") - count


def random_verbs(rig: Rig, number: int, random: Random) -> None:
    """Each verb's outcome is checked against a shadow of what it should do."""
    jobs = [card.start(f"play random_verbs count={VERBS_PER_ROUND} seed={draw_seed(random)}")
            for card in rig.cards]
    wait_all(jobs)
    rig.expect_unused()
    for card, job in zip(rig.cards, jobs):
        card.tally["checked verbs"] += figures(job)["verbs"]
    _survive_corruption(rig, random)
