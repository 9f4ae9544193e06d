# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Builds the model with sanitizers, and gives each test a fresh one."""

import pathlib
import tempfile

import pytest

from lab.build import build_model

pytest.register_assert_rewrite("rig")

from rig.host import Host  # noqa: E402
from rig.management import form_subnet  # noqa: E402
from rig.process import Model  # noqa: E402


def pytest_configure(config):
    config.addinivalue_line("markers", "keys(settings): keys for the model's cards")


@pytest.fixture(scope="session")
def program():
    return build_model(sanitize=True)


@pytest.fixture(params=["tavor", "sinai"])
def card(request):
    return request.param


@pytest.fixture
def peer_card(card):
    return card


@pytest.fixture
def exceptions():
    return "off"


@pytest.fixture
def directory():
    """Unlike tmp_path, short enough for a socket's address."""
    with tempfile.TemporaryDirectory(prefix="model") as path:
        yield pathlib.Path(path)


@pytest.fixture
def model(request, program, directory, card, peer_card, exceptions):
    """Fails the test if the model crashes, leaks, or ends with a breach on record."""
    keys = {"reset-time": 0, "exceptions": exceptions}
    for marker in request.node.iter_markers("keys"):
        keys.update(marker.args[0])
    running = Model(program, directory, (card, peer_card), keys)
    running.hosts = []
    yield running
    status = running.stop()
    for host in running.hosts:
        host.close()
    assert status == 0, running.log()[-4000:]


@pytest.fixture
def attach(model):
    """Connects a host to the card with the given number."""
    def connect(number):
        model.hosts.append(Host(model, number))
        return model.hosts[-1]
    return connect


@pytest.fixture
def cold(attach):
    """Card 0, just reset."""
    host = attach(0)
    host.reset()
    return host


@pytest.fixture
def enabled(cold):
    """Card 0, ready for INIT_HCA."""
    cold.start_firmware()
    cold.back_tables()
    return cold


@pytest.fixture
def host(attach):
    """Card 0, running, with its event queues."""
    return attach(0).bring_up()


@pytest.fixture
def peer(attach, host):
    """Card 1, in an active subnet with card 0."""
    other = attach(1).bring_up()
    form_subnet(host, other)
    return other
