# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Big-endian words, addressed as in the reference's tables."""

PAGE = 4096
WORD = 0xFFFFFFFF


class Words:
    """A view of bytes: w[0x0C] is a word, w[0x0C, 28, 24] its bits 28:24, w[0x08, 63, 0] two."""

    def __init__(self, size, fields=None, buffer=None, base=0):
        self.size = size
        self.buffer = bytearray(size) if buffer is None else buffer
        self.base = base
        self.update(fields or {})

    @classmethod
    def of(cls, data):
        return cls(len(data), buffer=bytearray(data))

    def part(self, offset, size):
        assert 0 <= offset <= self.size - size
        return Words(size, buffer=self.buffer, base=self.base + offset)

    def read(self, offset, size):
        return bytes(self.part(offset, size))

    def write(self, offset, data):
        data = bytes(data)
        start = self.part(offset, len(data)).base
        self.buffer[start:start + len(data)] = data

    def update(self, fields):
        for field, value in fields.items():
            self[field] = value

    def __bytes__(self):
        return bytes(self.buffer[self.base:self.base + self.size])

    def __getitem__(self, field):
        offset, size, low, mask = locate(field)
        return int.from_bytes(self.read(offset, size)) >> low & mask

    def __setitem__(self, field, value):
        offset, size, low, mask = locate(field)
        assert 0 <= value <= mask, f"{value:#x} does not fit {field}"
        others = int.from_bytes(self.read(offset, size)) & ~(mask << low)
        self.write(offset, (others | value << low).to_bytes(size))


def locate(field):
    offset, high, low = field if isinstance(field, tuple) else (field, 31, 0)
    return offset, 8 if high > 31 else 4, low, (1 << high - low + 1) - 1


def pack(*words):
    return b"".join(word.to_bytes(4) for word in words)


def log2(number):
    return number.bit_length() - 1
