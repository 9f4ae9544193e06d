# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""The `cluster` fixture, by which tests share boots. See Documentation/testing/lab.md."""

import dataclasses
import zlib
from contextlib import ExitStack

import pytest

from lab import Cluster, Config, LabError

ENDS_BOOT = pytest.StashKey[bool]()
SPOILT = pytest.StashKey[bool]()


class Bench:
    """Holds the one cluster that is running."""

    def __init__(self):
        self.cluster = None
        self._cleanup = ExitStack()
        self._unusable = {}

    def provide(self, config):
        # Waiting out the same failure again for each test would take hours.
        if config in self._unusable:
            pytest.fail(self._unusable[config], pytrace=False)
        try:
            if self.cluster and self.cluster.config.hardware == config.hardware:
                self.cluster.prepare(config)
            else:
                self.close()
                self.cluster = self._cleanup.enter_context(Cluster(config))
            self.cluster.check()
        except LabError as error:
            self._unusable[config] = str(error)
            self.close()
            raise
        return self.cluster

    def retire(self):
        """Unload the drivers, which must leave nothing behind, and end the cluster."""
        try:
            self.cluster.prepare(self.cluster.config.hardware)
            self.cluster.check_leaks()
            self.cluster.check()
        finally:
            self.close()

    def close(self):
        self.cluster = None
        self._cleanup.close()


@pytest.fixture(scope="session")
def bench():
    bench = Bench()
    yield bench
    bench.close()


@pytest.fixture
def cluster(request, bench):
    """Running guests, as the test's `lab` marker describes them."""
    yield bench.provide(request.param)
    if request.node.stash.get(SPOILT, False):
        bench.close()
    elif request.node.stash.get(ENDS_BOOT, False):
        bench.retire()


@pytest.fixture
def node0(cluster):
    return cluster.nodes[0]


@pytest.fixture
def node1(cluster):
    return cluster.nodes[1]


def describe(config):
    """Name a config in the characters that pytest's -k accepts, as in driver:new/stock."""
    changes = [field.name if value is True else f"{field.name}={value}"
               for field in dataclasses.fields(config)
               if (value := getattr(config, field.name)) != field.default]
    return "-".join(changes).translate(str.maketrans(" =,", "-:/")) or "new"


def as_parameter(config, boot, *marks):
    if "debug" in config.kernels:
        marks += (pytest.mark.debug_kernel,)
    # One worker runs all tests of a boot.
    group = f"{boot}{zlib.crc32(describe(config.hardware).encode()):x}"
    return pytest.param(config, id=describe(config), marks=[*marks, pytest.mark.xdist_group(group)])


def pytest_generate_tests(metafunc):
    if "cluster" not in metafunc.fixturenames:
        return
    test = metafunc.definition
    marker = test.get_closest_marker("lab") or pytest.mark.lab(Config()).mark
    (boot,) = (test.get_closest_marker("boot") or pytest.mark.boot(test.path.parent.name)).args
    configs = [as_parameter(config, boot) for config in marker.args]
    configs += [as_parameter(config, boot, pytest.mark.full)
                for config in marker.kwargs.get("full", ())]
    metafunc.parametrize("cluster", configs, indirect=True)


def config_of(item):
    return item.callspec.params.get("cluster") if hasattr(item, "callspec") else None


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items):
    """Order the tests so that each boot happens once, and each driver loads once in it."""
    boots = {}
    for item in filter(config_of, items):
        boot = item.get_closest_marker("xdist_group").args
        boots.setdefault(boot, {}).setdefault(config_of(item), []).append(item)
    others = [item for item in items if not config_of(item)]
    items.clear()
    for configs in boots.values():
        for tests in configs.values():
            items += tests
        items[-1].stash[ENDS_BOOT] = True
    items += others


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item):
    """Fail the test itself, not its teardown, for what went wrong behind its back."""
    cluster = item.funcargs.get("cluster")
    if not cluster:
        return (yield)
    item.add_report_section("call", "logs", str(cluster.logs))
    try:
        with cluster.explaining():
            result = yield
        cluster.check()
    except (Exception, pytest.fail.Exception):
        item.stash[SPOILT] = True
        raise
    return result
