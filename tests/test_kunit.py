# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
from collections import Counter

from lab.kunit import run_kunit


def test_kunit(record_property):
    cases = Counter()
    record_property("cases", cases)
    run_kunit(cases)
    assert cases["passed"] and not cases["failed"]
