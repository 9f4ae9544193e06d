# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Which system tests to run for a fault."""

from collections import defaultdict

from lab import LabError
from lab.common import CHECKOUT

from .counts import Coverage
from .faults import Fault


def _tests_of_statement(coverage: Coverage, fault: Fault) -> set[str]:
    """gcov counts a statement at one of its lines, which need not be the faulty one."""
    source = (CHECKOUT / fault.path).read_text()
    if source != coverage.sources.get(str(fault.path)):
        raise LabError(f"{fault.path} has changed; run `make coverage` again")
    number = fault.number
    while (str(fault.path), number) not in coverage.total and \
            source.splitlines()[number - 1] != "{":
        number -= 1
    return coverage.tests[str(fault.path), number]


def covering_tests(coverage: Coverage, fault: Fault, seconds: float) -> list[str]:
    """As many as fit into `seconds`, with those first that get the most out of a boot."""
    boots: dict[str, list[str]] = defaultdict(list)
    for test in _tests_of_statement(coverage, fault):
        if test.startswith("system/"):
            boots[test.rpartition("@")[2]].append(test)

    chosen: list[str] = []
    for boot in sorted(boots, key=lambda boot: (-len(boots[boot]) / coverage.boots[boot], boot)):
        if chosen and seconds < coverage.boots[boot]:
            continue
        seconds -= coverage.boots[boot]
        for test in sorted(boots[boot], key=lambda test: (coverage.seconds[test], test)):
            if chosen and seconds < coverage.seconds[test]:
                break
            seconds -= coverage.seconds[test]
            chosen.append(f"tests/{test.rpartition('@')[0]}")
    return chosen
