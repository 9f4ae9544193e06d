# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Running the checks, each in a process of its own, so that none can spoil the next."""

import multiprocessing
from collections.abc import Callable, Generator, Iterator
from multiprocessing.connection import Connection
from typing import NamedTuple

from . import events, management, transfers
from .card import Card
from .lid import addressable
from .outcome import Failed, Skipped

Check = Callable[[Card], str | None]

CHECKS: list[Check] = [
    transfers.rc_sends, transfers.uc_sends, transfers.ud_sends, transfers.reads_and_writes,
    transfers.large_pages, transfers.atomics, transfers.stale_keys, transfers.error_completions,
    events.completion_vectors, events.arming_over_new_entries, events.arming_over_old_entries,
    events.solicited_events, events.resizing, events.draining_and_flushing,
    events.posting_after_an_error, events.shared_receives,
    management.qp0_over_the_cable, management.qp1_to_itself,
]
NAMES = [check.__name__ for check in (*CHECKS, management.recovery)]

# The driver gets over these, so a check may pass in spite of them.
TROUBLE = ("command_timeouts", "lost_interrupts", "bad_entries", "failures")

# Longer than the default cmd_timeout, so that the driver has its say first.
COMMAND_SECONDS = 90


class Result(NamedTuple):
    verdict: str
    name: str
    remark: str = ""

    def __str__(self) -> str:
        return f"{self.verdict}  {self.name:24} {self.remark}".rstrip()


def _judge(name: str, action: Callable[[], str | None]) -> Result:
    try:
        return Result("pass", name, action() or "")
    except Skipped as reason:
        return Result("skip", name, str(reason))
    except Exception as cause:  # pyverbs, too, names the call that failed and its errno
        return Result("FAIL", name, str(cause) or repr(cause))


def _in_child(check: Check, card: Card, answer: Connection) -> None:
    answer.send(_judge(check.__name__, lambda: check(card)))


def _isolated(check: Check, card: Card) -> Result:
    ours, theirs = multiprocessing.Pipe(duplex=False)
    child = multiprocessing.get_context("fork").Process(target=_in_child,
                                                        args=(check, card, theirs))
    child.start()
    theirs.close()
    try:
        if not ours.poll(3 * card.patience + COMMAND_SECONDS):
            return Result("FAIL", check.__name__, "it hangs")
        result: Result = ours.recv()
        return result
    except EOFError:
        child.join()
        return Result("FAIL", check.__name__, f"its process died with status {child.exitcode}")
    finally:
        child.kill()
        child.join(COMMAND_SECONDS)


def _watched(check: Check, card: Card) -> Result:
    before = card.counters()
    result = _isolated(check, card)
    after = card.counters()
    if grown := [name for name in TROUBLE if after[name] > before[name]]:
        remark = f"the driver counted {', '.join(grown)}; {result.remark}"
        return Result("FAIL", result.name, remark.removesuffix("; "))
    return result


def _over_loopback(checks: list[Check], card: Card) -> Iterator[Result]:
    name = "lending_a_lid"
    try:
        with addressable(card):
            for check in checks:
                name = check.__name__
                yield _watched(check, card)
            name = "taking_the_lid_back"
    except (Failed, Skipped, OSError) as cause:
        yield Result("FAIL", name, f"{cause}. No further check was run")


def run(card: Card, names: list[str], may_reset: bool) -> Generator[Result, None, None]:
    yield from _over_loopback([check for check in CHECKS if check.__name__ in names], card)
    if "recovery" not in names:
        return
    if not may_reset:
        yield Result("skip", "recovery", "it interrupts traffic; --reset allows that")
        return
    result = _judge("recovery", lambda: management.recovery(card))
    yield result
    if result.verdict == "pass":
        for again in _over_loopback([transfers.rc_sends], card):
            yield again._replace(name="sends_after_recovery")
