# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Memory regions (chapter 06)."""

from .words import PAGE, WORD, Words, log2, pack

PD = 7
LOCAL_READ, LOCAL_WRITE, REMOTE_READ, REMOTE_WRITE, REMOTE_ATOMIC = (1 << n for n in range(10, 15))
LOCAL_RIGHTS = LOCAL_READ | LOCAL_WRITE
ALL_RIGHTS = LOCAL_RIGHTS | REMOTE_READ | REMOTE_WRITE | REMOTE_ATOMIC
MEMORY_CYCLES, PHYSICAL, REGION = 1 << 17, 1 << 9, 1 << 8
INDEX_MASK = 0x3FF


class Owned:
    """Something that the host hands to the chip. Its context can be changed until start()."""

    KIND = None

    def start(self):
        self.host.run(f"SW2HW_{self.KIND}", self.number, self.context)
        self.host.live.append(self)
        return self

    def stop(self):
        context = self.host.query(f"HW2SW_{self.KIND}", self.number)
        self.host.live.remove(self)
        return context

    def query(self):
        return self.host.query(f"QUERY_{self.KIND}", self.number)

    def changed(self, fields):
        self.context.update(fields)
        return self


class Region(Owned):
    """Shows a buffer at a virtual address; without a buffer, all memory untranslated."""

    KIND = "MPT"

    def __init__(self, host, buffer=None, at=0, rights=LOCAL_RIGHTS, key=None, pd=PD, page=PAGE):
        self.host = host
        self.page = page
        if key is None:
            table_key = 0x5A000000 | host.take("mpt")
        else:
            table_key = (key >> 8 | key << 24) & WORD if host.mem_free else key
        self.number = table_key & INDEX_MASK
        self.entry = host.tables["mpt"] + 64 * self.number
        self.context = Words(0x40, {
            0x00: REGION | rights | MEMORY_CYCLES,
            0x04: log2(page // PAGE), 0x08: table_key, 0x0C: pd, (0x10, 63, 0): at})
        if buffer is None:
            self.context[0x00] |= PHYSICAL
            self.context[0x18, 63, 0] = 2**64 - 1
            return
        pages = self.page_entries(buffer)
        self.run = host.tables["mtt"] + 8 * host.mtt_used
        host.mtt_used += -(-len(pages) // 64) * 8
        self.write_mtt(pages)
        self.context.update({(0x18, 63, 0): buffer.size, (0x2C, 63, 0): self.run})

    @property
    def key(self):
        table_key = self.context[0x08]
        return (table_key << 8 | table_key >> 24) & WORD if self.host.mem_free else table_key

    def page_entries(self, buffer):
        pages = range(buffer.address & -self.page, buffer.address + buffer.size, self.page)
        return b"".join((page | 1).to_bytes(8) for page in pages)

    def write_mtt(self, entries, address=None):
        address = self.run if address is None else address
        self.host.run("WRITE_MTT", len(entries) // 8, address.to_bytes(8) + bytes(8) + entries)

    def segment(self, address, size):
        return pack(size, self.key) + address.to_bytes(8)

    def invalidate(self):
        self.host.write_table(self.entry, b"\xF0")

    def validate(self):
        self.host.write_table(self.entry, b"\x00")

    def rewrite(self, buffer, step=1 << 24):
        """Steps 3 and 4 of a direct map."""
        key = self.context[0x08] = self.context[0x08] + step
        self.host.write_table(self.run, self.page_entries(buffer))
        self.host.write_table(self.entry + 0x08, pack(key))
        self.host.write_table(self.entry + 0x18, pack(0, buffer.size, key))

    def remap(self, buffer, step=1 << 24):
        self.invalidate()
        self.rewrite(buffer, step)
        self.validate()
