# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Queues that talk to themselves, over pyverbs."""

import ctypes
import errno
import mmap
import signal
import time
from collections.abc import Callable
from enum import IntEnum
from typing import Any

from pyverbs.addr import AH, AHAttr
from pyverbs.cq import CQ, CompChannel
from pyverbs.device import Context
from pyverbs.mr import MR
from pyverbs.pd import PD
from pyverbs.pyverbs_error import PyverbsRDMAError
from pyverbs.qp import QP, QPAttr, QPCap, QPInitAttr
from pyverbs.srq import SRQ, SrqAttr, SrqInitAttr
from pyverbs.wr import SGE, RecvWR, SendWR

from .card import Card
from .outcome import Failed, require

# The numbers of the verbs ABI. pyverbs has moved its names for them between releases.
Service = IntEnum("Service", {"RC": 2, "UC": 3, "UD": 4})
Opcode = IntEnum("Opcode", "WRITE WRITE_IMM SEND SEND_IMM READ COMPARE_SWAP FETCH_ADD", start=0)
State = IntEnum("State", "RESET INIT RTR RTS SQD SQE ERR", start=0)
Event = IntEnum("Event", {"SQ_DRAINED": 5, "SRQ_LIMIT": 15, "LAST_WQE": 16})
Status = IntEnum("Status", """SUCCESS LOC_LEN_ERR LOC_QP_OP_ERR LOC_EEC_OP_ERR LOC_PROT_ERR
    WR_FLUSH_ERR MW_BIND_ERR BAD_RESP_ERR LOC_ACCESS_ERR REM_INV_REQ_ERR REM_ACCESS_ERR REM_OP_ERR
    RETRY_EXC_ERR RNR_RETRY_EXC_ERR LOC_RDD_VIOL_ERR REM_INV_RD_REQ_ERR REM_ABORT_ERR INV_EECN_ERR
    INV_EEC_STATE_ERR FATAL_ERR RESP_TIMEOUT_ERR GENERAL_ERR""", start=0)
SIGNALLED, SOLICITED, INLINE = 2, 4, 8
ALL_ACCESS = 0xf
MASK_STATE, MASK_NOTIFY_DRAINED, MASK_SRQ_LIMIT = 1, 4, 2
MTU_1024 = 3

QKEY = 0x11111111
GRH_SIZE = 40
DEPTH = 16


def within(seconds: float, blocking_call: Callable[[], object]) -> bool:
    """Whether a call returns in time. pyverbs shows no descriptor to wait on."""
    signal.signal(signal.SIGALRM, lambda *_: None)
    signal.setitimer(signal.ITIMER_REAL, seconds, seconds)
    try:
        blocking_call()
    except PyverbsRDMAError as error:
        if error.error_code != errno.EINTR:
            raise
        return False
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
    return True


class Region:
    def __init__(self, pd: Any, size: int, alignment: int = mmap.PAGESIZE) -> None:
        self._map = mmap.mmap(-1, size + alignment, flags=mmap.MAP_PRIVATE)
        if alignment > mmap.PAGESIZE:
            self._map.madvise(mmap.MADV_HUGEPAGE)
        start = ctypes.addressof(ctypes.c_char.from_buffer(self._map))
        skip = -start % alignment
        self.address = start + skip
        self.bytes = memoryview(self._map)[skip:skip + size]
        self.mr = MR(pd, size, ALL_ACCESS, address=self.address)
        self.rkey: int = self.mr.rkey

    def entry(self, length: int, offset: int = 0) -> Any:
        return SGE(self.address + offset, length, self.mr.lkey)


class Completions:
    def __init__(self, rig: "Rig", vector: int = 0) -> None:
        self._patience = rig.card.patience
        self._channel = CompChannel(rig.context)
        self.cq = CQ(rig.context, 2 * DEPTH, None, self._channel, vector)

    def next(self, seconds: float) -> Any:
        deadline = time.monotonic() + seconds
        while True:
            late = time.monotonic() > deadline
            count, completions = self.cq.poll(1)
            if count or late:
                return completions[0] if count else None
            time.sleep(0.001)

    def expect(self, what: str, number: int = 0, status: Status = Status.SUCCESS) -> Any:
        completion = self.next(self._patience)
        require(completion, f"no completion for {what} in {self._patience:g} s")
        require(completion.status == status,
                f"{what} ended with {Status(completion.status).name}, not {status.name}")
        require(completion.wr_id == number,
                f"{what}: request {completion.wr_id} completed in place of {number}")
        return completion

    def arm(self, solicited_only: bool = False) -> None:
        self.cq.req_notify(solicited_only)

    def fires(self, seconds: float | None = None) -> bool:
        fired = within(seconds or self._patience, lambda: self._channel.get_cq_event(self.cq))
        if fired:
            self.cq.ack_events(1)
        return fired


