# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Work requests for QP.post(). `local` is a buffer or a list of them."""

import itertools
import random
from dataclasses import replace
from typing import NamedTuple

from .constants import Opcode, SendFlag

_seeds = itertools.count()


class Work(NamedTuple):
    buffers: list
    fields: dict


def pattern(size):
    """Bytes that no other call returns."""
    return random.Random(next(_seeds)).randbytes(size)


def _work(opcode, local, flags=SendFlag.SIGNALED, **fields):
    return Work(local if isinstance(local, list) else [local],
                {"opcode": opcode, "send_flags": flags, **fields})


def _target(remote, **operands):
    return {"remote_addr": remote.address, "rkey": remote.rkey, **operands}


def send(local, immediate=None, **options):
    opcode = Opcode.SEND if immediate is None else Opcode.SEND_WITH_IMM
    return _work(opcode, local, imm_data=immediate, **options)


def bad_send(buffer):
    """A send that fails with a local protection error."""
    return send(replace(buffer, lkey=buffer.lkey ^ 0xFFFF0000))


def write(local, remote, immediate=None, **options):
    opcode = Opcode.RDMA_WRITE if immediate is None else Opcode.RDMA_WRITE_WITH_IMM
    return _work(opcode, local, imm_data=immediate, wr={"rdma": _target(remote)}, **options)


def read(local, remote, **options):
    return _work(Opcode.RDMA_READ, local, wr={"rdma": _target(remote)}, **options)


def fetch_add(local, remote, addend=1, **options):
    return _work(Opcode.ATOMIC_FETCH_AND_ADD, local,
                 wr={"atomic": _target(remote, compare_add=addend)}, **options)


def compare_swap(local, remote, compare=0, swap=1, **options):
    return _work(Opcode.ATOMIC_CMP_AND_SWP, local,
                 wr={"atomic": _target(remote, compare_add=compare, swap=swap)}, **options)
