# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""The client side of vfio-user: what QEMU does for a guest."""

import enum
import mmap
import os
import socket
import struct

from .process import Refused
from .words import PAGE, Words

HEADER = struct.Struct("<HHIII")
ACCESS = struct.Struct("<QII")
NO_REPLY, ERROR = 1 << 4, 1 << 5
BAR0, BAR2, BAR4, CONFIG = 0, 2, 4, 7
INTX, MSIX = 0, 2
IRQ_NONE, IRQ_EVENTFD, IRQ_UNMASK, IRQ_TRIGGER = 1, 4, 16, 32

RAM = 0x120000000
RAM_SIZE = 64 << 20
LOOSE_SIZE = 4 << 20


class Message(enum.IntEnum):
    VERSION = 1
    DMA_MAP = 2
    DMA_UNMAP = 3
    GET_INFO = 4
    GET_REGION_INFO = 5
    GET_IRQ_INFO = 7
    SET_IRQS = 8
    REGION_READ = 9
    REGION_WRITE = 10
    RESET = 13


def frame(message, payload, flags=0):
    return HEADER.pack(0, message, HEADER.size + len(payload), flags, 0) + payload


class Client:
    def __init__(self, connection):
        self.connection = connection
        self.call(Message.VERSION, struct.pack("<HH", 0, 0) + b'{"capabilities":{}}\0')

    def send(self, message, payload=b"", fds=()):
        data = frame(message, payload)
        sent = socket.send_fds(self.connection, [data], fds) if fds else 0
        if sent < len(data):
            self.connection.sendall(data[sent:])

    def receive(self, size):
        data = b""
        while len(data) < size:
            more = self.connection.recv(size - len(data))
            if not more:
                raise ConnectionResetError("the model hung up")
            data += more
        return data

    def call(self, message, payload=b"", fds=()):
        self.send(message, payload, fds)
        _, answered, size, flags, error = HEADER.unpack(self.receive(HEADER.size))
        reply = self.receive(size - HEADER.size)
        assert answered == message
        if flags & ERROR:
            raise Refused(os.strerror(error))
        return reply

    def read(self, region, offset, size):
        return self.call(Message.REGION_READ, ACCESS.pack(offset, region, size))[ACCESS.size:]

    def write(self, region, offset, data):
        self.write_each(region, {offset: bytes(data)})

    def write_each(self, region, writes):
        """Posted, as a guest's writes are."""
        self.connection.sendall(b"".join(
            frame(Message.REGION_WRITE, ACCESS.pack(offset, region, len(data)) + data, NO_REPLY)
            for offset, data in writes.items()))

    def region_size(self, region):
        info = self.call(Message.GET_REGION_INFO, struct.pack("<IIIIQQ", 32, 0, region, 0, 0, 0))
        return struct.unpack_from("<Q", info, 16)[0]

    def set_irqs(self, kind, flags, start=0, count=1, fds=()):
        self.call(Message.SET_IRQS, struct.pack("<IIIII", 20, flags, kind, start, count), fds)


class Buffer(Words):
    """A piece of guest memory."""

    @property
    def address(self):
        return RAM + self.base


class Memory:
    """Guest memory: one large DMA mapping, then loose buffers that each have their own."""

    def __init__(self, client):
        self.client = client
        self.fd = os.memfd_create("guest")
        os.ftruncate(self.fd, RAM_SIZE + LOOSE_SIZE)
        self.bytes = mmap.mmap(self.fd, 0)
        self.used = {False: 0, True: RAM_SIZE}
        self.map(self.at(RAM, RAM_SIZE))

    def at(self, address, size):
        return Buffer(size, buffer=self.bytes, base=address - RAM)

    def allocate(self, size=PAGE, loose=False):
        """Zeroed, and aligned to its size rounded up to a power of two."""
        span = max(PAGE, 1 << (size - 1).bit_length())
        start = -(-self.used[loose] // span) * span
        self.used[loose] = start + span
        if loose:
            self.map(self.at(RAM + start, span))
        return self.at(RAM + start, span if loose else size)

    def map(self, buffer, rights=3):
        self.client.call(Message.DMA_MAP, struct.pack(
            "<IIQQQ", 32, rights, buffer.base, buffer.address, buffer.size), [self.fd])

    def unmap(self, buffer):
        self.client.call(Message.DMA_UNMAP,
                         struct.pack("<IIQQ", 24, 0, buffer.address, buffer.size))

    def close(self):
        self.bytes.close()
        os.close(self.fd)