class Loop:
    """A QP that is connected to itself, or with `paired` to one that only responds."""

    def __init__(self, rig: "Rig", service: Service = Service.RC, vector: int = 0,
                 srq: Any = None, paired: bool = False) -> None:
        self._rig = rig
        self.sends, self.receives = Completions(rig, vector), Completions(rig, vector)
        wish = QPInitAttr(service, scq=self.sends.cq, rcq=self.receives.cq, srq=srq,
                          cap=QPCap(DEPTH, DEPTH, 2, 2, 64), sq_sig_all=0)
        self._path = AHAttr(dlid=rig.lid, port_num=rig.card.port)
        self._address = AH(rig.pd, attr=self._path) if service == Service.UD else None
        self.qp = QP(rig.pd, wish)
        self._peer = QP(rig.pd, wish) if paired else self.qp
        self._connect(self.qp, self._peer)
        if paired:
            self._connect(self._peer, self.qp)

    def _connect(self, qp: Any, peer: Any) -> None:
        attributes = QPAttr(port_num=self._rig.card.port, path_mtu=MTU_1024)
        for name, value in {
                "ah_attr": self._path, "dest_qp_num": peer.qp_num, "qkey": QKEY,
                "qp_access_flags": ALL_ACCESS, "max_rd_atomic": 1, "max_dest_rd_atomic": 1,
                "timeout": 16, "retry_cnt": 7, "rnr_retry": 0, "min_rnr_timer": 1}.items():
            setattr(attributes, name, value)
        qp.to_rts(attributes)

    def move(self, state: State) -> None:
        attributes = QPAttr(qp_state=state)
        attributes.en_sqd_async_notify = 1
        self.qp.modify(attributes, MASK_STATE | (MASK_NOTIFY_DRAINED if state == State.SQD else 0))

    def request(self, opcode: Opcode, *entries: Any, number: int = 0, flags: int = 0) -> Any:
        request = SendWR(wr_id=number, opcode=opcode, num_sge=len(entries), sg=list(entries),
                         send_flags=SIGNALLED | flags)
        if self._address:
            request.set_wr_ud(self._address, self.qp.qp_num, QKEY)
        return request

    def finish(self, what: str, request: Any, status: Status = Status.SUCCESS) -> None:
        self.qp.post_send(request)
        self.sends.expect(what, request.wr_id, status)

    def receive(self, number: int = 0) -> None:
        entry = self._rig.target.entry(len(self._rig.target.bytes))
        self.qp.post_recv(RecvWR(wr_id=number, num_sge=1, sg=[entry]))

    def send(self, flags: int = 0) -> None:
        self.finish("a send", self.request(Opcode.SEND, self._rig.source.entry(8), flags=flags))

    def rdma(self, opcode: Opcode, local: Any, remote: Region, offset: int = 0,
             status: Status = Status.SUCCESS) -> None:
        request = self.request(opcode, local)
        request.set_wr_rdma(remote.rkey, remote.address + offset)
        self.finish(f"an RDMA {opcode.name.lower()}", request, status)


class Rig:
    def __init__(self, card: Card) -> None:
        self.card = card
        self.lid = card.lid
        self.context = Context(name=card.device.name)
        self.pd = PD(self.context)
        self.source, self.target = Region(self.pd, 16384), Region(self.pd, 16384)

    def shared_queue(self, limit: int) -> Any:
        srq = SRQ(self.pd, SrqInitAttr(SrqAttr(max_wr=DEPTH, max_sge=1)))
        for number in range(limit):
            srq.post_recv(RecvWR(wr_id=number, num_sge=1, sg=[self.target.entry(64)]))
        srq.modify(SrqAttr(srq_limit=limit), MASK_SRQ_LIMIT)
        return srq

    def expect_event(self, wanted: Event) -> None:
        def wait() -> None:
            kind = None
            while kind != wanted:
                event = self.context.get_async_event()
                kind = event.event_type
                event.ack()

        if not within(self.card.patience, wait):
            raise Failed(f"no {wanted.name} event in {self.card.patience:g} s")
