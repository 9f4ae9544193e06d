# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
import pytest

from lab import LabError
from lab.kunit import count_cases, judge

PASSED = "    ok 1 plain\n        ok 1 parameter\n        ok 2 other\n    ok 2 parameterised\n"
SKIPPED = "    ok 3 absent # SKIP no such hardware\n"
FAILED = "    not ok 4 broken\n"


def test_cases_are_counted_but_not_suites_or_parameters():
    assert count_cases(PASSED + SKIPPED + FAILED + "not ok 1 suite\n") == {
        "passed": 2, "skipped": 1, "failed": 1}


@pytest.mark.parametrize("ktap, cause", [
    ("", "no KUnit case ran"),
    (SKIPPED + "ok 1 suite\n", "no KUnit case ran"),
    (PASSED + FAILED, "not ok 4 broken"),
    (PASSED + "not ok 2 suite_that_could_not_start\n", "suite_that_could_not_start"),
])
def test_run_fails(ktap, cause):
    with pytest.raises(LabError, match=cause):
        judge(ktap)
