# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""No request can put an invalidation on the wire: the chips predate those opcodes."""

from rig.management import GET, directed, smp_request
from rig.queues import connected
from rig.requests import Request, inline
from rig.rules import breaks, each

DEFINED = {0x00, 0x08, 0x09, 0x0A, 0x0B, 0x10, 0x11, 0x12, 0x18}

# Where a raw packet's transport opcode is: after the inline segment's header and the LRH
TRANSPORT_OPCODE = 12


def test_no_further_opcode_sends_anything(host, peer):
    unknown = set(range(32)) - DEFINED
    for opcode in unknown:
        connected(host, peer)[0].send(Request(opcode, inline(b"x")))
    assert host.ask("violations") == {"WQE-2": len(unknown)}
    assert host.counter("packets") == 0
    host.ask("violations clear")


@breaks("WQE-14")
@each("opcode", {"send last with invalidate": 0x16, "send only with invalidate": 0x17})
def test_raw_packet_cannot_invalidate(host, peer, opcode):
    request = smp_request(host, directed(GET))
    segments = bytearray(request.segments)
    segments[TRANSPORT_OPCODE] = opcode
    request.segments = bytes(segments)
    host.port.qp0.execute(request)
    assert host.counter("packets") == 0
