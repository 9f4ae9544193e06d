# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""The provider on a fake kernel and chip, and that each of its barriers is missed if it goes."""

import re
import shutil
import subprocess

import pytest

from lab.build import build_provider

from . import unit

pytestmark = pytest.mark.xdist_group("provider")

WEAKER = {r"mthca_\w+_barrier\(\);": ";",
          r"mthca_load_acquire\(": "READ_ONCE(*", r"mthca_store_release\(": "WRITE_ONCE(*"}
BARRIERS = [pytest.param(path.name, match.span(), weaker,
                         id=f"{path.name}:{match.string.count(chr(10), 0, match.start()) + 1}")
            for path in sorted(unit.PROVIDER.glob("*.[ch]")) if path.name != "barrier.h"
            for pattern, weaker in WEAKER.items()
            for match in re.finditer(pattern, path.read_text())]


def test_cases_pass_under_the_sanitizers(tmp_path, record_property):
    program = unit.build(tmp_path, "-O1", "-g", "-fsanitize=address,undefined",
                         "-fno-sanitize-recover")
    result = subprocess.run(program, text=True, capture_output=True)
    assert (result.returncode, unit.passed(result.stdout)) == (0, sorted(unit.CASES)), result.stderr
    record_property("cases", {"passed": len(unit.CASES)})


@pytest.fixture(scope="module")
def compiled_cases(tmp_path_factory):
    return unit.compile_as_one(tmp_path_factory.mktemp("cases") / "cases.o",
                               unit.sources(unit.TESTS))


@pytest.mark.parametrize("name, span, weaker", BARRIERS)
def test_a_case_fails_without_the_barrier(tmp_path, compiled_cases, name, span, weaker):
    copy = shutil.copytree(unit.PROVIDER, tmp_path / "provider")
    text = (copy / name).read_text()
    (copy / name).write_text(text[:span[0]] + weaker + text[span[1]:])
    faulty = unit.compile_as_one(tmp_path / "faulty.o", unit.sources(copy), f"-iquote{copy}")

    result = subprocess.run(unit.link(tmp_path / "unit", [faulty, compiled_cases]), text=True,
                            capture_output=True)

    failed = re.search(r"unit: (\w+):\d+: ", result.stderr)
    assert failed and f"CASE({failed[1]})" in (unit.TESTS / "order_test.c").read_text()


def test_there_is_no_fence_on_x86():
    code = subprocess.check_output(["objdump", "--disassemble", build_provider()], text=True)
    assert "bswap" in code and not re.search(r"\b[lsm]fence\b|lock or", code)
