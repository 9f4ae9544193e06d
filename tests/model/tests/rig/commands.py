# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Firmware commands (chapter 02)."""

from .process import wait
from .vfio import BAR0
from .words import WORD, Words, log2, pack

HCR = 0x80680
GO, EVENT = 1 << 23, 1 << 22

OPCODES = {
    "SYS_EN": 0x01, "SYS_DIS": 0x02, "QUERY_DEV_LIM": 0x03, "QUERY_FW": 0x04, "QUERY_DDR": 0x05,
    "QUERY_ADAPTER": 0x06, "INIT_HCA": 0x07, "CLOSE_HCA": 0x08, "INIT_IB": 0x09, "CLOSE_IB": 0x0A,
    "QUERY_HCA": 0x0B, "SET_IB": 0x0C, "SW2HW_MPT": 0x0D, "QUERY_MPT": 0x0E, "HW2SW_MPT": 0x0F,
    "READ_MTT": 0x10, "WRITE_MTT": 0x11, "MAP_EQ": 0x12, "SW2HW_EQ": 0x13, "HW2SW_EQ": 0x14,
    "QUERY_EQ": 0x15, "SW2HW_CQ": 0x16, "HW2SW_CQ": 0x17, "QUERY_CQ": 0x18, "RST2INIT_QP": 0x19,
    "INIT2RTR_QP": 0x1A, "RTR2RTS_QP": 0x1B, "RTS2RTS_QP": 0x1C, "SQERR2RTS_QP": 0x1D,
    "2ERR_QP": 0x1E, "RTS2SQD_QP": 0x1F, "SQD2RTS_QP": 0x20, "2RST_QP": 0x21, "QUERY_QP": 0x22,
    "CONF_SPECIAL_QP": 0x23, "MAD_IFC": 0x24, "READ_MGM": 0x25, "WRITE_MGM": 0x26,
    "MGID_HASH": 0x27, "RESIZE_CQ": 0x2C, "INIT2INIT_QP": 0x2D, "SYNC_TPT": 0x2F,
    "DIAG_RPRT": 0x30, "NOP": 0x31, "MOD_STAT_CFG": 0x34, "SW2HW_SRQ": 0x35, "HW2SW_SRQ": 0x36,
    "QUERY_SRQ": 0x37, "SQD2SQD_QP": 0x38, "ARM_SRQ": 0x40, "RUN_FW": 0xFF6, "DISABLE_LAM": 0xFF7,
    "ENABLE_LAM": 0xFF8, "UNMAP_ICM": 0xFF9, "MAP_ICM": 0xFFA, "UNMAP_ICM_AUX": 0xFFB,
    "MAP_ICM_AUX": 0xFFC, "SET_ICM_SIZE": 0xFFD, "UNMAP_FA": 0xFFE, "MAP_FA": 0xFFF,
}


class CommandFailed(Exception):
    def __init__(self, name, status):
        super().__init__(f"{name} failed with status {status:#04x}")
        self.status = status


def hcr_words(name, modifier=0, source=0, output=0, op=0, token=None):
    """The seven words of a command; one with a token completes by event."""
    mode = GO if token is None else GO | EVENT
    return [source >> 32, source & WORD, modifier, output >> 32, output & WORD,
            (token or 0) << 16, mode | op << 12 | OPCODES.get(name, name)]


def page_list(buffer, icm=0):
    return Words(16, {(0x00, 63, 0): icm, (0x08, 63, 0): buffer.address | log2(buffer.size) - 12})


class Firmware:
    def __init__(self, pci, memory):
        self.pci = pci
        self.inbox = memory.allocate()
        self.outbox = memory.allocate()

    def write(self, words):
        self.pci.write_each(BAR0, {HCR + 4 * index: pack(word) for index, word in enumerate(words)})

    def busy(self):
        return self.pci.register(HCR + 0x18) & GO

    def post(self, name, modifier=0, source=0, **others):
        """The source is an immediate value, or the contents of the input mailbox."""
        if not isinstance(source, int):
            self.inbox.write(0, bytes(source).ljust(self.inbox.size, b"\0"))
            source = self.inbox.address
        self.write(hcr_words(name, modifier, source, **others))

    def status(self):
        def finished():
            word = self.pci.register(HCR + 0x18)
            return [] if word & GO else [word >> 24]
        return wait(finished, "go to clear")[0]

    def run(self, name, *arguments, **others):
        self.post(name, *arguments, **others)
        if status := self.status():
            raise CommandFailed(name, status)

    def query(self, name, *arguments, **others):
        """Runs a command and returns a copy of its output mailbox."""
        self.outbox.write(0, b"\xA5" * self.outbox.size)
        self.run(name, *arguments, output=self.outbox.address, **others)
        return Words.of(bytes(self.outbox))

    def value(self, name, *arguments):
        """Runs a command and returns its immediate result."""
        self.run(name, *arguments)
        return int.from_bytes(self.pci.read(BAR0, HCR + 0x0C, 4)
                              + self.pci.read(BAR0, HCR + 0x10, 4))

    def submit(self, name, *arguments, token, **others):
        """Posts a command that completes by event, and waits until firmware has taken it."""
        self.post(name, *arguments, token=token, **others)
        wait(lambda: not self.busy(), "go to clear")
