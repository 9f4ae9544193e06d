# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""`near` is the card under test, first the mem-free one and then the other; `far` is its peer."""

import zlib

import pytest

from .host import Host, live_objects
from .puppet import Puppet


@pytest.fixture(scope="session")
def running_puppets():
    puppets = {}
    yield puppets
    for puppet in puppets.values():
        puppet.close()


@pytest.fixture
def sessions(request, cluster, running_puppets):
    """A fresh process on each guest. The model's keys are put back afterwards.

    With our provider, half of the processes use the extended verbs wherever a test does not say.
    """
    for node in cluster.nodes:
        if node not in running_puppets:
            running_puppets[node] = Puppet(node)
    puppets = [running_puppets[node] for node in cluster.nodes]
    keys = [node.model("get") for node in cluster.nodes]
    for puppet in puppets:
        puppet.begin_session()
        coin = zlib.crc32(f"{request.node.name} {puppet.node.name}".encode()) >> 8 & 1
        puppet.extended = puppet.node.provider == "new" and coin

    yield puppets

    for puppet, old_keys in zip(puppets, keys):
        puppet.end_session()
        for name, value in old_keys.items() - puppet.node.model("get").items():
            puppet.node.model(f"set {name}={value}")
    cluster.check()


@pytest.fixture
def objects_restored(cluster):
    before = [live_objects(node) for node in cluster.nodes]
    yield
    assert [live_objects(node) for node in cluster.nodes] == before


@pytest.fixture
def puppets(objects_restored, sessions):
    """Processes whose end must leave the chips as the test found them."""
    return sessions


@pytest.fixture(params=[0, 1], ids=["memfree", "tavor"])
def near_number(request):
    return request.param


@pytest.fixture
def near(puppets, near_number):
    return Host(puppets[near_number])


@pytest.fixture
def far(puppets, near_number):
    return Host(puppets[1 - near_number])


@pytest.fixture
def hosts(puppets):
    """The mem-free host and the Tavor one, for tests that treat both alike or need just one."""
    return [Host(puppet) for puppet in puppets]


@pytest.fixture
def stock(cluster):
    return cluster.config.driver == "stock"


@pytest.fixture
def libmthca(cluster):
    return cluster.config.provider == "stock"
