# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Ports and their agents, with no subnet manager but the test itself."""

import json
import re

import pytest

from .admin import DEVICE, fields, files, port_file, smp_set, wait_for_port, watching_events
from .setups import NEW, OTHER_CARDS

pytestmark = pytest.mark.lab(NEW.but(subnet=False), full=[OTHER_CARDS.but(subnet=False)])

STATES = {"Down": 1, "Init": 2, "Armed": 3, "Active": 4}


def number(text):
    return int(text, 0)


def word(text):
    return re.sub("[^a-z]", "", text.lower()).replace("initialize", "init")


def code(text):
    """ibv_devinfo shows "meaning (code)"."""
    return int(re.search(r"\((\d+)\)", text)[1])


def port_info(node, state):
    if state == "Down":
        # smpquery 56 will not open a port that is down. This changes nothing, and prints the same.
        return fields(smp_set(node, "0", "portinfo LinkState=0").stdout)
    return fields(node.output("smpquery -P 1 -t 20000 -D portinfo 0"))


def by_smpquery(shown):
    width, speed = shown["LinkWidthActive"], shown["LinkSpeedActive"]
    return {
        "state": word(shown["LinkState"]), "physical": word(shown["PhysLinkState"]),
        "lid": number(shown["Lid"]), "lmc": number(shown["LMC"]),
        "sm_lid": number(shown["SMLid"]), "sm_sl": number(shown["SMSL"]),
        "capabilities": number(shown["CapMask"]),
        "gid": number(shown["GidPrefix"]) << 64 | number(shown["PortGuid"]),
        "prefix": number(shown["GidPrefix"]),
        "width": width, "speed": speed, "rate": int(width[:-1]) * float(speed.split()[0]),
        "max_mtu": number(shown["MtuCap"]), "mtu": number(shown["NeighborMTU"]),
        "lanes": int(shown["VLCap"][-1]) + 1,
        "gids": number(shown["GuidCap"]), "pkeys": number(shown["PartCap"]),
        "subnet_timeout": number(shown["SubnetTimeout"]), "init_type": number(shown["InitReply"]),
        "bad_pkeys": number(shown["PkeyViolations"]), "bad_qkeys": number(shown["QkeyViolations"]),
        "max_message": 1 << 31,
    }


def by_verbs(node):
    shown = fields(node.output("ibv_devinfo -v -i 1"))
    return {
        "state": word(shown["state"].removeprefix("PORT_")), "physical": word(shown["phys_state"]),
        "lid": number(shown["port_lid"]), "lmc": number(shown["port_lmc"]),
        "sm_lid": number(shown["sm_lid"]), "capabilities": number(shown["port_cap_flags"]),
        "gid": int(shown["GID[  0]"].replace(":", ""), 16),
        "width": shown["active_width"].split()[0], "speed": shown["active_speed"].split(" (")[0],
        "max_mtu": 128 << code(shown["max_mtu"]), "mtu": 128 << code(shown["active_mtu"]),
        "lanes": int(shown["max_vl_num"].split()[0]), "sm_sl": number(shown["sm_sl"]),
        "gids": number(shown["gid_tbl_len"]), "pkeys": number(shown["pkey_tbl_len"]),
        "subnet_timeout": number(shown["subnet_timeout"]),
        "init_type": number(shown["init_type_reply"]),
        "bad_pkeys": number(shown["bad_pkey_cntr"]), "bad_qkeys": number(shown["qkey_viol_cntr"]),
        "max_message": number(shown["max_msg_sz"]),
    }


def by_sysfs(node):
    shown = files(node, f"{DEVICE}/ports/1", "* gids/0")
    return {
        "state": word(shown["state"]), "physical": word(shown["phys_state"]),
        "lid": number(shown["lid"]), "lmc": number(shown["lid_mask_count"]),
        "sm_lid": number(shown["sm_lid"]), "sm_sl": number(shown["sm_sl"]),
        "capabilities": number(shown["cap_mask"]), "rate": float(shown["rate"].split()[0]),
        "gid": int(shown["gids/0"].replace(":", ""), 16),
    }


def by_rdma_link(node):
    shown, = json.loads(node.output("rdma -j link show $(lab_device)/1"))
    return {
        "state": word(shown["state"]), "physical": word(shown["physical_state"]),
        "lid": shown["lid"], "lmc": shown["lmc"], "sm_lid": shown["sm_lid"],
        "prefix": int(shown["subnet_prefix"].replace(":", ""), 16),
    }


def assert_views_agree(node_infos, state, settings):
    for node, node_info in node_infos.items():
        wait_for_port(node, state.upper())
        truth = by_smpquery(node_info | port_info(node, state))
        assert truth["state"] == state.lower()
        assert truth["capabilities"] and truth["rate"]
        assert {name: truth[name] for name in settings} == settings
        for view in (by_verbs, by_sysfs, by_rdma_link):
            shown = view(node)
            assert shown == {name: truth[name] for name in shown}, f"{view.__name__}, {state}"


def replug(cluster):
    cluster.nodes[0].model("cable pull 1")
    cluster.nodes[0].model("cable plug 1")
    for node in cluster.nodes:
        wait_for_port(node, "INIT")


