# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Ports, management packets and multicast (chapter 10)."""

from .queues import MLX, Qp
from .requests import SEND, SIGNALLED, Request, inline
from .words import Words, pack

SPECIAL = 0x400
LID_ROUTED, DIRECTED, PERFORMANCE = 0x01, 0x81, 0x04
GET, SET, TRAP, TRAP_REPRESS, RESPONSE = 0x01, 0x02, 0x05, 0x07, 0x81
NOTICE, NODE_DESCRIPTION, NODE_INFO, PORT_INFO, PKEY_TABLE = 0x02, 0x10, 0x11, 0x15, 0x16
DOWN, INITIALIZE, ARMED, ACTIVE = 1, 2, 3, 4
PERMISSIVE = 0xFFFF
GRH = 40

# Fields of PortInfo, within the MAD.
M_KEY, LID, SM_LID, CAPABILITIES = (0x40, 63, 0), (0x50, 31, 16), (0x50, 15, 0), 0x54
STATE, PHYSICAL_STATE = (0x60, 27, 24), (0x60, 23, 20)


def mad(method, attribute, modifier=0, kind=LID_ROUTED):
    return Words(256, {0x00: 1 << 24 | kind << 16 | 1 << 8 | method, 0x0C: 0x1234,
                       (0x10, 31, 16): attribute, 0x14: modifier})


def ask_firmware(host, request, port=1):
    return host.query("MAD_IFC", port, request, op=3).part(0, 256)


def set_port_info(host, fields):
    info = ask_firmware(host, mad(GET, PORT_INFO))
    info.update({(0x00, 7, 0): SET, STATE: 0, PHYSICAL_STATE: 0, **fields})
    return ask_firmware(host, info)


def port_parameters():
    return Words(0x100, {0x00: 0x4340, 0x04: 32, 0x08: 64})


class SpecialQps:
    def __init__(self, host):
        self.host = host
        for kind in (0, 1):
            host.run("CONF_SPECIAL_QP", SPECIAL + 2 * kind, op=kind)
        host.live.append(self)

    def stop(self):
        for kind in (0, 1):
            self.host.run("CONF_SPECIAL_QP", 0, op=kind)
        self.host.live.remove(self)


class Port:
    """Port 1, opened once its QP0 can answer."""

    def __init__(self, host):
        self.host = host
        SpecialQps(host)
        self.qp0 = Qp(host, MLX, SPECIAL).connect()
        host.run("INIT_IB", 1, port_parameters())
        host.live.append(self)

    def stop(self):
        self.host.run("CLOSE_IB", 1)
        self.host.live.remove(self)


def form_subnet(*hosts):
    """Opens the ports and does a subnet manager's work."""
    for host in hosts:
        host.port = Port(host)
    for state in (ARMED, ACTIVE):
        for host in hosts:
            assert set_port_info(host, {LID: host.lid, STATE: state})[0x04, 31, 16] == 0
    for host in hosts:
        host.events.expect()


def smp_request(host, packet, lid=PERMISSIVE):
    """A send for QP0, with its headers inline."""
    source = PERMISSIVE if lid == PERMISSIVE else host.lid
    headers = pack(0xF0020000 | lid, 72 << 16 | source, 0x6400FFFF, 0, 0, 0, 0)
    return Request(SEND, inline(headers) + host.pointer(host.buffer(packet)) + inline(bytes(4)),
                   1 << 17 | (lid == PERMISSIVE) << 16 | SIGNALLED, lid << 16)


def directed(method, attribute=NODE_INFO, returning=False):
    """An SMP for the neighbour."""
    packet = mad(method, attribute, kind=DIRECTED)
    packet.update({0x04: returning << 31 | 0x0101, 0x20: 0xFFFFFFFF, (0x80, 23, 16): 1})
    return packet


def multicast_gid(number):
    return pack(0xFF12401B, 0xFFFF0000, 0, number)


def bucket_of(host, gid):
    return host.firmware.value("MGID_HASH", 0, gid) & 0xFFFF


def group(gid, members=(), following=0):
    return Words.of((pack(following << 6, 0, 0, 0) + gid
                     + pack(*(1 << 31 | qp.number for qp in members))).ljust(64, b"\0"))
