# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Run pytest on three shares of the tests at once, since one alone leaves a core idle."""

import re
import subprocess
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import pytest

from .common import CHECKOUT, run_main, say

CLOSING_LINE = re.compile(r"(\d+) passed, (\d+) failed, (\d+) skipped\n")

# By their markers. The first reports as it goes, and the others after it.
LANES = ["not debug_kernel and not lengthy", "debug_kernel", "lengthy and not debug_kernel"]


class Lane(NamedTuple):
    status: int
    counts: tuple[int, ...]
    withheld: str = ""


def run_lane(markers: str, arguments: Sequence[str], live: bool) -> Lane:
    command = ["pytest", "-c", str(CHECKOUT / "tests/pytest.ini"), "-m", markers, *arguments]
    counts: tuple[int, ...] = (0, 0, 0)
    withheld = ""
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
                          text=True, errors="replace") as process:
        for line in process.stdout or ():
            if match := CLOSING_LINE.fullmatch(line):
                counts = tuple(map(int, match.groups()))
            elif live:
                print(line, end="", flush=True)
            else:
                withheld += line
    return Lane(process.returncode, counts, withheld)


def verdict(statuses: Sequence[int]) -> int:
    """A lane may have nothing to run, but not all of them."""
    ran = [status for status in statuses if status != pytest.ExitCode.NO_TESTS_COLLECTED]
    return 0 if ran and not any(ran) else 1


def main() -> int:
    markers, *arguments = sys.argv[1:]
    with ThreadPoolExecutor() as pool:
        running = [pool.submit(run_lane, f"({markers}) and {lane}", arguments, lane == LANES[0])
                   for lane in LANES]
        running[0].result()
        if not all(lane.done() for lane in running):
            say("waiting for the tests that run aside")
    lanes = [lane.result() for lane in running]

    for lane in lanes:
        if lane.status != pytest.ExitCode.NO_TESTS_COLLECTED:
            print(lane.withheld, end="")
    passed, failed, skipped = map(sum, zip(*(lane.counts for lane in lanes)))
    print(f"{passed} passed, {failed} failed, {skipped} skipped")
    return verdict([lane.status for lane in lanes])


if __name__ == "__main__":
    run_main(main)
