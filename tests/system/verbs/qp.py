# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Queue pairs, and how to connect them."""

from ipaddress import IPv6Address
from itertools import count
from typing import NamedTuple

from .constants import (GRH_SIZE, RC, REMOTE_ACCESS, RNR_FOR_EVER, UC, UD, Attribute, Mtu, State)
from .puppet import request
from .queues import AddressHandle, Receiver, listing
from .work import pattern, send

MULTICAST_QP = 0xFFFFFF

CAPACITIES = {"max_send_wr": 32, "max_recv_wr": 32, "max_send_sge": 1, "max_recv_sge": 1}
DEFAULTS = {
    "port_num": 1, "pkey_index": 0, "qkey": 0x1234ABCD, "qp_access_flags": REMOTE_ACCESS,
    "path_mtu": Mtu.MTU_1024, "max_rd_atomic": 4, "max_dest_rd_atomic": 4, "min_rnr_timer": 14,
    "timeout": 18, "retry_cnt": 7, "rnr_retry": RNR_FOR_EVER,
    # Near the end, so that every test wraps the sequence numbers.
    "sq_psn": 0xFFFFFE, "rq_psn": 0xFFFFFE,
}

MASK_BITS = {
    "qp_state": Attribute.STATE, "cur_qp_state": Attribute.CUR_STATE,
    "en_sqd_async_notify": Attribute.EN_SQD_ASYNC_NOTIFY, "qp_access_flags": Attribute.ACCESS_FLAGS,
    "pkey_index": Attribute.PKEY_INDEX, "port_num": Attribute.PORT, "qkey": Attribute.QKEY,
    "ah_attr": Attribute.AV, "path_mtu": Attribute.PATH_MTU, "timeout": Attribute.TIMEOUT,
    "retry_cnt": Attribute.RETRY_CNT, "rnr_retry": Attribute.RNR_RETRY, "rq_psn": Attribute.RQ_PSN,
    "max_rd_atomic": Attribute.MAX_QP_RD_ATOMIC, "min_rnr_timer": Attribute.MIN_RNR_TIMER,
    "sq_psn": Attribute.SQ_PSN, "max_dest_rd_atomic": Attribute.MAX_DEST_RD_ATOMIC,
    "path_mig_state": Attribute.PATH_MIG_STATE, "dest_qp_num": Attribute.DEST_QPN,
    **dict.fromkeys(["alt_ah_attr", "alt_port_num", "alt_pkey_index", "alt_timeout"],
                    Attribute.ALT_PATH),
}

LADDER = [State.RESET, State.INIT, State.RTR, State.RTS, State.SQD]
NEXT_STATES = {
    State.RESET: {State.RESET, State.INIT},
    State.INIT: {State.RESET, State.ERR, State.INIT, State.RTR},
    State.RTR: {State.RESET, State.ERR, State.RTS},
    State.RTS: {State.RESET, State.ERR, State.RTS, State.SQD},
    State.SQD: {State.RESET, State.ERR, State.RTS, State.SQD},
    State.SQE: {State.RESET, State.ERR, State.RTS},
    State.ERR: {State.RESET, State.ERR},
}

_CONNECTION = ["ah_attr", "path_mtu", "dest_qp_num", "rq_psn"]
REQUIRED = {
    (State.RESET, State.INIT): {RC: ["pkey_index", "port_num", "qp_access_flags"],
                                UC: ["pkey_index", "port_num", "qp_access_flags"],
                                UD: ["pkey_index", "port_num", "qkey"]},
    (State.INIT, State.RTR): {RC: [*_CONNECTION, "max_dest_rd_atomic", "min_rnr_timer"],
                              UC: _CONNECTION},
    (State.RTR, State.RTS): {RC: ["sq_psn", "timeout", "retry_cnt", "rnr_retry", "max_rd_atomic"],
                             UC: ["sq_psn"], UD: ["sq_psn"]},
}


def path_to(host, port=1, **fields):
    """An ibv_ah_attr. Cables join ports of the same number."""
    if "grh" in fields:
        fields |= {"is_global": 1, "grh": {"dgid": host.port(port).gid, **fields["grh"]}}
    return {"dlid": host.lid if port == 1 else host.port(port).lid, "port_num": port, **fields}


class Group(NamedTuple):
    gid: bytes
    lid: int

    @classmethod
    def numbered(cls, number):
        return cls((IPv6Address("ff12:1234::") + number).packed, 0xC100 + number)

    @property
    def path(self):
        return {"dlid": self.lid, "port_num": 1, "is_global": 1, "grh": {"dgid": self.gid}}


