# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""The benchmark's rows that repeat exactly keep their targets, and a miss makes it fail."""

import pytest

from bench.bench import Bench
from bench.groups import data, provider
from bench.report import KNOWN_MISSES, Table, regressions
from bench.row import FAMILIES, Row

FAMILY = next(iter(FAMILIES))


@pytest.mark.full
@pytest.mark.parametrize("name, group", [("data", data), ("provider", provider)])
def test_the_data_paths_keep_their_targets(name, group):
    with Bench(reuse_stock=False) as bench:
        rows = list(group.rows(bench))
    assert len(rows) == len(FAMILIES) * len(group.TARGETS)
    assert not regressions(name, Table(group.TITLE, (), rows))


@pytest.mark.parametrize("ours, target, margin, fails", [
    (80, 0.8, 0, False), (81, 0.8, 0, True), (125, 1, 25, False), (126, 1, 25, True),
    (900, None, 0, False)])
def test_a_figure_beyond_its_target_is_a_regression(ours, target, margin, fails):
    row = Row(FAMILY, "some row", 100, ours, target, margin=margin)
    assert bool(regressions("data", Table("", (), [row]))) == fails


@pytest.mark.parametrize("excess, fails", [(-1, False), (1, True)])
def test_a_known_miss_may_not_grow(excess, fails):
    for (group, name), ceiling in KNOWN_MISSES.items():
        row = Row(FAMILY, name, 1000, 1000 * ceiling + excess, 0.1)
        assert bool(regressions(group, Table("", (), [row]))) == fails
