# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""With LAB_COVERAGE set, the driver counts what it runs, and the lab saves that for each test."""

import json
import os
import time
from pathlib import Path
from typing import NamedTuple

from .common import BUILD, CHECKOUT
from .kernel import Kernel

VARIABLE = "LAB_COVERAGE"
RUNTIME = CHECKOUT / "tests/score/gcov"
RECORDS = BUILD / "coverage/records"

# The runtime is built from the source of these.
KERNELS = ("debian", "kunit", "debug")

# For make. Every kernel's build must have the same branches, and UBSAN's checks would add some.
VARIABLES = ["CONFIG_GCOV_KERNEL=y", "CONFIG_DEBUG_INFO_BTF_MODULES=",
             "UBSAN_SANITIZE=n", "MTHCA_ONE_UNIT=1",
             f"KCFLAGS=-include {RUNTIME}/as_written.h -O2 -g0 -w -fno-early-inlining "
             "--param=max-inline-insns-single=200"]
PROFILED = {CHECKOUT: "GCOV_PROFILE=y", CHECKOUT / "tests/kunit": "GCOV_PROFILE_driver.o=y"}

# Both modules are built with the whole driver in one object, so there is one file of counts.
FETCH = """
    cd /sys/kernel/debug/gcov
    for counts in ".$LAB_MODULES"/{base,tests/kunit}/*.gcda; do
        [ -e "$counts" ] || continue
        busybox mkdir /lab/node$NODE/counts
        busybox cp -P "${counts%da}"{da,no} /lab/node$NODE/counts
        echo 1 >reset
    done"""


class Record(NamedTuple):
    directory: Path  # with a .gcda file, and a link to its .gcno file
    kernel: str
    test: str  # as pytest names it, or empty
    seconds: float  # since the guest's last record, or its start


def is_on(kernel: Kernel) -> bool:
    return VARIABLE in os.environ and kernel.name in KERNELS


def is_due() -> bool:
    """What a test's set-up has run is saved along with the test."""
    return not os.environ.get("PYTEST_CURRENT_TEST", "").endswith("(setup)")


def keep(counts: Path, kernel: Kernel, seconds: float) -> None:
    """File what FETCH has left, if anything."""
    if not counts.exists():
        return
    RECORDS.mkdir(parents=True, exist_ok=True)
    kept = counts.rename(RECORDS / f"{time.time_ns()}-{os.getpid()}")
    test = os.environ.get("PYTEST_CURRENT_TEST", "").rpartition(" ")[0]
    (kept / "label.json").write_text(json.dumps([kernel.name, test, seconds]))


def records() -> list[Record]:
    """Those of the modules as they are built now"""
    return [Record(label.parent, *json.loads(label.read_text()))
            for label in sorted(RECORDS.glob("*/label.json"))
            if next(label.parent.glob("*.gcno")).stat().st_mtime < label.stat().st_mtime]
