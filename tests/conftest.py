# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""The order of a test run, and its closing line."""

from collections import Counter

# A test that stands for many cases, as KUnit's does, reports them as the property "cases".
outcomes = {}


def pytest_collection_modifyitems(items):
    """The model's many short tests come last, so that all workers end together."""
    items.sort(key=lambda item: item.nodeid.startswith("model/"))


def pytest_collectreport(report):
    if not report.passed:
        outcomes[report.nodeid] = Counter([report.outcome])


def pytest_runtest_logreport(report):
    if report.when == "call" or not report.passed:
        counts = Counter(dict(report.user_properties).get("cases", {}))
        counts[report.outcome] = counts[report.outcome] or 1
        outcomes[report.nodeid] = counts


def pytest_unconfigure(config):
    if outcomes and not hasattr(config, "workerinput"):
        total = sum(outcomes.values(), Counter())
        print(f"{total['passed']} passed, {total['failed']} failed, {total['skipped']} skipped")
