# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Building the provider's unit tests, as a program that needs no libibverbs."""

import re
import subprocess

from lab.build import provider_flags, rdma_core_source
from lab.common import CHECKOUT
from lab.tree import find_tree

TESTS = CHECKOUT / "tests/provider"
PROVIDER = CHECKOUT / "provider"
CASES = [name for path in sorted(TESTS.glob("*_test.c"))
         for name in re.findall(r"CASE\((\w+)\)", path.read_text())]


def sources(folder):
    return [path for path in sorted(folder.glob("*.c"))
            if folder == TESTS or path.name not in ("main.c", "standalone.c")]


def compile_as_one(output, files, *options, compiler=("gcc",)):
    subprocess.run([*compiler, *options, *provider_flags(), "-Werror", "-c", "-o", output,
                    "-xc", "/dev/null",
                    *(f"-include{path}" for path in [TESTS / "shim.h", *files])], check=True)
    return output


def link(program, objects, *options, compiler=("gcc",)):
    """The fake lacks the commands that the provider only passes on."""
    helpers = [rdma_core_source() / name for name in ("util/bitmap.c", "ccan/ilog.c")]
    subprocess.run([*compiler, *options, *provider_flags(), "-w", "-o", program, *objects, *helpers,
                    "-no-pie", "-Wl,--unresolved-symbols=ignore-all"], check=True)
    return program


def build(directory, *options, cross=""):
    compiler = find_tree("cross").command([cross]) if cross else ["gcc"]
    objects = [compile_as_one(directory / f"{number}.o", sources(folder), *options,
                              compiler=compiler) for number, folder in enumerate((PROVIDER, TESTS))]
    return link(directory / "unit", objects, *options, compiler=compiler)


def passed(output):
    return sorted(re.findall(r"^ok (\w+)$", output, re.MULTILINE))
