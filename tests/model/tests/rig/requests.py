# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Work requests and their segments (chapters 08 and 10)."""

import dataclasses

from .regions import PD
from .words import Words, pack

NOP, WRITE, WRITE_IMMEDIATE, SEND, SEND_IMMEDIATE = 0x00, 0x08, 0x09, 0x0A, 0x0B
READ, SWAP, ADD = 0x10, 0x11, 0x12
ONE, SOLICITED, SIGNALLED = 1, 2, 8
QKEY = 0x11111111
TERMINATOR = pack(0, 0x100, 0, 0)


@dataclasses.dataclass
class Request:
    opcode: int = SEND
    segments: bytes = b""
    flags: int = ONE | SIGNALLED
    immediate: int = 0
    fence: bool = False

    @property
    def units(self):
        return 1 + len(self.segments) // 16


def inline(data):
    segment = pack(1 << 31 | len(data)) + data
    return segment + bytes(-len(segment) % 16)


def remote(address, key):
    return address.to_bytes(8) + pack(key, 0)


def atomic(value, compare=0):
    return value.to_bytes(8) + compare.to_bytes(8)


def address_vector(lid, gid=None):
    vector = Words(32, {0x00: 1 << 24 | PD, 0x04: lid, (0x08, 13, 12): 3, 0x1C: 2})
    if gid:
        vector[0x04, 23, 23] = 1
        vector.write(0x10, gid)
    return vector


def datagram(host, vector, qp, qkey=QKEY):
    """The UD segment, which holds the address vector or points at it."""
    if host.mem_free:
        where = bytes(vector)
    else:
        where = pack(0, host.key) + host.buffer(vector).address.to_bytes(8) + bytes(16)
    return where + pack(qp, qkey, 0, 0)
