# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Plant small faults in a copy of the driver, one at a time, and see whether a test fails.

KUnit runs first, and then system tests that run the faulty line. Outcomes are saved as they
come, so a run that is started again goes on where it was.
"""

import argparse
import json
from collections import Counter
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path
from queue import SimpleQueue
from random import Random

from lab.common import BUILD, LabError, run_main, say

from .coverage import last_coverage
from .covering import covering_tests
from .faults import GUARDS, LOGIC, Fault, all_faults
from .trial import SURVIVED, UNBUILDABLE, Copy

RESULTS = BUILD / "mutants"
OUTCOMES = RESULTS / "outcomes.json"


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="make mutants", description=__doc__)
    add = parser.add_argument
    add("--seed", type=int, default=1, help="chooses the sample (default: %(default)s)")
    add("--count", type=int, default=100, help="the sample's size (default: %(default)s)")
    add("--guards", action="store_true",
        help="take out barriers and waits instead, which KUnit alone must notice")
    add("--only", type=Path, nargs="+", metavar="FILE", help="plant faults only in these")
    add("--seconds", type=int, default=300,
        help="of system tests for each fault, as `make coverage` has timed them; "
             "0 for KUnit alone (default: %(default)s)")
    add("--again", action="store_true", help="try the survivors again")
    add("--workers", type=int, default=2, help="faults to try at once")
    options = parser.parse_args()
    if min(options.count, options.workers) < 1:
        raise LabError("--count and --workers must be positive")
    return options


def sample(options: argparse.Namespace) -> list[Fault]:
    """All faults, in an order that a change to other lines does not upset."""
    faults = [fault for fault in all_faults(GUARDS if options.guards else LOGIC)
              if not options.only or fault.path in options.only]
    if not faults:
        raise LabError("there is no fault to plant; name files as from the top of the checkout")
    return sorted(faults, key=lambda fault: Random(f"{options.seed} {fault.identity}").random())


class Trials:
    def __init__(self, options: argparse.Namespace) -> None:
        self._seconds = 0 if options.guards else options.seconds
        self._coverage = last_coverage() if self._seconds > 0 else None
        self._outcomes: dict[str, str] = {}
        if OUTCOMES.exists():
            self._outcomes = {fault: outcome
                              for fault, outcome in json.loads(OUTCOMES.read_text()).items()
                              if outcome != SURVIVED or not options.again}
        self._idle: SimpleQueue[Copy] = SimpleQueue()
        for number in range(options.workers):
            self._idle.put(Copy(RESULTS / f"copy{number}"))

    def outcome(self, fault: Fault) -> str:
        if fault.identity in self._outcomes:
            return self._outcomes[fault.identity]
        tests = covering_tests(self._coverage, fault, self._seconds) if self._coverage else []
        copy = self._idle.get()
        try:
            return copy.try_fault(fault, tests)
        finally:
            self._idle.put(copy)

    def save(self, fault: Fault, outcome: str) -> None:
        self._outcomes[fault.identity] = outcome
        OUTCOMES.write_text(json.dumps(self._outcomes, indent=1))


def main() -> int:
    options = parse_options()
    faults = sample(options)
    trials = Trials(options)
    tally: Counter[str] = Counter()
    pool = ThreadPoolExecutor(options.workers)
    try:
        # Others take the place of those that do not build.
        while faults and (missing := options.count - tally.total()):
            running = {pool.submit(trials.outcome, fault): fault for fault in faults[:missing]}
            del faults[:missing]
            for done in as_completed(running):
                trials.save(running[done], done.result())
                print(f"{running[done]}\n\t{done.result()}", flush=True)
                if done.result() != UNBUILDABLE:
                    tally[done.result().partition(":")[0]] += 1
    finally:
        pool.shutdown(cancel_futures=True)
    say(f"{tally.total() - tally[SURVIVED]} of {tally.total()} faults were caught: "
        + ", ".join(f"{count} {outcome}" for outcome, count in sorted(tally.items())))
    return int(options.guards and SURVIVED in tally)


if __name__ == "__main__":
    run_main(main)
