# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Run the linters, or those named, on the whole checkout."""

import argparse
import hashlib
import itertools
import os
import re
import subprocess
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from . import gcov
from .build import (build_provider, driver_files, driver_sources, kernel_workspace, provider_flags,
                    rdma_core_source, run_kbuild, source_files)
from .common import BUILD, CHECKOUT, Command, LabError, run_main, say
from .kernel import find_kernel, kernel_source

SPDX = "SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause"
STRICT_KBUILD = ["W=1", "KCFLAGS=-Werror", "KDOC_WERROR=1",
                 "C=1", "CF=-Wsparse-error -Wcontext -Wbitwise -D__CHECK_ENDIAN__"]
TOP_FILES = {"mthca_main", "mthca_cq", "mthca_qp", "mthca_eq", "mthca_cmd", "mthca_mr"}
# libibverbs wants positive errors, and the kernel's own words must be defined somewhere.
NOT_FOR_THE_PROVIDER = re.compile(
    r"^(tests/)?provider/\S+ WARNING:(USE_NEGATIVE_ERRNO|PREFER_DEFINED_ATTRIBUTE_MACRO):.*\n"
    r"|^provider/kernel_words.h\S+ WARNING:VOLATILE:.*\n", re.MULTILINE)
EXPORTED = re.compile(r"^(?!static)\w[\w *]*[ *](mthca_\w+)\([^;{]*\)\n\{", re.MULTILINE)


def _files(*suffixes: str) -> list[Path]:
    return [path.relative_to(CHECKOUT) for path in source_files()
            if not path.is_symlink() and (not suffixes or path.suffix in suffixes)]


def _start_of(path: Path) -> str:
    with (CHECKOUT / path).open(errors="replace") as file:
        return file.readline() + file.readline()


def _findings(command: Command) -> str:
    result = subprocess.run(command, cwd=CHECKOUT, text=True, stdout=subprocess.PIPE,
                            stderr=subprocess.STDOUT)
    return (result.stdout or f"status {result.returncode}\n") if result.returncode else ""


def _strict_build(directory: Path) -> str:
    """Build with W=1 and sparse. A file that warns fails, and so is built again."""
    # Debian's kernel lacks KUnit, so that module's symbols cannot resolve.
    unresolved = directory == CHECKOUT / "tests/kunit"
    variables = STRICT_KBUILD + (["KBUILD_MODPOST_WARN=1"] if unresolved else [])
    try:
        log = run_kbuild(find_kernel("debian"), directory, _strict_workspace(), "--keep-going",
                         *variables).read_text()
    except LabError as error:
        return f"{error}\n"
    warnings = r"^.*warning:.*\n" if unresolved else r"(?i)^.*warning:.*\n"
    return "".join(re.findall(warnings, log, re.MULTILINE))


def _strict_workspace(kernel: str = "debian") -> Path:
    return kernel_workspace(find_kernel(kernel)).with_suffix(".strict")


def kbuild() -> str:
    """The runtime for coverage is left out: nearly all of it is the kernel's own source."""
    findings = "".join(_strict_build(CHECKOUT / path.parent) for path in _files()
                       if path.name == "Kbuild" and CHECKOUT / path.parent != gcov.RUNTIME)
    return findings.replace(f"{_strict_workspace()}/", "")


def _symbols(name: str, which: str) -> list[str]:
    return subprocess.check_output(["nm", "--extern-only", "--just-symbols", which,
                                    _strict_workspace() / f"{name}.o"], text=True).split()


def upward_calls(order: list[str], defined: dict[str, list[str]],
                 used: dict[str, list[str]]) -> str:
    """An order in which each file uses only later ones leaves no room for a circle either."""
    return "".join(f"{user}.c uses {symbol} of {owner}.c, which is above it in Kbuild.files\n"
                   for place, user in enumerate(order) for owner in order[:place]
                   for symbol in sorted(set(used[user]) & set(defined[owner])))


def layers() -> str:
    order = driver_files()
    top = {path.stem for path in CHECKOUT.glob("*.c") if not path.name.endswith(".mod.c")}
    findings = "".join(f"{name}.c: the top level is for {', '.join(sorted(TOP_FILES))}\n"
                       for name in sorted(top ^ TOP_FILES))
    return findings + (_strict_build(CHECKOUT) or upward_calls(
        order, {name: _symbols(name, "--defined-only") for name in order},
        {name: _symbols(name, "--undefined-only") for name in order}))


def undocumented(source: str) -> list[str]:
    """The functions of a C file that other files can call, and that have no kernel-doc."""
    return [name for name in EXPORTED.findall(source) if f"/**\n * {name}() - " not in source]


