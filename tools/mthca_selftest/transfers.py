# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Checks of moving data. Each may return a remark for the report."""

import json
import mmap
import os
import random
import sys
from pathlib import Path

from .card import MODULE, Card, read
from .outcome import Skipped, require
from .verbs import DEPTH, GRH_SIZE, INLINE, Loop, Opcode, Region, Rig, Service, Status

HUGE_PAGE = Path("/sys/kernel/mm/transparent_hugepage/hpage_pmd_size")


def fill(region: Region) -> bytes:
    region.bytes[:] = data = random.randbytes(len(region.bytes))
    return data


def _exchange(card: Card, service: Service, longest: int) -> None:
    """Go round the rings twice, with gathered, inline and immediate data."""
    rig = Rig(card)
    loop, data = Loop(rig, service), fill(rig.source)
    start = GRH_SIZE if service == Service.UD else 0
    for number in range(2 * DEPTH + 1):
        inline, immediate = number % 3 == 1, number % 2
        length = 2 + number if inline else longest - number
        request = loop.request(Opcode.SEND_IMM if immediate else Opcode.SEND,
                               rig.source.entry(1, number),
                               rig.source.entry(length - 1, number + 1),
                               number=number, flags=INLINE if inline else 0)
        request.imm_data = 0x01020300 + number
        loop.receive(number)
        loop.finish("a send", request)
        completion = loop.receives.expect("a receive", number)
        require(completion.byte_len == start + length,
                f"{length} bytes were sent, and {completion.byte_len - start} arrived")
        require(rig.target.bytes[start:start + length] == data[number:number + length],
                f"a message of {length} bytes arrived changed")
        require(not immediate or completion.imm_data == request.imm_data,
                "immediate data arrived changed")


def rc_sends(card: Card) -> None:
    _exchange(card, Service.RC, 10000)


def uc_sends(card: Card) -> None:
    _exchange(card, Service.UC, 10000)


def ud_sends(card: Card) -> None:
    _exchange(card, Service.UD, 256)


def _copy_out_and_in(rig: Rig, loop: Loop, region: Region, what: str) -> None:
    """The card reads the region first: if it finds the wrong pages, it must not write to them."""
    size = len(rig.target.bytes)
    data = fill(region)
    offsets = (0, len(data) // 2 - size // 2 + 1, len(data) - size)
    for offset in offsets:
        loop.rdma(Opcode.READ, rig.target.entry(size), region, offset)
        require(rig.target.bytes == data[offset:offset + size], f"reading {what} gave wrong data")
    for offset in offsets:
        data = fill(rig.source)
        loop.rdma(Opcode.WRITE, rig.source.entry(size), region, offset)
        require(region.bytes[offset:offset + size] == data, f"writing {what} left wrong data")


def reads_and_writes(card: Card) -> None:
    """Translation runs that are no power of two, side by side"""
    rig = Rig(card)
    loop = Loop(rig)
    for pages, region in [(pages, Region(rig.pd, pages * mmap.PAGESIZE)) for pages in (17, 35, 53)]:
        _copy_out_and_in(rig, loop, region, f"a region of {pages} pages")


def large_pages(card: Card) -> str:
    if read(MODULE / "parameters/large_pages") == "N":
        raise Skipped("large_pages=0")
    if not HUGE_PAGE.exists():
        raise Skipped("the kernel has no transparent huge pages")
    rig, huge = Rig(card), int(read(HUGE_PAGE))
    region = Region(rig.pd, 2 * huge, alignment=huge)
    shown = card.run("rdma", "-j", "-dd", "resource", "show", "mr", "dev", card.device.name)
    size = max(mr["drv_page_size"] for mr in json.loads(shown) if mr.get("pid") == os.getpid())
    if size < huge:
        raise Skipped("the kernel gave no contiguous huge pages")
    _copy_out_and_in(rig, Loop(rig), region, "large pages (try large_pages=0)")
    return f"pages of {size >> 10} KiB"


def atomics(card: Card) -> None:
    """On several QPs, since each has its own place in the table of incoming reads."""
    rig = Rig(card)
    for loop in [Loop(rig) for _ in range(3)]:
        rig.target.bytes[:8] = (5).to_bytes(8, sys.byteorder)
        for opcode, operands, found in ((Opcode.FETCH_ADD, (2, 0), 5),
                                        (Opcode.COMPARE_SWAP, (6, 1), 7),
                                        (Opcode.COMPARE_SWAP, (7, 1 << 40), 7),
                                        (Opcode.FETCH_ADD, (0, 0), 1 << 40)):
            request = loop.request(opcode, rig.source.entry(8))
            request.set_wr_atomic(rig.target.rkey, rig.target.address, *operands)
            loop.finish("an atomic", request)
            value = int.from_bytes(rig.source.bytes[:8], sys.byteorder)
            require(value == found, f"{opcode.name} found {value}, not {found}")


def stale_keys(card: Card) -> None:
    """The chip must forget a key that it has cached, even if its entry is used again."""
    rig = Rig(card)
    loop, old = Loop(rig, paired=True), Region(rig.pd, mmap.PAGESIZE)
    loop.rdma(Opcode.READ, rig.target.entry(8), old)
    old.mr.close()
    new = Region(rig.pd, mmap.PAGESIZE)
    require(new.rkey != old.rkey, "a key was given out twice in a row")
    loop.rdma(Opcode.READ, rig.target.entry(8), old, status=Status.REM_ACCESS_ERR)


def error_completions(card: Card) -> None:
    rig = Rig(card)
    beyond = rig.source.entry(8, len(rig.source.bytes))
    for what, entry, status in (("a send from beyond its region", beyond, Status.LOC_PROT_ERR),
                                ("a send that finds no receive", rig.source.entry(8),
                                 Status.RNR_RETRY_EXC_ERR)):
        loop = Loop(rig)
        loop.finish(what, loop.request(Opcode.SEND, entry), status)
