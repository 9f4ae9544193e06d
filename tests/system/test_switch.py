# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Three hosts on a switch, with the stock driver and with ours."""

import re

import pytest

from lab import Config
from lab.agent import wait_all
from lab.srp import BACKING_FILE
from lab.traffic import checksum, random_file

from .acknowledged import reset_card
from .admin import fields, lid, port_file, wait_for_ping
from .mpi import exchange_by_mpi

OURS = Config(cards="sinai,arbel-compat,arbel", switch=True)
STOCKS = OURS.but(driver="stock")

with_ours = pytest.mark.lab(OURS, full=[STOCKS])
only_in_full = pytest.mark.lab(full=[OURS, STOCKS])


@with_ours
def test_the_tools_see_the_fabric(cluster, node0):
    lids = [lid(node) for node in cluster.nodes]
    topology = node0.output("ibnetdiscover")
    assert len(re.findall(r"^Switch\t8 ", topology, re.MULTILINE)) == 1
    assert re.findall(r'^\[(\d)\]\t"H-.* lid (\d+) 4x(\w+)', topology, re.MULTILINE) == [
        ("1", str(lids[0]), "DDR"), ("2", str(lids[1]), "DDR"), ("3", str(lids[2]), "SDR")]

    route = node0.output(f"ibtracert {lids[1]} {lids[2]}")
    assert re.findall(r"^\[(\d)\] -> (\w+) port \S+\[(\d)\]", route, re.MULTILINE) == [
        ("1", "switch", "2"), ("3", "ca", "1")]

    switch = re.search(r"^Switch.* lid (\d+)", topology, re.MULTILINE)[1]
    assert int(fields(node0.output(f"perfquery {switch} 3"))["PortRcvPkts"]) > 0


@with_ours
def test_a_route_may_begin_with_a_lid(cluster, node0):
    switch = re.search(r" lid (\d+)", node0.output("ibswitches"))[1]
    answer = fields(node0.output(f"smpquery --combined portinfo {switch} 0,3"))
    assert int(answer["Lid"]) == lid(cluster.nodes[2])


@with_ours
def test_each_host_reaches_each_other(cluster):
    cluster.run("for host in node0 node1 node2; do lab_wait busybox ping -c 1 -W 1 $host; done")
    for job in cluster.run("ping -q -c 3 -i 0.01 -W 60 -s 4000 node$(((NODE + 1) % 3))"):
        assert " 0% packet loss" in job.stdout


@with_ours
def test_multicast_reaches_the_members_only(cluster, node0):
    def listen(node):
        return node.start("exec socat -u UDP4-RECV:5000,ip-add-membership=239.1.2.3:$(lab_netdev) "
                          f"CREATE:/lab/{node.name}/heard")

    def tell(word, *members):
        heard = " && ".join(f"grep -qs {word} /lab/{node.name}/heard" for node in members)
        node0.run(f"""
            tell() {{
                echo {word} | socat -u - UDP4-SENDTO:239.1.2.3:5000,ip-multicast-if=10.0.0.1
                {heard}
            }}
            lab_wait tell""")

    first, second = cluster.nodes[1:]
    listeners = [listen(first)]
    tell("one", first)
    before = second.counts()["packets.received"]
    node0.run("ping -q -c 200 -i 0.002 -W 0.1 -I $(lab_netdev) 239.1.2.3 || :")
    assert second.counts()["packets.received"] - before < 100

    listeners.append(listen(second))
    tell("both", first, second)
    for listener in listeners:
        listener.stop()


@pytest.mark.lab(OURS)
def test_a_reset_disturbs_only_its_own_host(cluster, node0):
    bystander, victim = cluster.nodes[1:]
    loads = [node.start(f"exec ping -q -i 0.01 -s 1000 {victim.name}")
             for node in (node0, bystander)]
    stream = bystander.start(f"exec ping -D -O -i 0.05 {node0.name} >/lab/stream")
    # The switch's trap must bring the port back, and not the subnet manager's clock.
    traps = node0.output("grep -c 'num:128' /lab/node0/opensm0.log || :")
    reset_card(victim, registers=False)
    wait_for_ping(bystander, victim.name)
    node0.run(f"lab_wait eval '(($(grep -c num:128 /lab/node0/opensm0.log) > {traps}))'")
    for job in (*loads, stream):
        job.stop()

    answered = [int(number) for number in re.findall(r"bytes from .*icmp_seq=(\d+)",
                                                     (cluster.logs / "stream").read_text())]
    assert len(answered) > 10 and answered == list(range(1, len(answered) + 1))
    cluster.check(allow_log=["Catastrophic", "error buffer"])


@only_in_full
def test_one_target_serves_two_clients(cluster, node0):
    clients = cluster.nodes[1:]
    node0.run(f"lab-srp serve {BACKING_FILE} 4")
    disks = [client.output("lab-srp login") for client in clients]
    written = [random_file(client, "/tmp/payload", 2) for client in clients]
    wait_all([client.start(f"dd if=/tmp/payload of={disk} bs=2M seek={half} oflag=direct")
              for half, (client, disk) in enumerate(zip(clients, disks))])

    # Each reads what the other has written.
    read = [checksum(client, f"dd if={disk} bs=2M skip={1 - half} count=1 iflag=direct")
            for half, (client, disk) in enumerate(zip(clients, disks))]
    wait_all([client.start("lab-srp logout") for client in clients])
    node0.run(f"lab-srp withdraw; rm {BACKING_FILE}")
    assert read == written[::-1]


@only_in_full
def test_an_mpi_job_spans_the_hosts(cluster):
    exchange_by_mpi(cluster)


@only_in_full
def test_a_standby_manager_takes_over(cluster, node0, node1):
    standby = node1.start("""
        printf '%s\\n' 'sminfo_polling_timeout 1000' 'transaction_timeout 2000' >/tmp/opensm.conf
        OSM_CACHE_DIR=/tmp/standby OSM_TMP_DIR=/tmp exec opensm --config /tmp/opensm.conf \\
            --log_file /lab/node1/standby.log""")
    third = cluster.nodes[2]
    third.run(f"lab_wait eval 'sminfo {lid(node1)} | grep -q SMINFO_STANDBY'")
    assert int(port_file(third, "sm_lid"), 16) == lid(node0)

    node0.run("kill -KILL $(</run/lab/opensm0.pid); rm /run/lab/opensm0.pid")
    third.run(f"lab_wait lab_holds /sys/class/infiniband/*/ports/1/sm_lid {lid(node1):#x}")
    third.model("cable pull 1")
    third.model("cable plug 1")
    third.run("ip neigh flush all")
    wait_for_ping(third, node0.name)

    cluster.run("lab-subnet leave")
    standby.stop("KILL")
    cluster.stop_subnet()