@pytest.fixture
def fresh_ports(cluster):
    """Undoes what the test sets, as far as OpenSM would not."""
    replug(cluster)
    yield
    for node in cluster.nodes:
        smp_set(node, "0", "portinfo Lid=0 LMC=0 SMLid=0 SMSL=0 PkeyViolations=0 QkeyViolations=0 "
                           "NeighborMTU=4 GidPrefix=0xfe80000000000000")
    replug(cluster)


def test_port_attributes_agree_in_every_state(cluster, node0, fresh_ports):
    settings = {"lid": 0x1230, "lmc": 2, "sm_lid": 0x456, "sm_sl": 5, "subnet_timeout": 17,
                "bad_pkeys": 7, "bad_qkeys": 9, "mtu": 1024}
    for node in cluster.nodes:
        smp_set(node, "0", "portinfo Lid=0x1230 LMC=2 SMLid=0x456 SMSL=5 SubnetTimeout=17 "
                           "PkeyViolations=7 QkeyViolations=9 NeighborMTU=3")
    node_infos = {node: fields(node.output("smpquery -P 1 -t 20000 -D nodeinfo 0"))
                  for node in cluster.nodes}

    node0.model("cable pull 1")
    assert_views_agree(node_infos, "Down", settings)
    node0.model("cable plug 1")
    assert_views_agree(node_infos, "Init", settings)
    for state in ("Armed", "Active"):
        for node in cluster.nodes:
            smp_set(node, "0", f"portinfo LinkState={STATES[state]}")
        assert_views_agree(node_infos, state, settings)


@pytest.mark.lab(NEW)
def test_ibstat_shows_the_card_and_its_uncabled_port(node1):
    card, cabled, uncabled = map(fields, re.split(r"Port \d:", node1.output("ibstat")))

    assert card["CA type"] == "MT25208 (MT23108 compat mode)"
    assert (cabled["State"], cabled["Physical state"]) == ("Active", "LinkUp")
    assert (uncabled["State"], uncabled["Physical state"]) == ("Down", "Polling")


@pytest.mark.full
@pytest.mark.parametrize("target", [0, 1], ids=["mem-free", "tavor"])
def test_sets_raise_the_derived_events(cluster, target, fresh_ports):
    port, manager = cluster.nodes[target], cluster.nodes[1 - target]
    smp_set(manager, "0,1", "portinfo Lid=0x20 SMLid=0x21")
    steps = [("portinfo SubnetTimeout=16", []),
             ("portinfo Lid=0x22", ["LID_CHANGE"]),
             ("portinfo SMLid=0x23", ["SM_CHANGE"]),
             ("portinfo ClientReregister=1", ["CLIENT_REREGISTER"])]

    with watching_events(port, until="PKEY_CHANGE") as events:
        for request, _ in steps:
            smp_set(manager, "0,1", request)
        # A port in Init cannot go straight to Active, so this changes nothing.
        assert smp_set(manager, "0,1", "portinfo Lid=0x24 LinkState=4", check=False).status == 1
        smp_set(manager, "0,1", "pkeys 1=0x8123")

    assert events == [event for _, raised in steps for event in raised] + ["PKEY_CHANGE"]
    assert port_file(port, "pkeys/1") == "0x8123"
    smp_set(manager, "0,1", "pkeys 1=0")

    # ib_core keeps GID_CHANGE to itself, and reloads its table.
    for request, gid in (("portinfo GidPrefix=0xfe80000000000001", "fe80:0000:0000:0001:.*"),
                         ("guids 1=0x0002c90300001234", ".*:0002:c903:0000:1234")):
        smp_set(manager, "0,1", request)
        port.run(f"lab_wait grep -qx '{gid}' {DEVICE}/ports/1/gids/[01]")
    smp_set(manager, "0,1", "guids 1=0")


@pytest.mark.parametrize("target", [0, 1], ids=["mem-free", "tavor"])
def test_smp_with_a_wrong_mkey_gets_no_answer(cluster, target, fresh_ports):
    port, asker = cluster.nodes[target], cluster.nodes[1 - target]
    answers = f"cat {DEVICE}/ports/1/counters/port_xmit_packets"
    smp_set(port, "0", "portinfo Mkey=0x1234 ProtectBits=2")
    before = port.output(answers)

    assert asker.run("smpquery -P 1 -t 300 -D nodeinfo 0,1", check=False).status

    assert port.output(answers) == before
    shown = fields(asker.output("smpquery -P 1 -t 20000 -y 0x1234 -D portinfo 0,1"))
    assert number(shown["MkeyViolations"]) > 0
    smp_set(port, "0", "portinfo Mkey=0 ProtectBits=0 MkeyViolations=0", m_key=0x1234)


@pytest.mark.full
def test_node_description_is_the_hosts(cluster):
    for node, asker in zip(cluster.nodes, cluster.nodes[::-1]):
        original = files(node, DEVICE, "node_desc")["node_desc"]
        assert re.fullmatch(r"MT2\d{4} InfiniHost\w* Mellanox Technologies", original)

        # The longest one fills the field; the next must leave nothing of it.
        for text in ("0123456789abcdef" * 4, "rack 3 HCA-1", original):
            node.run(f"printf '{text}' >{DEVICE}/node_desc")
            dump = asker.output("smpdump -P 1 -t 20000 -D 0,1 0x10")
            assert bytes.fromhex(dump.partition("SMP")[0]) == text.encode().ljust(64, b"\0")
