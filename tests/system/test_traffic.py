# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Everyday traffic, with either driver at either end."""

import re

import pytest

from lab import demo
from lab.srp import BACKING_FILE, srp_disk, write_and_read_back
from lab.traffic import checksum, pingpong, tcp_transfer

from .other_kernels import OTHER_KERNELS
from .setups import DEBUG, NEW, NEW_AND_STOCK, OTHER_CARDS, STOCK, STOCK_AND_NEW

pytestmark = pytest.mark.lab(NEW, NEW_AND_STOCK, STOCK, DEBUG,
                             full=[STOCK_AND_NEW, OTHER_CARDS, OTHER_CARDS.but(driver="stock"),
                                   *OTHER_KERNELS])

ITERATIONS = 200
MEBIBYTES = 2


def growth(node, before):
    return {name: count - before.get(name, 0) for name, count in node.counts().items()}


def test_cabled_ports_are_active(cluster):
    ports = [job.stdout for job in cluster.run("ibstat $(lab_device) 1")]
    for port in ports:
        assert "State: Active" in port
        assert "Physical state: LinkUp" in port
    lids = {int(re.search(r"Base lid: (\d+)", port)[1]) for port in ports}
    assert len(lids - {0}) == 2


@pytest.mark.parametrize("waiting", ["polling", "events"])
@pytest.mark.parametrize("kind", ["rc", "uc", "ud", "srq"])
def test_pingpong(cluster, kind, waiting):
    before = [node.counts() for node in cluster.nodes]
    options = f"--iters={ITERATIONS} --chk" + (" --events" if waiting == "events" else "")

    jobs = pingpong(*cluster.nodes, kind, options)

    for node, job, counts in zip(cluster.nodes, jobs, before):
        assert f"{ITERATIONS} iters in" in job.stdout
        assert "invalid data" not in job.stdout
        grown = growth(node, counts)
        assert grown["messages.rc" if kind == "srq" else f"messages.{kind}"] >= ITERATIONS


@pytest.mark.parametrize("mode, mtu, service", [("datagram", 2044, "ud"),
                                                ("connected", 65520, "rc")])
def test_ipoib(cluster, node0, node1, mode, mtu, service):
    set_mode(cluster, mode, mtu)

    # The largest packet that needs no fragments: 28 bytes are the IP and ICMP headers.
    assert " 0% packet loss" in node0.output(f"ping -c 3 -i 0.1 -M do -s {mtu - 28} node1")
    for sender, receiver in ((node0, node1), (node1, node0)):
        before = sender.counts()
        sent, received = tcp_transfer(sender, receiver, MEBIBYTES)
        assert received == sent
        assert growth(sender, before)[f"bytes.{service}"] >= MEBIBYTES << 20

    set_mode(cluster, "datagram", 2044)


def set_mode(cluster, mode, mtu):
    cluster.run(f"""
        interface=$(lab_netdev)
        lab_holds /sys/class/net/$interface/mode {mode} && exit
        ip link set $interface down
        echo {mode} >/sys/class/net/$interface/mode
        ip link set $interface mtu {mtu} up
        lab-sync mode
        lab_wait ping -c 1 -W 1 node$((1 - NODE))""")


@pytest.mark.parametrize("target_number", [0, 1], ids=["target=node0", "target=node1"])
def test_srp_disk_keeps_what_is_written(cluster, target_number):
    target, initiator = cluster.nodes[target_number], cluster.nodes[1 - target_number]
    before = target.counts()

    with srp_disk(initiator, target) as disk:
        written, read = write_and_read_back(initiator, disk, MEBIBYTES)
        stored = checksum(target, f"head -c {MEBIBYTES}M {BACKING_FILE}")

    assert written == stored == read
    grown = growth(target, before)
    assert grown["wqe.read"] and grown["wqe.write"]


def test_unload_leaves_the_card_idle_and_reload_works(cluster, node0, node1):
    cluster.stop_subnet()
    cluster.run("rmmod ib_mthca")
    for node in cluster.nodes:
        objects = node.counts("objects")
        assert [objects[name] for name in ("running", "qp", "cq", "srq", "eq", "icm")] == [0] * 6
        assert node.output("ls /sys/class/infiniband; grep mthca /proc/interrupts || :") == ""

    cluster.run("modprobe ib_mthca")
    cluster.start_subnet()
    for job in pingpong(node0, node1, "rc", f"--iters={ITERATIONS} --events"):
        assert f"{ITERATIONS} iters in" in job.stdout


@pytest.mark.lab(NEW.but(params="fast_reg=1"))
def test_demo(cluster, capsys):
    demo.tour(cluster)

    shown = capsys.readouterr().out
    assert shown.count("State: Active") == 2
    assert "MT25208 (MT23108 compat mode)" in shown
    assert "3 received" in shown
    sums = re.findall(r"MD5 (\w{32})", shown)
    assert len(set(sums)) == 3 and sums[::2] == sums[1::2]
