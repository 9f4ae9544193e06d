# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Rounds in which the chip reports a catastrophic error."""

import time
from random import Random

from lab import LabError, wait_all

from .rig import Card, Rig, figures

UNBIND_SECONDS, RECOVERY_SECONDS = 5, 10
FIRMWARE = ("answering", "silent")

# Only a bring-up has the first, and only a teardown the others. Before QUERY_FW the driver
# cannot find the error buffer, so that silent firmware would cost a command time-out.
BRING_UP = ("QUERY_DEV_LIM", "INIT_HCA", "QUERY_ADAPTER", "SW2HW_EQ", "NOP", "INIT_IB")
TEARDOWN = ("CLOSE_IB", "CONF_SPECIAL_QP", "MAP_EQ", "HW2SW_EQ", "CLOSE_HCA")


def _fail_now(rig: Rig, random: Random) -> None:
    for card in rig.cards:
        card.model(f"fault catastrophic {random.choice(FIRMWARE)}")


def _fail_at(rig: Rig, random: Random, commands: tuple[str, ...]) -> list[int]:
    """Arm an error, and return what the counters of faults will be once it has struck."""
    for card in rig.cards:
        action = random.choice(("catastrophic", "catastrophic-silent"))
        card.model(f"fault command {action} opcode={random.choice(commands)}")
    return [card.count("fault.fired") + 1 for card in rig.cards]


def _await_strikes(rig: Rig, expected: list[int]) -> None:
    rig.wait_until(lambda: [card.count("fault.fired") for card in rig.cards] == expected,
                   lambda: "an armed error never struck")


def _in_service(rig: Rig, random: Random) -> None:
    with rig.traffic(keeps_device=True) as jobs:
        _fail_now(rig, random)
    if any(figures(job)["fatal_events"] != 1 for job in jobs):
        raise LabError("a kernel consumer did not get exactly one device-fatal event")
    rig.note("in service")


def _in_recovery(rig: Rig, random: Random) -> None:
    with rig.traffic(keeps_device=True):
        strikes = _fail_at(rig, random, BRING_UP)
        _fail_now(rig, random)
        _await_strikes(rig, strikes)
    rig.note("in service")
    rig.note("during recovery")


def _race_unbind(rig: Rig, random: Random) -> None:
    """Either the error strikes the teardown, or the unbind strikes the recovery."""
    if random.randrange(2):
        strikes = _fail_at(rig, random, TEARDOWN)
        rig.each("unbind")
        _await_strikes(rig, strikes)
        rig.note("during removal")
    else:
        _fail_now(rig, random)
        time.sleep(random.uniform(0, 3))
        rig.each("unbind")
        rig.note("racing an unbind")
    # An error at the very end of a teardown goes unseen, until the next probe resets the chip.
    rig.expect_stopped(but="failed")


def _in_removal(rig: Rig, random: Random) -> None:
    with rig.traffic():
        _race_unbind(rig, random)
        rig.each("bind")


def _in_removal_and_probe(rig: Rig, random: Random) -> None:
    with rig.traffic():
        _race_unbind(rig, random)
        strikes = _fail_at(rig, random, BRING_UP)
        rig.each("bind || bind")
        _await_strikes(rig, strikes)
    rig.note("during probe")


def fatal_error(rig: Rig, number: int, random: Random) -> None:
    """Every other round has an unbind, and one in five has a second error."""
    if number % 2:
        (_in_recovery if number % 10 == 3 else _in_service)(rig, random)
    else:
        (_in_removal_and_probe if number % 10 == 4 else _in_removal)(rig, random)


def new_device(rig: Rig, number: int, random: Random) -> None:
    """The way of last resort, forced by its parameter."""
    switch = "/sys/module/ib_mthca/parameters/recover_in_place"
    names = [job.stdout for job in rig.each("lab_wait registered; echo $device")]
    rig.node.run(f"echo N >{switch}")
    with rig.traffic() as jobs:
        _fail_now(rig, random)
    rig.node.run(f"echo Y >{switch}")
    if any(figures(job)["same_device"] for job in jobs):
        raise LabError("a card has kept its device")
    if names != [job.stdout for job in rig.each("lab_wait registered; echo $device")]:
        raise LabError("a card has changed its name")
    rig.note("new devices")


def _within(card: Card, what: str, limit: int, milliseconds: int) -> None:
    name = f"ms at most {what}"
    card.tally[name] = max(card.tally[name], milliseconds)
    if milliseconds > 1000 * limit:
        raise LabError(f"{card.name} took {milliseconds} ms {what}; the limit is {limit} s. "
                       "Is the host busy?")


def deadlines(rig: Rig, number: int, random: Random) -> None:
    """A recovery lasts until a process has opened and used every card again."""
    with rig.traffic():
        jobs = rig.each("""
            started=${EPOCHREALTIME/.}
            unbind
            echo ms $(((${EPOCHREALTIME/.} - started) / 1000))""")
        rig.each("bind")
    for card, job in zip(rig.cards, jobs):
        _within(card, "to unbind", UNBIND_SECONDS, figures(job)["ms"])

    for firmware in FIRMWARE:
        with rig.traffic() as jobs:
            started = time.monotonic()
            rig.model(f"fault catastrophic {firmware}")
            wait_all(jobs)
            milliseconds = round(1000 * (time.monotonic() - started))
        for card in rig.cards:
            _within(card, f"to recover with {firmware} firmware", RECOVERY_SECONDS, milliseconds)
