# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
from collections import Counter

import pytest

from lab import LabError
from lab.kunit import judge

PLAIN = "ok {} plain"
SKIPPED = "ok {} absent # SKIP no such hardware"
FAILED = "not ok {} broken"
PARAMETERISED = """    KTAP version 1
        # Subtest: parameterised
        ok 1 parameter
        ok 2 other
    ok {} parameterised"""


def suite(verdict, *cases):
    lines = [f"    {case.format(number)}\n" for number, case in enumerate(cases, 1)]
    return ("KTAP version 1\n1..1\n    KTAP version 1\n    # Subtest: suite\n"
            f"    1..{len(cases)}\n{''.join(lines)}{verdict} 1 suite\n")


def test_cases_are_counted_but_not_suites_or_parameters():
    counts = Counter()
    with pytest.raises(LabError, match="broken"):
        judge(suite("not ok", PLAIN, PARAMETERISED, SKIPPED, FAILED), counts)
    assert counts == {"passed": 2, "skipped": 1, "failed": 1}


@pytest.mark.parametrize("ktap, cause", [
    ("", "no KUnit case ran"),
    (suite("ok", SKIPPED), "no KUnit case ran"),
    (suite("not ok", PLAIN), "failed: suite"),
])
def test_run_fails(ktap, cause):
    with pytest.raises(LabError, match=cause):
        judge(ktap, Counter())
