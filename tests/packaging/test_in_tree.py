# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""The checkout stands in for the kernel's own directory, as CONTRIBUTING.md says."""

import re
import subprocess

import pytest

from lab.common import CHECKOUT
from lab.kernel import kernel_source

pytestmark = pytest.mark.full

PLACE = "drivers/infiniband/hw/mthca"
CASE = re.compile(r"^\t(?:KUNIT_CASE|ON_[A-Z]+)\w*\((\w+)[,)]", re.MULTILINE)
# This configuration gives it without the driver too.
FOREIGN_WARNING = re.compile(r"vmlinux\.o: warning: objtool: \.text\+0x[0-9a-f]{2}: unreachable")


def test_the_kernels_own_tool_runs_every_case(origin, tmp_path):
    subprocess.run(["git", "clone", "--quiet", origin, tmp_path / "clone"], check=True)

    # A private mount, because other tests build from the same source.
    script = f"""
        mount --bind "$0/clone" {PLACE}
        MAKEFLAGS= tools/testing/kunit/kunit.py run --arch=x86_64 --kunitconfig={PLACE} \\
            --build_dir="$0/objects" --timeout=3600"""
    run = subprocess.run(["unshare", "--mount", "sh", "-ec", script, tmp_path], cwd=kernel_source(),
                         text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)

    assert run.returncode == 0, run.stdout
    assert "warning:" not in FOREIGN_WARNING.sub("", run.stdout)
    cases = {name for source in CHECKOUT.glob("tests/kunit/*_test.c")
             for name in CASE.findall(source.read_text())}
    assert cases and cases <= set(re.findall(r"\[PASSED\] (\w+)", run.stdout))
