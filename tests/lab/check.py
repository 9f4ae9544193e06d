# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Run pytest twice at once: on the tests that boot the debug kernel, and on the rest.

Either half alone leaves a core idle for much of its time.
"""

import re
import subprocess
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import pytest

from .common import CHECKOUT, run_main, say

CLOSING_LINE = re.compile(r"(\d+) passed, (\d+) failed, (\d+) skipped\n")


class Half(NamedTuple):
    status: int
    counts: tuple[int, ...]
    withheld: str = ""


def run_half(markers: str, arguments: Sequence[str], live: bool) -> Half:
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
    return Half(process.returncode, counts, withheld)


def verdict(statuses: Sequence[int]) -> int:
    """One half may have nothing to run, but not both."""
    ran = [status for status in statuses if status != pytest.ExitCode.NO_TESTS_COLLECTED]
    return 0 if ran and not any(ran) else 1


def main() -> int:
    markers, *arguments = sys.argv[1:]
    with ThreadPoolExecutor() as pool:
        slow = pool.submit(run_half, f"({markers}) and debug_kernel", arguments, live=False)
        rest = run_half(f"({markers}) and not debug_kernel", arguments, live=True)
        if not slow.done():
            say("waiting for the tests on the debug kernel")
    halves = (rest, slow.result())

    if halves[1].status != pytest.ExitCode.NO_TESTS_COLLECTED:
        print(halves[1].withheld, end="")
    passed, failed, skipped = map(sum, zip(*(half.counts for half in halves)))
    print(f"{passed} passed, {failed} failed, {skipped} skipped")
    return verdict([half.status for half in halves])


if __name__ == "__main__":
    run_main(main)