class QP(Receiver):
    """`state` is the state that the test last asked for, which the chip may since have left."""

    def __init__(self, host, service, send_cq=None, recv_cq=None, **options):
        self.service, self.state, self.srq = service, State.RESET, options.get("srq")
        self.send_cq, self.recv_cq = send_cq or host.cq(), recv_cq or host.cq()
        self.header_size = GRH_SIZE if service == UD else 0
        self.send_ids, self.receive_ids = count(), count()
        self.capacity = self.create(host, "create_qp", qp_type=service,
                                    send_cq=self.send_cq, recv_cq=self.recv_cq,
                                    **{"pd": host.pd} | CAPACITIES | options)
        self.number = self.capacity.pop("qp_num")
        self.settings = dict(DEFAULTS)
        self._destination, self._handles = {}, []

    def aim(self, peer, **settings):
        """Choose the peer, and the attributes that enter() will give."""
        self.settings = DEFAULTS | {"dest_qp_num": peer.number} | settings
        if "ah_attr" not in settings:
            self.settings["ah_attr"] = path_to(peer.host, self.settings["port_num"])
        if self.service == UD:
            self._destination = self.destination(self.settings["ah_attr"], peer.number)

    def destination(self, path, qp_number, qkey=None):
        """The options that address a datagram."""
        ah = AddressHandle(self.host, path)
        self._handles.append(ah)
        return {"ah": ah, "wr": {"ud": {"remote_qpn": qp_number,
                                        "remote_qkey": qkey or self.settings["qkey"]}}}

    def modify(self, **attributes):
        mask = sum({MASK_BITS[name] for name in attributes})
        self.call("modify_qp", qp=self, mask=mask, **attributes)
        self.state = attributes.get("qp_state", self.state)

    def required_for(self, state):
        names = REQUIRED.get((self.state, state), {}).get(self.service, [])
        return {name: self.settings[name] for name in names}

    def enter(self, state, **attributes):
        self.modify(qp_state=state, **self.required_for(state) | attributes)

    def climb(self, state=State.RTS):
        for step in LADDER[LADDER.index(self.state) + 1:LADDER.index(state) + 1]:
            self.enter(step)

    def query(self):
        return self.call("query_qp", qp=self, mask=sum(set(MASK_BITS.values())) | Attribute.CAP)

    def true_state(self):
        return State(self.query().qp_state)

    def in_chip(self):
        return self.host.node.model(f"qp {self.number}")

    def post(self, *works):
        """Post one list of sends. Return the wr_ids, which count from 0."""
        ids = [next(self.send_ids) for _ in works]
        lines = [line for wr_id, work in zip(ids, works) for line in listing(
            "add_send", wr_id, work.buffers, **self._destination | work.fields)]
        self.host.puppet.run(*lines, request("post_send", qp=self))
        return ids

    def receive(self, *receives):
        if self.srq:
            return self.srq.receive(*receives)
        return self.post_receives("post_recv", receives, qp=self)

    def inbox(self, size=0):
        """A buffer that can receive a message of this size."""
        return self.host.buffer(self.header_size + size or 1)

    def attach(self, group):
        self.call("attach_mcast", qp=self, gid=group.gid, lid=group.lid)

    def detach(self, group):
        self.call("detach_mcast", qp=self, gid=group.gid, lid=group.lid)

    def destroy(self, **options):
        self.release("destroy_qp", qp=self, **options)
        for ah in self._handles:
            ah.destroy()


def connect(one, other, **settings):
    """Take two QPs from any state to RTS, as each other's peers."""
    for qp, peer in (one, other), (other, one):
        if qp.state != State.RESET:
            qp.enter(State.RESET)
        qp.aim(peer, **settings)
        qp.climb()
    return one, other


def connected(near, far, service=RC, **settings):
    return connect(near.qp(service), far.qp(service), **settings)


def assert_delivers(sender, receiver, size=100):
    """Send a message. Return its completion at the receiver."""
    message, inbox = pattern(size), receiver.inbox(size)
    receive_ids = receiver.receive(inbox)
    send_ids = sender.post(send(sender.host.buffer(message)))
    sent, received = sender.send_cq.success(), receiver.recv_cq.success()
    assert ([sent.wr_id], sent.qp_num) == (send_ids, sender.number)
    assert ([received.wr_id], received.qp_num) == (receive_ids, receiver.number)
    assert received.byte_len == receiver.header_size + size
    assert inbox.read()[receiver.header_size:] == message
    return received


def assert_reconnects(one, other):
    connect(one, other)
    assert_delivers(one, other)
    assert_delivers(other, one)
