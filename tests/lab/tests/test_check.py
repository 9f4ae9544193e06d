# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
import pytest

from lab.check import verdict


@pytest.mark.parametrize("statuses, expected", [
    ([0, 0], 0), ([0, 5], 0), ([5, 0], 0), ([5, 5], 1), ([1, 0], 1), ([0, 1], 1), ([5, 2], 1),
    ([0, -9], 1)])
def test_all_lanes_must_pass_and_one_must_run(statuses, expected):
    assert verdict(statuses) == expected
