# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""The machine code of the data paths holds nothing that stalls a CPU, beyond their spinlock."""

import re
import subprocess

import pytest

from lab.build import build_module, driver_sources
from lab.common import CHECKOUT
from lab.kernel import find_kernel

PATHS = [f"mthca_{family}_{path}" for family in ("tavor", "memfree")
         for path in ("post_send", "post_recv", "post_srq", "poll_cq", "arm_cq", "msix")]
# Calls of static functions in another section do not show their names.
PATHS += ["mthca_set_other_segs", "mthca_set_inline_seg"]

# These serve failures, resizing, asynchronous events and a change of a key that has had to wait.
RARE = {"mthca_poll_error", "mthca_report_stray_cqe", "mthca_poll_after_reset",
        "mthca_arm_under_lock", "mthca_report_missed", "mthca_sw_flush_wake",
        "mthca_async_event", "mthca_fastreg_sq_wake"}

STALLS = {
    "fence": r"\t([lms]fence|lock |xchg .*\()",
    "division": r"\ti?div",
    "register read": r"R_X86_64_\w+\s+(ioread|memcpy_fromio|pci_read)",
}


@pytest.fixture(scope="module")
def functions():
    """Each function's disassembly, with the parts that the compiler has split off."""
    listing = subprocess.check_output(
        ["objdump", "-dr", "--no-show-raw-insn", build_module(find_kernel("debian"))], text=True)
    # Where the linker will fill in the target, objdump names whatever follows the call.
    listing = re.sub(r" <[^>]*>(?=\n\s+\w+: R_X86_64)", "", listing)
    code = {}
    for name, body in re.findall(r"^\w+ <(\w+)[\w.]*>:\n((?:.+\n)+)", listing, re.MULTILINE):
        code[name] = code.get(name, "") + body
    return code


def stalls(functions, entry):
    """Those of `entry`, and of all that it calls in the module."""
    reached, waiting = set(), {entry}
    while waiting:
        name = waiting.pop()
        reached.add(name)
        callees = re.findall(r"(?:<|R_X86_64_PLT32\s+)(mthca_\w+)[\w.]*(?:>|-0x4)", functions[name])
        waiting |= set(callees) - reached - RARE
    return {(name, stall) for name in reached for stall, pattern in STALLS.items()
            if re.search(pattern, functions[name])}


@pytest.mark.parametrize("path", PATHS)
def test_no_fence_division_or_register_read(functions, path):
    assert not stalls(functions, path)


def test_each_kind_of_stall_is_found_where_there_is_one(functions):
    assert ("mthca_tavor_intx", "register read") in stalls(functions, "mthca_tavor_intx")
    assert {"fence", "division"} <= {stall for _, stall in stalls(functions, "mthca_sw_flush_poll")}


def test_no_register_read_looks_like_a_load_from_memory():
    assert driver_sources()
    assert not [path for path in driver_sources()
                if re.search(r"\b(__raw_)?read[bwlq](_relaxed)?\(", (CHECKOUT / path).read_text())]
