# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""What the logs of real cards show, and what a transcript holds."""

import pytest

from rig.completions import Syndrome
from rig.host import PROCESS_UAR, Uar
from rig.management import (GET, NODE_INFO, PORT_INFO, ask_firmware, bucket_of, group, mad,
                            multicast_gid)
from rig.queues import UD, Qp, connected
from rig.requests import SEND, SIGNALLED, Request
from rig.rules import keys, on
from rig.words import pack

ROM_REGION = 6
WIDTH, SPEED, NEIGHBOUR_MTU = (0x5C, 7, 0), (0x60, 7, 4), (0x64, 31, 28)


def port_info(host):
    return ask_firmware(host, mad(GET, PORT_INFO))


@pytest.mark.parametrize("card, peer_card, speed", [
    ("sinai", "arbel-compat", 2), ("sinai", "tavor", 1), ("arbel", "sinai", 1)])
def test_a_link_is_as_fast_as_its_slower_end(host, peer, speed):
    assert [port_info(end)[SPEED] for end in (host, peer)] == [speed, speed]


@pytest.mark.parametrize("card, width", [("tavor", 1), ("sinai", 2)])
def test_a_port_that_no_manager_has_seen(host, width):
    assert (port_info(host)[WIDTH], port_info(host)[NEIGHBOUR_MTU]) == (width, 2)


@on("arbel-compat")
def test_arbel_in_tavor_mode_has_its_own_revision(host):
    assert host.pci.config(8) & 0xFF == 0x20


@on("arbel", "sinai")
def test_no_card_offers_checksums_unasked(host):
    assert not host.limits[0x44, 7, 7]


@keys(oui=0x00066A, system_guid=0x1122334455667788, vendor_data="cisco", rom="on")
def test_another_vendors_board(host):
    node = ask_firmware(host, mad(GET, NODE_INFO))
    assert (node[0x44, 63, 0], node[0x4C, 31, 8], node[0x64, 23, 0]) == (
        0x1122334455667788, 0x00066A, 0x00066A)
    assert host.pci.config(0) & 0xFFFF == 0x15B3
    assert host.query("QUERY_ADAPTER")[0x20, 31, 16] == 0x05AD
    assert host.pci.region_size(ROM_REGION) == 1 << 20


@on("sinai")
def test_an_error_entry_has_the_details_that_a_sinai_gives(host, peer):
    near, _ = connected(host, peer)
    near.send(Request(SEND, pack(8, 0x7F7F7F7F, 0, 0)))
    entry = near.cq.poll()
    assert entry.syndrome == Syndrome.PROTECTION
    assert entry.words[0x10, 23, 16] in (0x68, 0x6B, 0x6F)
    assert (entry.words[0x18, 5, 0], entry.words[0x1C]) == (2, 0xFF100000)


@keys(processes="untrusted")
def test_a_process_may_leave_control_bit_0_clear(host, peer):
    near, far = Qp(host, uar=Uar(host, PROCESS_UAR)), Qp(peer)
    near.connect(far)
    far.connect(near).receive()
    near.execute(Request(SEND, b"", SIGNALLED))
    assert host.counter("tolerated.WQE-14") == 1


def test_a_transcript_has_each_command_with_its_mailbox(host):
    gid, member = multicast_gid(7), Qp(host, UD).connect()
    bucket = bucket_of(host, gid)
    host.ask("transcript start")
    host.ask("transcript mark joining")
    host.run("WRITE_MGM", bucket, group(gid, [member]))
    mark, command = host.ask("transcript read").values()
    host.ask("transcript stop")
    host.run("WRITE_MGM", bucket, group(bytes(16)))

    head, mailbox = (part.split() for part in command.split("/"))
    assert mark == "mark.joining /"
    assert (head[0], head[3]) == ("command.WRITE_MGM", f"{bucket:x}")
    assert mailbox[4:9] == ["ff12401b", "ffff0000", "0", "7", f"{1 << 31 | member.number:x}"]
    assert host.ask("transcript read") == {}
