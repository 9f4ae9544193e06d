# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
from collections import Counter

import pytest

from lab.kunit import run_kunit


@pytest.mark.parametrize("kernel", ["kunit", pytest.param("debug", marks=pytest.mark.debug_kernel)])
def test_kunit(record_property, kernel):
    cases = Counter()
    try:
        run_kunit(cases, kernel)
    finally:
        record_property("cases", dict(cases))
    assert cases["passed"] and not cases["failed"]
