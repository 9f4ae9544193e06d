# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Life under OpenSM, which runs on node0: restarts, partitions, traps, counters and cables."""

import re
import time

import pytest

from lab.traffic import pingpong, tcp_transfer

from .admin import (DEVICE, counting, fields, files, lid, port_file, sweep_now, wait_for_ping,
                    wait_for_port, watching_events)
from .setups import NEW, OTHER_CARDS, STOCK

pytestmark = pytest.mark.lab(NEW, full=[STOCK, OTHER_CARDS])

IS_SM = 1 << 1
TRAP_REPEAT_SECONDS = 1


def guid(node):
    return "0x" + port_file(node, "gids/0").replace(":", "")[16:]


def assert_traffic_flows(node0, node1):
    wait_for_ping(node1, "node0")
    for job in pingpong(node0, node1, "rc", "--iters=5 --events"):
        assert "5 iters in" in job.stdout


def test_restarted_manager_gets_the_groups_back(cluster, node0, node1):
    with watching_events(node1, until="CLIENT_REREGISTER") as events:
        cluster.start_subnet()

    assert "LID_CHANGE" not in events and "PORT_ERR" not in events
    member = f"fe80::{guid(node1)[2:6].lstrip('0')}:"
    node1.run(f"""
        has_joined() {{ [[ $(saquery -P 1 -t 5000 --smkey 1 MCMR) = *PortGid*{member}* ]]; }}
        lab_wait has_joined""")
    assert_traffic_flows(node0, node1)


def test_manager_changes_the_lids(cluster, node0, node1):
    lids = {node: lid(node) ^ 0x40 for node in cluster.nodes}
    table = "".join(f"{guid(node)} {new:#06x} {new:#06x}\n\n" for node, new in lids.items())

    with watching_events(node1, until="LID_CHANGE"):
        node0.run("kill -STOP $(</run/lab/opensm0.pid); "
                  f"printf '{table}' >/run/lab/opensm0/guid2lid")
        cluster.start_subnet()

    assert {node: lid(node) for node in lids} == lids
    assert int(port_file(node1, "sm_lid"), 16) == lids[node0]
    assert_traffic_flows(node0, node1)


def test_pulled_cable_comes_back(cluster, node0, node1):
    with watching_events(node0, until="PORT_ACTIVE") as events0, \
            watching_events(node1, until="PORT_ACTIVE") as events1:
        node0.model("cable pull 1")
        cluster.run("lab_wait lab_holds /sys/class/net/$(lab_netdev)/carrier 0")
        for node in cluster.nodes:
            assert files(node, f"{DEVICE}/ports/1", "state phys_state") == {
                "state": "1: DOWN", "phys_state": "2: Polling"}

        node0.model("cable plug 1")
        sweep_now(node0)
        wait_for_port(node1, "ACTIVE")

    for events in (events0, events1):
        assert [name for name in events if name.startswith("PORT")] == ["PORT_ERR", "PORT_ACTIVE"]
    assert_traffic_flows(node0, node1)


def wait_until_traps_cease(node):
    for _ in range(60):
        before = node.counts()["traps"]
        time.sleep(1.5 * TRAP_REPEAT_SECONDS)
        if node.counts()["traps"] == before:
            return
    pytest.fail("the manager's TrapRepress never reached the firmware")


@pytest.mark.parametrize("target", [0, 1], ids=["mem-free", "tavor"])
def test_capability_change_is_trapped_to_the_manager(cluster, node0, target):
    node, bit = cluster.nodes[target], 1 << 19  # device management, which the SRP target offers
    usual = int(port_file(node, "cap_mask"), 16)
    notices = f"grep -c 'num:144 .* from LID:{lid(node)} ' /lab/node0/opensm0.log || :"
    before = int(node0.output(notices))

    node.run("modprobe ib_srpt")
    assert int(port_file(node, "cap_mask"), 16) == usual | bit != usual
    node0.run(f"noticed() {{ (( $({notices}) > {before} )); }}; lab_wait noticed")
    node.run("rmmod ib_srpt")

    assert int(port_file(node, "cap_mask"), 16) == usual
    wait_until_traps_cease(node)


def test_only_the_managers_port_says_so(node0, node1):
    assert [int(port_file(node, "cap_mask"), 16) & IS_SM for node in (node0, node1)] == [IS_SM, 0]


