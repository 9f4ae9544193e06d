# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""A reset costs consumers no more than a link flap, and waits for nobody."""

import time

import pytest

from lab import Cluster
from lab.agent import TIMEOUT
from lab.storage import Nfs
from lab.traffic import Stream
from soak.network import Network
from soak.removal import suspend_devices
from soak.restart import run_to_the_end
from soak.services import PatientSrp, Verifier

from .acknowledged import reset_card
from .admin import wait_for_ping
from .setups import NEW

FAST = NEW.but(params="fast_reg=1 recovery_window=0")

REGISTER_FILE = """
import os, sys, time
from pyverbs.device import Context
from pyverbs.mem_alloc import mmap
from pyverbs.mr import MR
from pyverbs.pd import PD
from pyverbs.pyverbs_error import PyverbsRDMAError
address = mmap(length=1 << 20, prot=1, flags=1, fd=os.open("/mnt/file", os.O_RDONLY))
pd = PD(Context(name=sys.argv[1]))
open("/run/ready", "w").write(f"{os.getpid()}\\n")
while os.path.exists("/run/ready"):
    time.sleep(0.1)
try:
    MR(pd, 1 << 20, 0, address=address)
except PyverbsRDMAError as error:
    print(error.error_code)
"""


def wait_until(condition):
    deadline = time.monotonic() + TIMEOUT
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.2)


@pytest.mark.boot("link-flap")
@pytest.mark.lab(NEW.but(params="recovery_window=0"))
def test_network_and_disk_come_through_an_error_and_a_suspend(cluster, node0, node1):
    """The error strikes the target and OpenSM, and the suspend the mounted disk."""
    network, stream = Network(cluster), Stream(node1, node0)
    with PatientSrp(node1, node0) as storage:
        verifier = Verifier(storage)
        wait_until(verifier.verified_kib)
        reset_card(node0, registers=False)
        network.check()
        suspend_devices(node1)
        network.check()
        goal = verifier.verified_kib() + 256
        wait_until(lambda: verifier.verified_kib() > goal)
        verifier.finish()
    stream.finish()
    assert stream.received.read_bytes() == stream.sent.read_bytes()


@pytest.mark.lab(full=[FAST])
@pytest.mark.parametrize("client", [0, 1], ids=["mem-free", "tavor-mode"])
def test_recovery_does_not_wait_for_a_process_that_pages_in_over_the_card(cluster, client):
    node = cluster.nodes[client]
    with Nfs(node, cluster.nodes[1 - client]):
        program = node.start(f"exec python3 - $(lab_device) <<'END'{REGISTER_FILE}END")
        pid = node.output("lab_wait test -s /run/ready; cat /run/ready")
        node.model("cable pull 1")
        paging = f"grep -q ib_umem_get /proc/{pid}/stack"
        node.run(f"rm /run/ready; lab_wait {paging}")

        reset_card(node, registers=False)
        node.run(paging)
        node.model("cable plug 1")
        assert program.wait().stdout.strip() == "5", "its context has ended, so EIO is due"


def assert_stopped(node):
    objects = node.counts("objects")
    assert [objects[name] for name in ("running", "qp", "cq", "eq", "mpt", "icm")] == [0] * 6


# The guests of the tests below cannot be used again.

@pytest.mark.full
def test_power_off_does_not_wait_for_a_lost_completion():
    with Cluster(NEW.but(subnet=False)) as cluster:
        for node in cluster.nodes:
            node.model("fault overflow cq all")
            sent = node.counts()["doorbell.send"]
            node.start("smpquery --Direct nodeinfo 0,1")
            wait_until(lambda: node.counts()["doorbell.send"] > sent)
        for node in cluster.nodes:
            run_to_the_end(node, "poweroff")
            assert_stopped(node)


@pytest.mark.full
@pytest.mark.parametrize("client", [0, 1], ids=["mem-free", "tavor-mode"])
def test_power_off_with_a_mounted_disk_whose_server_is_gone(client):
    with Cluster(NEW) as cluster:
        node, server = cluster.nodes[client], cluster.nodes[1 - client]
        verifier = Verifier(PatientSrp(node, server).__enter__())
        wait_until(verifier.verified_kib)
        server.model("cable pull 1")
        server.qmp("stop")
        run_to_the_end(node, "poweroff")
        assert_stopped(node)


@pytest.mark.full
@pytest.mark.parametrize("cards", ["sinai,arbel-compat", "arbel-compat,sinai"])
def test_ipoib_outlives_hibernation(cards):
    """Every device is frozen and restored. The guest's root does not get over that."""
    with Cluster(NEW.but(cards=cards)) as cluster:
        watcher, sleeper = cluster.nodes
        sleeper.start("""
            echo 7 >/proc/sys/kernel/printk
            echo platform >/sys/power/pm_test
            echo disk >/sys/power/state""")
        wait_until(lambda: "as the same device" in sleeper.console.read_text("latin-1"))
        wait_for_ping(watcher, sleeper.name)
        assert not cluster.reports()
