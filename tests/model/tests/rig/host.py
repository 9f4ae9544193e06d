# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Bring-up and teardown (chapter 03)."""

import collections
import itertools

from .commands import CommandFailed, Firmware, page_list
from .events import ASYNC_EVENTS, COMMAND_EVENTS, Eq
from .pci import Function
from .regions import ALL_RIGHTS, Region
from .vfio import BAR2, BAR4, MSIX, Memory
from .words import PAGE, Words, log2

TAVOR_MODE, MEM_FREE = ("tavor", "arbel-compat"), ("sinai", "arbel")
KERNEL_UAR, PROCESS_UAR, UARS = 2, 3, 8
UAR_CONTEXT = 4 * PAGE
QPS, CQS, SRQS, EQS, MPTS, GROUPS = 2048, 256, 256, 32, 1024, 64
ICM_SIZE = 2 << 20
NO_MEMORY_ON_CARD = 0x22

# In order of falling size, which aligns each of them.
TABLES = {
    "qp": QPS * 256, "rdb": QPS * 4 * 32, "eqp": QPS * 64, "uar": UARS * UAR_CONTEXT,
    "mpt": MPTS * 64, "mtt": 8192 * 8, "scratch": 2048 * 32, "cq": CQS * 64, "srq": SRQS * 32,
    "group": GROUPS * 64, "eq": PAGE, "ee": PAGE, "eee": PAGE,
}
BACKED_TABLES = ("qp", "rdb", "eqp", "mpt", "mtt", "cq", "srq", "group", "eq")


class Uar:
    """A doorbell page and, on a mem-free card, its two groups of records."""

    LOW_TYPES = (2, 3)
    TOP = UAR_CONTEXT // 8 - 1

    def __init__(self, host, number):
        self.host = host
        self.number = number
        self.low, self.high = itertools.count(), itertools.count(self.TOP, -1)
        self.icm = host.tables["uar"] + number * UAR_CONTEXT
        self.pages = (self.icm, self.icm + UAR_CONTEXT - PAGE) if host.mem_free else ()
        for page in self.pages:
            host.map_icm(page, PAGE)
        host.live.append(self)

    def stop(self):
        for page in self.pages:
            self.host.unmap_icm(page, PAGE)
        self.host.live.remove(self)

    def ring(self, offset, doorbell):
        self.host.pci.write(BAR2, self.number * PAGE + offset, doorbell)

    def record(self, kind, number, index=None):
        if index is None:
            index = next(self.low if kind in self.LOW_TYPES else self.high)
        record = self.host.icm.part(self.icm + 8 * index, 8)
        record[4] = number << 8 | kind << 5
        record.index = index
        return record