def test_port_counters_count_and_reset(cluster):
    packets, size = 40, 2000
    for node, peer in zip(cluster.nodes, cluster.nodes[::-1]):
        query = f"perfquery -P 1 -t 20000 {lid(node)} 1"
        peer.run(f"ping -q -c {packets} -A -s {size} {node.name}")

        local = files(node, f"{DEVICE}/ports/1/counters", "port_{xmit,rcv}_{data,packets}")
        remote = fields(peer.output(f"{query} --reset_after_read"))
        after = fields(node.output(query))

        for way in ("xmit", "rcv"):
            data, count = f"Port{way.title()}Data", f"Port{way.title()}Pkts"
            assert packets <= int(local[f"port_{way}_packets"]) <= int(remote[count])
            assert packets * size // 4 <= int(local[f"port_{way}_data"]) <= int(remote[data])
            assert int(after[data]) < packets * size // 4


def set_partitions(manager, text):
    manager.run(f"mkdir -p /etc/opensm; echo '{text}' >/etc/opensm/partitions.conf")
    sweep_now(manager)


def test_child_interfaces_follow_the_partitions(cluster, node0, node1):
    default = "Default=0x7fff, ipoib: ALL=full;"
    set_partitions(node0, f"{default} Both=0x11, ipoib: ALL=full; One=0x12, ipoib: SELF=full;")
    cluster.run(f"""
        lab_wait grep -rqx 0x8011 {DEVICE}/ports/1/pkeys
        for key in 11 12; do
            ip link add link $(lab_netdev) name child$key type ipoib pkey 0x80$key
            ip address add 10.$key.0.$((NODE + 1))/24 dev child$key
            ip link set child$key up
        done
        lab_wait lab_holds /sys/class/net/child11/carrier 1""")

    wait_for_ping(node0, "10.11.0.2")
    node0.run("lab_wait lab_holds /sys/class/net/child12/carrier 1")
    assert node1.output("cat /sys/class/net/child12/carrier") == "0"
    tables = [set(files(node, f"{DEVICE}/ports/1/pkeys").values()) for node in cluster.nodes]
    assert tables == [{"0x0000", "0xffff", "0x8011", "0x8012"}, {"0x0000", "0xffff", "0x8011"}]

    set_partitions(node0, default)
    cluster.run("""
        lab_wait lab_holds /sys/class/net/child11/carrier 0
        ip link delete child11
        ip link delete child12""")
    wait_for_ping(node0, "node1")


def offloads(node):
    shown = fields(node.output("ethtool -k $(lab_netdev)"))
    return [shown[f"{way}-checksumming"].split()[0] for way in ("tx", "rx")]


def udp_checksum_errors(node):
    names, values = re.findall(r"^Udp: (.*)", node.output("cat /proc/net/snmp"), re.MULTILINE)
    return int(dict(zip(names.split(), values.split()))["InCsumErrors"])


@pytest.mark.lab(full=[OTHER_CARDS, OTHER_CARDS.but(driver="stock")])
def test_ipoib_checksums_are_offloaded(node0, node1):
    """Only node0's card can do that, so node1 checks its sums in software."""
    assert (offloads(node0), offloads(node1)) == (["on", "on"], ["off", "off"])
    trace = "/sys/kernel/debug/tracing"
    enable = f"{trace}/events/net/napi_gro_receive_entry/enable"

    node0.run(f": >{trace}/trace; echo 1 >{enable}")
    with counting(node0) as grown:
        for sender, receiver in ((node0, node1), (node1, node0)):
            sent, received = tcp_transfer(sender, receiver, 1)
            assert sent == received
    marks = node0.output(f"echo 0 >{enable}; grep -o 'protocol=0x0800 ip_summed=.' {trace}/trace")

    assert grown["wqe.checksum"] >= (1 << 20) // 2044
    assert marks.count("ip_summed=1") >= (1 << 20) // 2044

    errors = udp_checksum_errors(node0)
    node1.run(r"printf '\0\11\0\11\0\14\1\1data' | socat -u - IP4-SENDTO:node0:17")
    wait_for_ping(node1, "node0")
    assert udp_checksum_errors(node0) == errors + 1
