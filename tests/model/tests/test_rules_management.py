# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Chapter 10's rules, broken one at a time."""

from rig.host import GROUPS, TAVOR_MODE
from rig.management import (GET, GRH, NODE_INFO, RESPONSE, SM_LID, SPECIAL, TRAP_REPRESS, Port,
                            SpecialQps, ask_firmware, bucket_of, directed, group, mad,
                            multicast_gid, port_parameters, set_port_info, smp_request)
from rig.queues import MLX, UD, Qp
from rig.requests import SEND, Request, address_vector, datagram
from rig.rules import breaks, each, excepted, keys
from rig.words import Words

GID = multicast_gid(1)
OVERFLOW = GROUPS // 2


def send_with(host, peer, changes):
    vector = address_vector(peer.lid)
    vector.update(changes)
    Qp(host, UD).connect().execute(Request(SEND, datagram(host, vector, 0x500)))


def member(host):
    return Qp(host, UD).connect()


def neighbour(host):
    """Another MGID in the bucket of GID."""
    bucket = bucket_of(host, GID)
    return next(gid for gid in map(multicast_gid, range(2, 99)) if bucket_of(host, gid) == bucket)


def receive_trap(host, peer):
    buffer = host.port.qp0.receive(GRH + 256)
    set_port_info(host, {SM_LID: peer.lid})
    host.run("SET_IB", 1, Words(0x40, {0x04: 0x02510A68}))
    host.port.qp0.cq.poll()
    return buffer.part(GRH, 256)


@excepted("AV-1")
@each("changes", {"reserved bit": {(0x04, 31, 31): 1}, "last word": {0x1C: 0x02000000}})
def test_address_vector_as_existing_drivers_write_it(host, peer, changes):
    send_with(host, peer, changes)


@breaks("AV-1")
@each("changes", {"message size": {(0x08, 13, 12): 2},
                  "GID index": {(0x04, 23, 23): 1, (0x08, 21, 16): 32}})
def test_bad_address_vector(host, peer, changes):
    send_with(host, peer, changes)


@breaks("AV-2", TAVOR_MODE)
def test_address_vector_under_a_dead_key(host, peer):
    segment = Words.of(datagram(host, address_vector(peer.lid), 0x500))
    segment[0x04] = 0x333
    Qp(host, UD).connect().execute(Request(SEND, bytes(segment)))


@excepted("AV-4")
def test_unsupported_rate_in_an_address_vector(host, peer):
    send_with(host, peer, {(0x08, 10, 8): 5})


@breaks("MCG-1")
def test_group_in_another_bucket_than_its_hash(host):
    host.run("WRITE_MGM", bucket_of(host, GID) ^ 1, group(GID, [member(host)]))


@breaks("MCG-2")
def test_members_with_a_gap(host):
    entry = group(GID, [member(host), member(host)])
    entry[0x20] = 0
    host.run("WRITE_MGM", bucket_of(host, GID), entry)


@breaks("MCG-2")
@each("following", {"a bucket": 1, "an unwritten entry": OVERFLOW, "beyond the table": GROUPS})
def test_link_to(host, following):
    host.run("WRITE_MGM", bucket_of(host, GID), group(GID, [member(host)], following))


@breaks("MCG-2")
def test_group_twice_in_a_chain(host):
    host.run("WRITE_MGM", OVERFLOW, group(GID, [member(host)]))
    host.run("WRITE_MGM", bucket_of(host, GID), group(GID, [member(host)], OVERFLOW))


@breaks("MCG-2")
@keys(hash="poor")
def test_chain_cut_off(host):
    qp, bucket = member(host), bucket_of(host, GID)
    host.run("WRITE_MGM", bucket, group(GID, [qp]))
    host.run("WRITE_MGM", OVERFLOW, group(neighbour(host), [qp]))
    host.run("WRITE_MGM", bucket, group(GID, [qp], OVERFLOW))
    assert not host.ask("violations")
    host.run("WRITE_MGM", bucket, group(bytes(16)))


@breaks("MCG-3")
def test_member_twice(host):
    host.run("WRITE_MGM", bucket_of(host, GID), group(GID, 2 * [member(host)]))


@breaks("MAD-1")
@each("base", {"odd": SPECIAL + 1, "reserved": SPECIAL - 2})
def test_special_qp_base(host, base):
    host.run("CONF_SPECIAL_QP", base)


@breaks("MAD-1")
def test_ordinary_qp_with_a_special_number(host):
    SpecialQps(host)
    Qp(host, UD, SPECIAL + 2).start()


@breaks("MAD-2")
def test_key_checks_without_receive_information(host):
    host.query("MAD_IFC", 1, mad(GET, NODE_INFO), op=0)


@breaks("MAD-3")
def test_directed_response_without_the_direction_bit(host, peer):
    host.port.qp0.execute(smp_request(host, directed(RESPONSE)))


@breaks("MAD-3")
def test_trap_repress_answered(host, peer):
    packet = receive_trap(host, peer)
    packet[0x00, 7, 0] = TRAP_REPRESS
    ask_firmware(host, packet)
    packet[0x00, 7, 0] = RESPONSE
    host.port.qp0.execute(smp_request(host, packet, peer.lid))


@breaks("MAD-4")
def test_trap_changed_on_its_way(host, peer):
    trap = receive_trap(host, peer)
    trap[0x50] ^= 1
    host.port.qp0.execute(smp_request(host, trap, peer.lid))


@breaks("MAD-4")
def test_trap_sent_to_another_lid(host, peer):
    host.port.qp0.execute(smp_request(host, receive_trap(host, peer), peer.lid + 1))


@excepted("PORT-1")
def test_port_opened_before_qp0_is_ready(host):
    SpecialQps(host)
    Qp(host, MLX, SPECIAL).start()
    host.run("INIT_IB", 1, port_parameters())


@breaks("PORT-1")
def test_port_left_open_at_close_hca(host):
    Port(host)
    host.run("CLOSE_HCA")