def kerneldoc() -> str:
    sources = {name: (CHECKOUT / f"{name}.c").read_text() for name in driver_files()}
    findings = [f"{name}.c: {function}() has no kernel-doc\n"
                for name, source in sources.items() for function in undocumented(source)]
    taught = {Path(name).parent for name, source in sources.items() if " * DOC: " in source}
    findings += [f"{folder}/ has no DOC block\n"
                 for folder in sorted({Path(name).parent for name in sources} - taught)]
    return "".join(findings) + _findings([kernel_source() / "scripts/kernel-doc", "-none", "-Wall",
                                          "-Werror", *driver_sources()])


def _builds_cleanly(name: str) -> str:
    """As one unit, for speed. The usual build is made when `make check-all` boots the kernel."""
    kernel = find_kernel(name)
    try:
        log = run_kbuild(kernel, CHECKOUT, _strict_workspace(name), "W=1", "KCFLAGS=-Werror",
                         "MTHCA_ONE_UNIT=1", "CONFIG_DEBUG_INFO_BTF_MODULES=")
    except LabError as error:
        return f"{error}\n"
    warnings = re.findall(r"(?im)^.*warning:.*\n", log.read_text())
    return "".join(line for line in warnings if "the compiler differs" not in line)


def oldest() -> str:
    return _builds_cleanly("oldest")


def newest() -> str:
    return _builds_cleanly("newest")


def clang() -> str:
    return _builds_cleanly("clang")


def provider() -> str:
    """Build it with warnings as errors, and have sparse check its byte orders."""
    try:
        build_provider()
    except LabError as error:
        return f"{error}\n"
    return _findings(["sparse", "-Wsparse-error", "-Wbitwise", "-Wno-non-pointer-null",
                      "-Wno-transparent-union", f"-I{rdma_core_source()}/buildlib/sparse-include",
                      *(flag for flag in provider_flags() if not flag.startswith(("-W", "-f"))),
                      "-idirafter", CHECKOUT / "provider", *sorted(CHECKOUT.glob("provider/*.c"))])


def checkpatch() -> str:
    """checkpatch is slow, so a file that passed is remembered by its hash."""
    command: Command = [kernel_source() / "scripts/checkpatch.pl", "--no-tree", "--terse",
                        "--no-summary", "--show-types", "--file"]
    settings = repr(command).encode() + (CHECKOUT / ".checkpatch.conf").read_bytes()
    passed = BUILD / "checkpatch"
    passed.mkdir(parents=True, exist_ok=True)

    def stamp(path: Path) -> Path:
        digest = hashlib.sha256(settings + bytes(path) + (CHECKOUT / path).read_bytes())
        return passed / digest.hexdigest()

    stamps = {path: stamp(path) for path in _files(".c", ".h")}
    changed = [path for path in stamps if not stamps[path].exists()]

    def check(paths: tuple[Path, ...]) -> str:
        findings = NOT_FOR_THE_PROVIDER.sub("", _findings([*command, *paths]))
        if not findings:
            for path in paths:
                stamps[path].touch()
        return findings

    # Starting checkpatch costs as much as checking a file.
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        return "".join(pool.map(check, itertools.batched(changed, 10)))


def shellcheck() -> str:
    scripts = [path for path in _files() + [Path(".ci/run")]
               if path.suffix == ".sh" or re.match(r"#!.*sh\n", _start_of(path))]
    return _findings(["shellcheck", "--external-sources", "--format=gcc", *scripts])


def flake8() -> str:
    return _findings(["flake8", "--max-line-length=100", *_files(".py")])


def mypy() -> str:
    """Tests, and the helpers that lie among them, need no annotations."""
    paths = _files(".py")
    among_tests = {path.parent for path in paths if re.match(r"test_|conftest", path.name)}
    sources = [path for path in paths
               if path.parent not in among_tests and "tests" not in path.parts[1:]]
    return _findings(["mypy", "--strict", f"--cache-dir={BUILD}/mypy",
                      "--disable-error-code=import-untyped", *sources])


def spdx() -> str:
    code = _files(".c", ".h", ".py", ".sh", ".mk", ".toml", ".config", "")
    return "".join(f"{path}: does not start with {SPDX}\n" for path in code
                   if not re.match(r"LICEN[CS]E|COPYING", path.parts[0])
                   and SPDX not in _start_of(path).replace("(", "").replace(")", ""))


LINTERS: dict[str, Callable[[], str]] = {
    linter.__name__: linter
    for linter in (kbuild, layers, kerneldoc, oldest, newest, clang, provider, checkpatch,
                   shellcheck, flake8, mypy, spdx)}


def main() -> int:
    parser = argparse.ArgumentParser(prog="make lint", description=__doc__)
    parser.add_argument("names", nargs="*", choices=LINTERS)
    failed = []
    for name in parser.parse_args().names or LINTERS:
        say(name)
        if findings := LINTERS[name]():
            print(findings, end="", flush=True)
            failed.append(name)
    if failed:
        raise LabError(f"findings from {', '.join(failed)}")
    return 0


if __name__ == "__main__":
    run_main(main)
