# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Rounds of random input for what the driver parses."""

from random import Random

from lab import LabError, wait_all

from .rig import Rig, draw_seed, figures

PACKETS_PER_ROUND = 400
CALLS_PER_ROUND = 300
# The model cannot tell a forged response or trap from one that the driver has made.
FORGED = ("MAD-3", "MAD-4")
# DMA debugging objects to a page that is mapped twice, which any process can ask of any driver.
MAPPED_TWICE = ("add_dma_entry",)
REPORT_THE_NEXT_DMA_ERROR = """
    errors=/sys/kernel/debug/dma-api/num_errors
    [ ! -e $errors ] || echo 1 >$errors"""


def random_packets(rig: Rig, number: int, random: Random) -> None:
    """Each card sends in turn, so each gets packets from umad and from the wire."""
    rig.model("cable plug 1")
    for card in rig.cards:
        before = [other.count("cmd.MAD_IFC") for other in rig.cards]
        job = card.start(f"verbs packets {PACKETS_PER_ROUND} {draw_seed(random)}")
        wait_all([job])
        card.tally["packets sent"] += figures(job)["sent"]
        for other, count in zip(rig.cards, before):
            answered = other.count("cmd.MAD_IFC") - count
            other.tally["packets given to firmware"] += answered
            if answered < PACKETS_PER_ROUND / 10:
                raise LabError(f"only {answered} packets have reached {other.name}'s firmware")
    rig.check(allow_rules=FORGED)
    # The ports now have any LIDs and keys.
    rig.set_bound(False)
    rig.set_bound(True)


def random_driver_data(rig: Rig, number: int, random: Random) -> None:
    rig.give_lids()
    rig.model("set processes=untrusted")
    jobs = [card.start(f"verbs driver-data {CALLS_PER_ROUND} {draw_seed(random)}")
            for card in rig.cards]
    wait_all(jobs)
    rig.expect_unused()
    rig.model("set processes=trusted")
    rig.check(allow_log=MAPPED_TWICE)
    rig.node.run(REPORT_THE_NEXT_DMA_ERROR)
    for card, job in zip(rig.cards, jobs):
        counts = figures(job)
        if min(counts["granted"], counts["refused"]) < CALLS_PER_ROUND / 10:
            raise LabError(f"{card.name}: too one-sided to test anything: {dict(counts)}")
        card.tally.update({f"calls {outcome}": count for outcome, count in counts.items()})
