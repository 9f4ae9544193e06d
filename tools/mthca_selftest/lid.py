# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Lending a port a LID, by libibmad: ibportstate will not open a port that has no link."""

import ctypes
from collections.abc import Iterator
from contextlib import contextmanager

from .card import Card
from .outcome import require

# The last unicast LID: subnet managers count from the other end.
SPARE_LID = 0xbfff

DIRECTED_ROUTE_CLASS = 0x81
PORT_INFO = 0x15
LID_BYTES, STATE_BYTE, PHYSICAL_STATE_BYTE = slice(16, 18), 32, 33


def _set_lid(card: Card, lid: int) -> None:
    mad = ctypes.CDLL("libibmad.so.5")
    for function in (mad.mad_rpc_open_port, mad.smp_query_via, mad.smp_set_via):
        function.restype = ctypes.c_void_p
    port = ctypes.c_void_p(mad.mad_rpc_open_port(
        card.device.name.encode(), card.port, ctypes.byref(ctypes.c_int(DIRECTED_ROUTE_CLASS)), 1))
    require(port, "cannot open the port's management device: run 'modprobe ib_umad'")

    info = bytearray(64)
    empty_route = ctypes.create_string_buffer(256)
    request = ((ctypes.c_char * len(info)).from_buffer(info), empty_route, PORT_INFO, card.port,
               round(card.patience * 1000), port)
    try:
        require(mad.smp_query_via(*request), "the port does not describe itself")
        info[LID_BYTES] = lid.to_bytes(2, "big")
        # A state of 0 asks for no change.
        info[STATE_BYTE] &= 0xf0
        info[PHYSICAL_STATE_BYTE] &= 0x0f
        require(mad.smp_set_via(*request), f"the port refuses the LID {lid}")
    finally:
        mad.mad_rpc_close_port(port)


@contextmanager
def addressable(card: Card) -> Iterator[None]:
    """Loopback needs a LID, and a port has none until a subnet manager finds it."""
    if 0 < card.lid <= SPARE_LID:
        yield
        return
    _set_lid(card, SPARE_LID)
    try:
        yield
    finally:
        if card.lid == SPARE_LID:
            _set_lid(card, 0)
