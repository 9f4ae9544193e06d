# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Round N fails the Nth firmware command, or the Nth allocation, of some piece of work.

Each returns whether its fault has struck, which it does until N is beyond the work's end.
"""

import re
from collections.abc import Sequence
from random import Random

from lab import Job, JobFailed, wait_all

from .rig import Rig, figures

REFUSED = 3
# How a scenario in the kernel may end after a fault: not in a time-out, or with wrong data.
FAIR_END = re.compile(r"is -\d+, not 0|process_mad|no (coherent )?memory|device was removed")
MODULE_AREA = (0xffffffffa0000000, 0xffffffffff000000)
# Stack frames from the fault to a caller
THROUGH_KVMALLOC, THROUGH_DMA_ALLOC, WHOLE_STACK = 6, 8, 32


def _judge(rig: Rig, jobs: Sequence[Job], strikes: Sequence[int]) -> bool:
    for card, job, struck in zip(rig.cards, jobs, strikes):
        unfair = ".c:" in job.stderr and not FAIR_END.search(job.stderr) or " gave " in job.stderr
        if job.status and (job.status != REFUSED or not struck or unfair):
            raise JobFailed(job, f"failed on {card.name}, " + ("badly" if struck else "unprovoked"))
        if struck:
            card.tally["refused" if job.status else "carried on"] += 1
    return any(strikes)


def _try(rig: Rig, script: str) -> list[Job]:
    jobs = rig.start(script)
    wait_all(jobs, check=False)
    return jobs


def _fail_command(rig: Rig, nth: int, script: str) -> bool:
    # Otherwise one card's reset has ib_core ask the other about its link.
    rig.model("cable pull 1")
    before = [card.count("fault.fired") for card in rig.cards]
    rig.model(f"fault command fail nth={nth}")
    jobs = _try(rig, script)
    rig.model("fault clear")
    return _judge(rig, jobs,
                  [card.count("fault.fired") - count for card, count in zip(rig.cards, before)])


def _fail_allocation(rig: Rig, script: str) -> bool:
    jobs = _try(rig, script)
    return _judge(rig, jobs, [figures(job)["struck"] for job in jobs])


def _aim(rig: Rig, callers: tuple[int, int], slab_depth: int, page_depth: int) -> None:
    """Count the allocations that have one of `callers` among so many of their nearest frames."""
    rig.node.run(f"""cd /sys/kernel/debug
        echo 0 >fail_page_alloc/min-order
        echo N >fail_page_alloc/ignore-gfp-highmem
        echo N >fail_page_alloc/ignore-gfp-wait
        echo N >failslab/ignore-gfp-wait
        echo {slab_depth} >failslab/stacktrace-depth
        echo {page_depth} >fail_page_alloc/stacktrace-depth
        for kind in failslab fail_page_alloc fail_usercopy; do
            echo 0 >$kind/verbose
            echo {callers[0]} >$kind/require-start
            echo {callers[1]} >$kind/require-end
        done""")


def aim_at_verbs(rig: Rig) -> None:
    _aim(rig, MODULE_AREA, WHOLE_STACK, WHOLE_STACK)


def aim_at_probe(rig: Rig) -> None:
    """Only what the driver asks for: ACPI, sysfs and the IOMMU make thousands more."""
    _, size, *_, start, _ = rig.node.output("grep '^ib_mthca ' /proc/modules").split()
    _aim(rig, (int(start, 16), int(start, 16) + int(size)), THROUGH_DMA_ALLOC, THROUGH_KVMALLOC)


def probe_commands(rig: Rig, number: int, random: Random) -> bool:
    rig.set_bound(False)
    struck = _fail_command(rig, number, f"bind || exit {REFUSED}; unbind")
    rig.expect_stopped()
    return struck


def probe_allocations(rig: Rig, number: int, random: Random) -> bool:
    rig.set_bound(False)
    struck = _fail_allocation(rig, f"starving {number} bind; unbind")
    rig.expect_stopped()
    return struck


def _after_replay(rig: Rig, strikes: Sequence[int]) -> bool:
    for card, struck in zip(rig.cards, strikes):
        card.tally["faults outlived"] += struck
    rig.expect_unused()
    return any(strikes)


def replay_commands(rig: Rig, number: int, random: Random) -> bool:
    rig.set_bound(True)
    rig.model("cable pull 1")
    before = [card.count("fault.fired") for card in rig.cards]
    rig.each(f"outlive reload_refusing {number}")
    return _after_replay(rig, [card.count("fault.fired") - count
                               for card, count in zip(rig.cards, before)])


def replay_allocations(rig: Rig, number: int, random: Random) -> bool:
    """After a reset through sysfs, the replay runs in the process that asked for it."""
    rig.set_bound(True)
    jobs = rig.each(f"outlive starving {number} reset_through_sysfs")
    return _after_replay(rig, [figures(job)["struck"] for job in jobs])


def _after_verbs(rig: Rig, struck: bool) -> bool:
    rig.expect_unused()
    return struck


def kernel_commands(rig: Rig, number: int, random: Random) -> bool:
    rig.give_lids()
    return _after_verbs(rig, _fail_command(rig, number, "play tour"))


def user_commands(rig: Rig, number: int, random: Random) -> bool:
    rig.give_lids()
    return _after_verbs(rig, _fail_command(rig, number, "verbs tour"))


def kernel_allocations(rig: Rig, number: int, random: Random) -> bool:
    return _after_verbs(rig, _fail_allocation(rig, f"play starved_tour count={number}"))


def user_allocations(rig: Rig, number: int, random: Random) -> bool:
    rig.give_lids()
    return _after_verbs(rig, _fail_allocation(rig, f"verbs tour {number}"))