class Host:
    """Drives one card and breaks no rule. Each step can also be taken alone."""

    def __init__(self, model, number):
        self.model = model
        self.number = number
        self.mem_free = model.cards[number] in MEM_FREE
        self.lid = 4 + number
        self.pci = Function(model.connect(f"card{number}"))
        self.memory = Memory(self.pci)
        self.firmware = Firmware(self.pci, self.memory)
        self.run, self.query = self.firmware.run, self.firmware.query

    def close(self):
        self.pci.close()
        self.memory.close()

    def ask(self, request):
        return self.model.ask(f"{self.number} {request}")

    def counter(self, name):
        return self.ask("counters")[name]

    def settle(self):
        """Returns when the chip has done all that it can do without waiting for a timer."""
        self.ask("violations")

    def take(self, kind):
        return next(self.numbers[kind])

    def reset(self):
        self.pci.reset()
        self.live = []
        self.has_memory = False
        self.numbers = collections.defaultdict(
            itertools.count, qp=itertools.count(0x410), cq=itertools.count(0x80),
            srq=itertools.count(0x40), eq=itertools.count(1), mpt=itertools.count(0x40))
        self.mtt_used = 256

    def start_firmware(self):
        if not self.mem_free:
            self.run("SYS_EN")
        self.fw = self.query("QUERY_FW")
        if self.mem_free:
            self.enable_memory()
            self.lend("MAP_FA", self.fw[0x00, 31, 16])
            self.run("RUN_FW")
        self.ddr = 0 if self.mem_free else self.query("QUERY_DDR")[0x00, 63, 0]
        self.limits = self.query("QUERY_DEV_LIM")
        starts = itertools.accumulate(TABLES.values(), initial=self.ddr)
        self.tables = dict(zip(TABLES, starts))
        self.icm = self.memory.allocate(2 * ICM_SIZE)

    def enable_memory(self):
        try:
            self.query("ENABLE_LAM")
            self.has_memory = True
        except CommandFailed as failure:
            if failure.status != NO_MEMORY_ON_CARD:
                raise

    def lend(self, command, pages):
        blocks = [self.memory.allocate(PAGE << bit) for bit in range(16) if pages >> bit & 1]
        self.run(command, len(blocks), b"".join(bytes(page_list(block)) for block in blocks))

    def map_icm(self, address, size):
        self.run("MAP_ICM", 1, page_list(self.memory.at(self.icm.address + address, size), address))

    def unmap_icm(self, address, size=PAGE):
        self.run("UNMAP_ICM", size // PAGE, address & -PAGE)

    def back_tables(self):
        if self.mem_free:
            self.lend("MAP_ICM_AUX", self.firmware.value("SET_ICM_SIZE", 0, ICM_SIZE))
            for name in BACKED_TABLES:
                self.map_icm(self.tables[name], TABLES[name])

    def write_table(self, address, data):
        """Writes context memory behind the chip's back."""
        if self.mem_free:
            self.icm.write(address, data)
            return
        data = bytes(data)
        for offset in range(0, len(data), 4):
            self.pci.write(BAR4, address - self.ddr + offset, data[offset:offset + 4])

    def hca_parameters(self):
        at = self.tables
        parameters = Words(0x200, {
            (0x14, 0, 0): 1,
            (0x30, 63, 0): at["qp"] | log2(QPS), (0x48, 63, 0): at["srq"] | log2(SRQS),
            (0x50, 63, 0): at["cq"] | log2(CQS), (0x60, 63, 0): at["eqp"],
            (0x80, 63, 0): at["eq"] | log2(EQS), 0x90: at["rdb"] >> 32,
            (0xC0, 63, 0): at["group"], 0xD0: 6, 0xD4: GROUPS // 2, 0xD8: log2(GROUPS),
            (0xF0, 63, 0): at["mpt"], 0xF8: log2(MPTS), (0x100, 63, 0): at["mtt"],
            (0x130, 63, 0): at["scratch"]})
        if self.mem_free:
            parameters.update({
                (0x40, 63, 0): at["ee"], (0x70, 63, 0): at["eee"], 0x94: at["rdb"],
                (0x128, 21, 16): log2(UAR_CONTEXT // PAGE), (0x128, 11, 8): log2(UARS),
                (0x138, 63, 0): at["uar"]})
        return parameters

    def init_hca(self, changes=None):
        parameters = self.hca_parameters()
        parameters.update(changes or {})
        self.run("INIT_HCA", 0, parameters)
        self.pin = self.query("QUERY_ADAPTER")[0x10, 31, 24]
        self.uar = Uar(self, KERNEL_UAR)
        self.key = Region(self, rights=ALL_RIGHTS).start().key

    def start_events(self, kind=MSIX):
        self.pci.enable_interrupts(kind)
        signals = (0x80, 0x81, 0x82) if kind == MSIX else [self.pin] * 3
        self.completions, self.events, self.replies = (
            Eq(self, signal, mask=mask).start()
            for signal, mask in zip(signals, (0, ASYNC_EVENTS, COMMAND_EVENTS)))

    def bring_up(self, changes=None, interrupts=MSIX):
        self.reset()
        self.start_firmware()
        self.back_tables()
        self.init_hca(changes)
        self.start_events(interrupts)
        return self

    def close_hca(self):
        while self.live:
            self.live[-1].stop()
        self.run("CLOSE_HCA")

    def stop_firmware(self):
        if not self.mem_free:
            self.run("SYS_DIS")
            return
        for name in BACKED_TABLES:
            self.unmap_icm(self.tables[name], TABLES[name])
        self.run("UNMAP_ICM_AUX")
        self.run("UNMAP_FA")
        if self.has_memory:
            self.run("DISABLE_LAM")

    def tear_down(self):
        self.close_hca()
        self.stop_firmware()

    def buffer(self, contents):
        """Guest memory that holds the given bytes, or that many zeros."""
        contents = bytes(contents)
        buffer = self.memory.allocate(len(contents))
        buffer.write(0, contents)
        return buffer

    def pointer(self, buffer, key=None):
        """A data segment for the whole buffer."""
        return bytes(Words(16, {0x00: buffer.size, 0x04: self.key if key is None else key,
                                (0x08, 63, 0): buffer.address}))
