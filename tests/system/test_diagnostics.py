# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""infiniband-diags, with each guest asking about the other."""

import re

import pytest

from .admin import DEVICE, files
from .setups import NEW, STOCK

pytestmark = pytest.mark.lab(NEW, full=[STOCK])

# What each command must show. Names in braces are the peer's, unless they start with "own".
EXPECTED = {
    "ibnetdiscover": r'"H-{node_guid}"\[1\].*lid {lid} ',
    "iblinkinfo": r"Active/ +LinkUp\)==> +{lid} +1\[",
    "ibaddr {lid}": r"LID start {lid:#x} end {lid:#x}",
    "ibtracert {own_lid} {lid}": r"To ca .0x{node_guid}. portnum 1 lid {lid}-{lid}",
    "ibportstate {lid} 1 query": r"LinkState:\.+Active",
    "ibqueryerrors --data || [ $? = 1 ]": r"2 nodes checked",
    "sminfo": r"sm lid {sm_lid} .* SMINFO_MASTER",
    "saquery NR {lid}": r"node_guid\.+0x{node_guid}",
    "saquery --src-to-dst {own_lid}:{lid}": r"dlid\.+{lid}\n",
    "smpquery nodeinfo {lid}": r"\nGuid:\.+0x{node_guid}",
    "smpquery nodedesc {lid}": r"Mellanox Tech",
    "smpquery portinfo {lid}": r"\nLid:\.+{lid}\n",
    "smpquery pkeys {lid}": r"0: 0xffff 0x0000",
    "smpquery guidinfo {lid}": r"0: 0x{port_guid} 0x0{{16}}",
    "smpquery sl2vl {lid}": r"ports: in +0, out +0: ",
    "smpquery vlarb {lid}": r"High priority VL Arbitration Table",
    "perfquery {lid} 1": r"PortRcvPkts:\.+[1-9]",
}


def identity(node):
    shown = files(node, DEVICE, "node_guid ports/1/{lid,sm_lid,gids/0}")
    return {"node_guid": shown["node_guid"].replace(":", ""),
            "port_guid": shown["ports/1/gids/0"].replace(":", "")[16:],
            "lid": int(shown["ports/1/lid"], 16), "sm_lid": int(shown["ports/1/sm_lid"], 16)}


def test_diagnostics_see_the_peer(cluster):
    first, second = map(identity, cluster.nodes)
    views = [second | {"own_lid": first["lid"]}, first | {"own_lid": second["lid"]}]

    for command, pattern in EXPECTED.items():
        line = re.sub(r"^\w+", r"\g<0> -P 1 -t 20000", command)
        jobs = [node.start(line.format(**view)) for node, view in zip(cluster.nodes, views)]
        for job, view in zip(jobs, views):
            assert re.search(pattern.format(**view), job.wait().stdout), job.script


@pytest.mark.full
@pytest.mark.parametrize("tool, request_, answer", [("ibping", "-c 1 {lid}", "Pong from {host}"),
                                                    ("ibsysstat", "{lid} host", "{host}")],
                         ids=["ibping", "ibsysstat"])
def test_vendor_mads_reach_their_server(cluster, tool, request_, answer):
    servers = [node.start(f"{tool} -P 1 -S") for node in cluster.nodes]

    for node, peer in zip(cluster.nodes, cluster.nodes[::-1]):
        command = f"{tool} -P 1 " + request_.format(**identity(peer))
        wanted = answer.format(host=peer.name)
        node.run(f"answered() {{ [[ $({command}) = *'{wanted}'* ]]; }}; lab_wait answered")

    for server in servers:
        assert server.running
        server.stop()
