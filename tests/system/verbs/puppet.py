# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""The host's end of verbs-puppet, whose main.c describes the protocol."""

import errno
import socket
from contextlib import contextmanager

import pytest

from lab import LabError
from lab.agent import TIMEOUT

MAX_OBJECTS = 65536


class Record(dict):
    """One line of an answer."""

    def __getattr__(self, name):
        try:
            return self[name]
        except KeyError:
            raise AttributeError(name) from None

    @classmethod
    def parse(cls, words):
        pairs = (word.split("=") for word in words)
        return cls({name: bytes.fromhex(value[1:]) if value.startswith("#") else int(value)
                    for name, value in pairs})


class VerbError(Exception):
    def __init__(self, code, what):
        super().__init__(f"{what}: {errno.errorcode.get(code, code)}")
        self.errno = code


@contextmanager
def refused(code):
    """The block's call must fail with this errno."""
    with pytest.raises(VerbError) as failure:
        yield
    assert failure.value.errno == code, f"{failure.value}, not {errno.errorcode.get(code, code)}"


def flatten(values, prefix=""):
    """Name the members of nested dictionaries as C does: ah_attr.grh.dgid."""
    flat = {}
    for name, value in values.items():
        flat |= flatten(value, f"{prefix}{name}.") if isinstance(value, dict) else {
            prefix + name: value}
    return flat


def request(verb, **arguments):
    """Arguments are numbers, bytes, objects with an `id`, or dictionaries of these."""
    def encode(value):
        return f"#{value.hex()}" if isinstance(value, bytes) else int(getattr(value, "id", value))

    return " ".join([verb, *(f"{name}={encode(value)}" for name, value in flatten(arguments).items()
                             if value is not None)])


class Puppet:
    """Lives as long as its guest, and holds no device open between sessions."""

    def __init__(self, node):
        self.node = node
        node.build("tests/system/programs/verbs-puppet")
        self._socket = socket.socket(socket.AF_UNIX)
        self._socket.settimeout(TIMEOUT)
        self._socket.connect(str(node.terminal))
        self._lines = self._socket.makefile()
        self.extended = False
        self._launch()

    def _launch(self):
        self._job = self.node.start('exec verbs-puppet /dev/hvc0 "$(lab_pci)"')
        self._provider = self.node.provider
        self._begin(self._lines.readline().split())

    def close(self):
        self._lines.close()
        self._socket.close()

    def begin_session(self):
        """The providers are loaded once for all sessions, so another needs a new start."""
        if self._provider != self.node.provider:
            self._job.stop()
            self._launch()

    def end_session(self):
        """End the process, leaving all its objects for the kernel to destroy."""
        self._socket.sendall(b"exit\n")
        self._begin(self._lines.readline().split())

    def _begin(self, words):
        self.free_ids = list(range(MAX_OBJECTS - 1, 0, -1))
        if words != ["ready", "status=0"]:
            raise LabError(f"{self.node.name}: verbs-puppet failed ({words}): {self._job.stderr}")

    def new_id(self):
        return self.free_ids.pop()

    def call(self, verb, **arguments):
        """Make one call, and return its record."""
        records = self.run(request(verb, **arguments))
        return records[0] if records else Record()

    def run(self, *requests, rounds=1):
        """Make the calls `rounds` times over, and return the last round's records."""
        return self.start(*requests, rounds=rounds)()

    def start(self, *requests, rounds=1):
        """Like run(), but return at once, with a function that waits for the result."""
        line = "; ".join(requests)
        self._socket.sendall(f"{rounds} {line}\n".encode())
        return lambda: self._answer(line, rounds)

    def _answer(self, line, rounds):
        records = []
        while (words := self._lines.readline().split())[:1] != ["done"]:
            if words[:1] in ([], ["ready"]):
                self._begin(words)
            records.append(Record.parse(words))
        end = Record.parse(words[1:])
        if end.rounds != rounds:
            progress = f" in round {end.rounds + 1}" if rounds > 1 else ""
            raise VerbError(end.errno, f"{self.node.name}: {line[-400:]}{progress}")
        return records
