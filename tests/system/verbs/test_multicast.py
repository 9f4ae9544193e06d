# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Multicast groups."""

import errno
import random
from ipaddress import IPv6Address

import pytest
from ..setups import NEW
from .constants import GRH_SIZE, UD, State
from .marks import everywhere_checked, not_stock, poor_hash
from .puppet import refused, request
from .qp import MULTICAST_QP, Group, connected, path_to
from .work import send

MARKER = 0xFFFF


def to_group(sender, group, immediate):
    return send([], immediate, **sender.destination(group.path, MULTICAST_QP))


class Listener:
    """A QP that tells which datagrams have reached it, up to one addressed to itself."""

    def __init__(self, host, sender):
        self.qp, self.sender = host.qp(UD), sender
        self.qp.climb()
        self.inbox = self.qp.inbox()
        self.qp.receive(*[self.inbox] * 16)
        self.marker = send([], MARKER, **sender.destination(path_to(host), self.qp.number))

    def heard(self):
        self.sender.post(self.marker)
        heard = []
        while MARKER not in heard:
            heard += [received.imm_data for received in self.qp.recv_cq.poll(1)]
        self.qp.receive(*[self.inbox] * len(heard))
        return heard[:-1]


@poor_hash
def test_groups_in_overflow_chains_come_and_go(near, far):
    assert near.node.model("get")["hash"] == "poor"
    sender = far.qp(UD, sq_sig_all=1)
    sender.climb()
    groups = [Group.numbered(number) for number in range(8)]
    to_all = [to_group(sender, group, number) for number, group in enumerate(groups)]
    listeners = [Listener(near, sender) for _ in range(2)]
    members = set()

    def check():
        sender.post(*to_all)
        for index, listener in enumerate(listeners):
            assert listener.heard() == sorted(group for member, group in members if member == index)
        sender.send_cq.successes(len(to_all) + len(listeners))

    joins = [(0, group) for group in range(8)] + [(1, group) for group in (1, 2, 7)]
    leaves = random.Random(1).sample(joins, len(joins))
    # Three come back halfway, into entries that others have used.
    for member, group in joins + leaves[:6] + leaves[:3] + leaves[6:] + leaves[:3]:
        qp = listeners[member].qp
        (qp.detach if (member, group) in members else qp.attach)(groups[group])
        members ^= {(member, group)}
        check()
    assert not members


@everywhere_checked
def test_every_member_gets_one_copy_with_the_group_in_its_header(near, far):
    sender, remote = connected(near, far, UD)
    group = Group.numbered(1)
    local = Listener(near, sender)
    inbox = remote.inbox()
    remote.receive(inbox)
    for qp in remote, local.qp, local.qp:
        qp.attach(group)
    sender.post(to_group(sender, group, 5))
    assert local.heard() == [5]
    assert remote.recv_cq.success().src_qp == sender.number
    assert inbox[GRH_SIZE - 32:GRH_SIZE].read() == near.port().gid + group.gid

    local.qp.detach(group)
    with refused(errno.EINVAL):
        local.qp.detach(group)
    sender.post(to_group(sender, group, 6))
    assert local.heard() == []


@not_stock
def test_group_joined_under_two_lids_is_left_with_the_second(near, far):
    sender = far.qp(UD)
    sender.climb()
    listener = Listener(near, sender)
    group = Group.numbered(1)
    alias = group._replace(lid=group.lid + 1)
    listener.qp.attach(group)
    listener.qp.attach(alias)

    for leaving, heard in (alias, [5]), (group, []):
        listener.qp.detach(leaving)
        sender.post(to_group(sender, group, 5))
        assert listener.heard() == heard
    listener.qp.destroy()


@everywhere_checked
def test_full_group_refuses_one_more_until_a_member_leaves(near):
    group, cq = Group.numbered(1), near.cq(3)
    *members, extra = (near.qp(UD, send_cq=cq, recv_cq=cq, max_send_wr=1, max_recv_wr=1)
                       for _ in range(near.device.max_mcast_qp_attach + 1))
    for qp in members:
        qp.attach(group)
    with refused(errno.ENOMEM):
        extra.attach(group)
    members[0].detach(group)
    extra.attach(group)

    for qp in members[0], members[-1], extra:
        qp.climb(State.RTS)
        qp.receive(qp.inbox())
    extra.post(send([], flags=0, **extra.destination(group.path, MULTICAST_QP)))
    assert {received.qp_num for received in cq.poll(2)} == {members[-1].number, extra.number}


@not_stock
def test_processes_leave_ipoib_a_place_in_its_groups(near):
    group, cq = Group(IPv6Address("ff12:401b:ffff::7").packed, 0xC100), near.cq(3)
    places = near.device.max_mcast_qp_attach - near.device.phys_port_cnt
    *members, extra = (near.qp(UD, send_cq=cq, recv_cq=cq, max_send_wr=1, max_recv_wr=1)
                       for _ in range(places + 1))
    for qp in members:
        qp.attach(group)
    with refused(errno.ENOMEM):
        extra.attach(group)


@pytest.mark.lab(full=[NEW.but(subnet=False)])
def test_groups_run_out_with_an_error_and_all_go_with_their_process(near):
    qp, joined = near.qp(UD), 0
    with refused(errno.ENOMEM):
        for first in range(0, 9000, 50):
            near.puppet.run(*(request("attach_mcast", qp=qp, gid=group.gid, lid=group.lid)
                              for group in map(Group.numbered, range(first, first + 50))))
            joined += 50
    # A group whose bucket is taken needs a spare entry. Those are half of the table, less the
    # kernel's reserve, and they run out first. How many buckets are used depends on the hash.
    assert 4096 - 128 - 50 < joined < near.device.max_mcast_grp
    near.puppet.end_session()
    assert near.node.counts("objects")["group"] < 10
