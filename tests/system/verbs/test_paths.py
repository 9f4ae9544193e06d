# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Global routes, static rates, keys, the second port and path migration."""

import struct

from .constants import GRH_SIZE, RC, UD, CompletionFlag, Event, Migration, State
from .marks import connected_services, each_service, everywhere, everywhere_checked, two_ports
from .qp import assert_delivers, connected, path_to
from .work import send

ROUTE = {"flow_label": 0xABCDE, "traffic_class": 0x42, "hop_limit": 9}
# enum ibv_rate, by Gb/s
RATES = {2.5: 2, 5: 5, 10: 3, 20: 6, 40: 7}
UNUSED_LID = 0x777


def check_global_route(near, far, service, port):
    sender, receiver = near.qp(service), far.qp(service)
    for qp, peer in (sender, receiver), (receiver, sender):
        qp.aim(peer, port_num=port, ah_attr=path_to(peer.host, port, sl=2, grh=ROUTE))
        qp.climb()
    with_header = near.counter("packets.grh")
    assert_delivers(sender, receiver)
    assert with_header() >= 1
    if service != UD:
        assert (sender.in_chip()["grh"], sender.in_chip()["port"]) == ("1", str(port))
        return

    inbox = receiver.inbox()
    receiver.receive(inbox)
    sender.post(send([]))
    received = receiver.recv_cq.success()
    assert (received.wc_flags, received.sl) == (CompletionFlag.GRH, 2)
    first_word, _, _, hops, source, destination = struct.unpack(">IHBB16s16s",
                                                                inbox[:GRH_SIZE].read())
    assert first_word == 6 << 28 | ROUTE["traffic_class"] << 20 | ROUTE["flow_label"]
    assert (hops, source, destination) == (9, near.port(port).gid, far.port(port).gid)


@everywhere
@each_service
def test_global_route(near, far, service):
    check_global_route(near, far, service, 1)


@two_ports
@each_service
def test_global_route_on_the_second_port(near, far, service):
    check_global_route(near, far, service, 2)


@everywhere
def test_static_rate_is_never_exceeded_and_reads_back(near, far):
    port = near.port()
    assert port.active_width == 2, "4X"
    full_rate = 10 * port.active_speed
    qp, peer = connected(near, far)
    for wanted, constant in {None: 0, **RATES}.items():
        if not wanted or wanted >= full_rate:
            rate, code = full_rate, 0
        elif near.card == "sinai":
            rate, code = wanted, {2: 3, 4: 1, 8: 2}[full_rate / wanted]
        else:
            # The other cards' firmware knows one slow rate.
            rate, code = 2.5, 1
        qp.enter(State.SQD)
        qp.enter(State.SQD, ah_attr=path_to(far, static_rate=constant))
        qp.enter(State.RTS)
        assert (int(qp.in_chip()["static_rate"]), qp.query()["ah_attr.static_rate"]) == (
            code, RATES[rate]), f"asked for {wanted} Gb/s"
        assert_delivers(qp, peer)


@everywhere
def test_datagram_needs_the_current_qkey(near, far):
    sender, receiver = connected(far, near, UD)
    receiver.receive(receiver.inbox(), receiver.inbox())
    receiver.modify(qkey=77)
    sender.post(send([], 1), send([], 2, **sender.destination(path_to(near), receiver.number, 77)))
    assert receiver.recv_cq.success().imm_data == 2


def load_alternate_paths(one, other, port, sl=0):
    for qp, peer in (one, other), (other, one):
        qp.modify(alt_ah_attr=path_to(peer.host, port, sl=sl), alt_port_num=port, alt_pkey_index=0,
                  alt_timeout=17, path_mig_state=Migration.REARM)
    # A QP becomes armed when it hears that its peer is ready.
    assert_delivers(one, other)
    assert_delivers(other, one)
    for qp, peer in (one, other), (other, one):
        found = qp.query()
        assert (found.path_mig_state, found.alt_port_num, found.alt_timeout) == (
            Migration.ARMED, port, 17)
        assert (found["alt_ah_attr.dlid"], found["alt_ah_attr.sl"]) == (
            peer.host.port(port).lid, sl)


def assert_migrated(one, other, port, sl=0):
    assert_delivers(one, other)
    assert_delivers(other, one)
    for qp in one, other:
        assert qp.host.events(1) == [(Event.PATH_MIG, qp)]
        found = qp.query()
        assert (found.path_mig_state, found["ah_attr.port_num"], found["ah_attr.sl"]) == (
            Migration.MIGRATED, port, sl)


@everywhere_checked
@connected_services
def test_path_migrates_on_request_and_can_be_rearmed(near, far, service):
    qp, peer = connected(near, far, service)
    for sl in 1, 2:
        load_alternate_paths(qp, peer, 1, sl)
        qp.modify(path_mig_state=Migration.MIGRATED)
        assert_migrated(qp, peer, 1, sl)


@everywhere
def test_path_migrates_when_the_retries_run_out(near, far):
    qp, peer = connected(near, far)
    load_alternate_paths(qp, peer, 1, sl=1)
    qp.enter(State.SQD)
    qp.enter(State.SQD, ah_attr=path_to(far, dlid=UNUSED_LID), timeout=10)
    qp.enter(State.RTS)
    assert_migrated(qp, peer, 1, sl=1)


@everywhere
def test_migration_to_another_path_than_the_loaded_one_is_reported(near, far):
    qp, peer = connected(near, far)
    load_alternate_paths(qp, peer, 1)
    qp.modify(alt_ah_attr=path_to(far, dlid=UNUSED_LID), alt_port_num=1, alt_timeout=17)
    peer.modify(path_mig_state=Migration.MIGRATED)
    peer.post(send([]))
    assert near.next_event() == (Event.PATH_MIG_ERR, qp)
    assert qp.query().path_mig_state == Migration.ARMED


@two_ports
def test_connections_move_to_the_other_port_when_the_cable_is_pulled(cluster, hosts):
    # One pair for each card to notice the loss first.
    pairs = [connected(*ends, RC, port_num=2, timeout=12) for ends in (hosts, hosts[::-1])]
    for pair in pairs:
        load_alternate_paths(*pair, 1)
    hosts[0].node.model("cable pull 2")
    for pair in pairs:
        assert_migrated(*pair, 1)
    hosts[0].node.model("cable plug 2")
    cluster.start_subnet()

    for pair in pairs:
        load_alternate_paths(*pair, 2)
        pair[0].modify(path_mig_state=Migration.MIGRATED)
        assert_migrated(*pair, 2)
