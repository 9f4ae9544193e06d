# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Steers the RC QP of modules/remote_qp. The numbers are those of the kernel's ib_verbs.h."""

from enum import IntEnum, IntFlag
from typing import NamedTuple

MEMORY_SIZE = 128 * 1024


class Access(IntFlag):
    LOCAL_WRITE = 1
    REMOTE_WRITE = 2
    REMOTE_READ = 4
    REMOTE_ATOMIC = 8
    ALL = 15


class Request(IntEnum):
    WRITE = 0
    WRITE_WITH_IMMEDIATE = 1
    SEND = 2
    SEND_WITH_IMMEDIATE = 3
    READ = 4
    COMPARE_AND_SWAP = 5
    FETCH_AND_ADD = 6


class Done(IntEnum):
    SEND = 0
    WRITE = 1
    READ = 2
    COMPARE_AND_SWAP = 3
    FETCH_AND_ADD = 4
    RECEIVE = 128
    RECEIVE_WRITE = 129


class Status(IntEnum):
    SUCCESS = 0
    FLUSHED = 5
    INVALID_REQUEST = 9
    ACCESS_ERROR = 10


class Completion(NamedTuple):
    status: int
    opcode: int
    length: int
    immediate: int = -1


class End:
    """One end of a connection, and its memory."""

    def __init__(self, node, card):
        self.node = node
        device, self._byte_order = node.output(
            f'lab_device {card}; echo "$(</sys/kernel/cpu_byteorder)"').split()
        self._directory = f"/sys/kernel/debug/remote_qp/{device}"
        self._postponed = []

    def _script(self, *words):
        line = " ".join(f"{word:d}" if isinstance(word, int) else word for word in words)
        return f'echo {line} >control; echo "$(<control)"'

    def _run(self, *scripts):
        """Each script in a guest is slow, so steps without an answer wait for the next one."""
        steps, self._postponed = [*self._postponed, *scripts], []
        return self.node.output("\n".join([f"cd {self._directory}", *steps])) if steps else ""

    def create(self, region_access=Access.ALL):
        answer = self._run(self._script("create", region_access))
        self.lid, self.qpn, self.address, self.rkey = map(int, answer.split())

    def connect(self, peer, qp_access=Access.ALL, depth=4):
        self._peer = peer
        self._postponed.append(self._script("connect", peer.lid, peer.qpn, qp_access, depth))

    def expect(self, offset, length):
        self._postponed.append(self._script("receive", offset, length))

    def wait(self):
        return Completion(*map(int, self._run(self._script("wait")).split()))

    def post(self, request, offset=0, length=8, *, target=0, operand=0, swap=0, times=1):
        """Post a request and wait for it, so many times; return the last completion.

        The operand is the immediate data, the addend or the value to compare with.
        """
        self._peer._run()
        post = self._script("post", request, offset, length, self._peer.address + target,
                            self._peer.rkey, operand, swap)
        answers = self._run(f"for _ in {{1..{times}}}; do {post}; {self._script('wait')}; done")
        return Completion(*map(int, answers.splitlines()[-1].split()))

    def store(self, data):
        """Overwrite the start of the memory."""
        name = f"stored{len(self._postponed)}"
        (self.node.directory / name).write_bytes(data)
        self._postponed.append(f"busybox cat /lab/{self.node.name}/{name} >memory")

    def load(self):
        self._run(f"busybox cat memory >/lab/{self.node.name}/loaded")
        return (self.node.directory / "loaded").read_bytes()

    def store_word(self, value):
        """Set the first 64 bits as this end's own CPU would."""
        self.store(value.to_bytes(8, self._byte_order))

    def load_word(self):
        return int.from_bytes(self.load()[:8], self._byte_order)


def connect(requester, responder, region_access=Access.ALL, **responder_limits):
    requester.create()
    responder.create(region_access)
    requester.connect(responder)
    responder.connect(requester, **responder_limits)
