# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Incremental builds of the checkout's code, all under build/."""

import functools
import os
import shlex
import subprocess
from pathlib import Path

from . import gcov
from .cache import cached, locked
from .common import BUILD, CHECKOUT, LAB, Command, LabError, run_step
from .kernel import JOBS, Kernel, kernel_source
from .tree import find_tree

PROGRAMS = BUILD / "programs"

# The compiler for each guest's root that is not the host's, and where its libraries are
CROSS = {"i386": ("i686-linux-gnu-gcc", "i386-linux-gnu"),
         "arm64": ("aarch64-linux-gnu-gcc", "aarch64-linux-gnu")}

NOT_SOURCE = ("build", "Documentation", "__pycache__")
KBUILD_PRODUCTS = (".o", ".ko", ".mod", ".mod.c", "Module.symvers", "modules.order")


def _make(what: str, command: Command, directory: Path) -> Path:
    log = directory / "make.log"
    with locked(directory / "make.lock", what):
        run_step(f"building {what}", command, log, env={"MAKEFLAGS": ""})
    return log


@functools.cache
def build_model(sanitize: bool = False) -> Path:
    output = BUILD / ("model-sanitized" if sanitize else "model")
    command: Command = ["make", JOBS, "-C", CHECKOUT / "tests/model", f"O={output}",
                        *(["SANITIZE=1"] if sanitize else [])]
    _make("the model", command, output)
    return output / "mthca-model"


@functools.cache
def build_program(source: Path) -> Path:
    """Link the C files of a directory into a program of its name, on the guests' PATH."""
    if not any(source.glob("*.c")):
        raise LabError(f"{source} has neither a Kbuild file nor C files")
    objects = BUILD / "objects" / source.relative_to(CHECKOUT)
    program = PROGRAMS / source.name
    _make(source.name, ["make", JOBS, "-C", objects, "-f", LAB / "program.mk",
                        f"SOURCE={source}", f"PROGRAM={program}"], objects)
    return program


def rdma_core_source() -> Path:
    """That of the guests' libibverbs"""
    def fetch(directory: Path, log: Path) -> None:
        run_step("fetching rdma-core", [CHECKOUT / "provider/fetch-rdma-core", directory], log)

    return cached("rdma-core", find_tree().path().name, fetch)


def provider_make(output: Path, *arguments: str) -> Command:
    return ["make", JOBS, "--no-print-directory", "-C", CHECKOUT / "provider", f"O={output}",
            f"RDMA_CORE={rdma_core_source()}", *arguments]


@functools.cache
def provider_flags() -> list[str]:
    """What the compiler needs for the provider's sources, on any machine"""
    output = BUILD / "lab-provider/headers"
    _make("the provider's headers", provider_make(output, "headers"), output)
    return shlex.split(subprocess.check_output(provider_make(output, "flags"), text=True,
                                               env={**os.environ, "MAKEFLAGS": ""}))


@functools.cache
def build_provider(root: str = "base") -> Path:
    """Build the provider for the guests that have this root, and return the library."""
    output = BUILD / "lab-provider" / root
    command = provider_make(output, "CFLAGS=-O2 -g -Werror")
    if root in CROSS:
        # The cross compilers' tree has no Python, which the headers take.
        _make("the provider's headers", provider_make(output, "headers"), output)
        compiler, libraries = CROSS[root]
        directory = find_tree(root).path() / "usr/lib" / libraries
        command = find_tree("cross").command(
            [*command, f"CC={compiler}", f"LDFLAGS=-L{directory} -Wl,-rpath-link={directory}"])
    _make("the provider", command, output)
    (library,) = output.glob("*.so")
    return library


def source_directory(directory: str | Path) -> Path:
    source = (CHECKOUT / directory).resolve()
    if not source.is_dir() or not source.is_relative_to(CHECKOUT):
        raise LabError(f"cannot build {directory}: not a directory of the checkout")
    return source


def kernel_workspace(kernel: Kernel) -> Path:
    """The mirror of the checkout in which modules for `kernel` are built."""
    kind = ".gcov" if gcov.is_on(kernel) else ""
    return BUILD / "modules" / f"{kernel.name}-{kernel.home.name[-12:]}{kind}"


def run_kbuild(kernel: Kernel, source: Path, workspace: Path, *variables: str) -> Path:
    """Build the modules of `source` in `workspace`, and return the log."""
    if special := set(str(workspace)) & set(" \t:%#$'\"\\"):
        raise LabError(f"the kernel's build system cannot work in {workspace}, "
                       f"because of {''.join(special)!r}; move the checkout")
    with locked(workspace / "mirror.lock", "a mirror of the checkout"):
        _mirror(workspace)
    directory = workspace / source.relative_to(CHECKOUT)
    what = "the driver" if source == CHECKOUT else source.name
    return _make(f"{what} for the kernel '{kernel.name}'",
                 kernel.make_command(kernel.kdir, f"M={directory}", *variables, "modules"),
                 directory)


def _gcov_variables(kernel: Kernel, source: Path) -> list[str]:
    if gcov.is_on(kernel) and source == gcov.RUNTIME:
        return [f"KERNEL_SOURCE={kernel_source()}"]
    if gcov.is_on(kernel) and source in gcov.PROFILED:
        runtime = build_module(kernel, gcov.RUNTIME)
        return [*gcov.VARIABLES, gcov.PROFILED[source],
                f"KBUILD_EXTRA_SYMBOLS={runtime.parent}/Module.symvers"]
    return []


@functools.cache
def build_module(kernel: Kernel, source: Path = CHECKOUT) -> Path:
    """Build a directory's Kbuild file, by default the driver's, and return its first module."""
    if not (source / "Kbuild").exists():
        raise LabError(f"{source} has no Kbuild file")
    workspace = kernel_workspace(kernel)
    run_kbuild(kernel, source, workspace, *_gcov_variables(kernel, source))
    directory = workspace / source.relative_to(CHECKOUT)
    first = (directory / "modules.order").read_text().split()[0]
    return (directory / first).with_suffix(".ko")


def _mirror(workspace: Path) -> None:
    """Link each source file into `workspace`: Kbuild before Linux 6.13 writes beside its input."""
    for link in workspace.rglob("*"):
        if link.is_symlink() and not link.exists():
            link.unlink()
    for source in source_files():
        link = workspace / source.relative_to(CHECKOUT)
        if not link.is_symlink():
            link.parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(source)


@functools.cache
def driver_files() -> list[str]:
    """The driver's sources without their suffix, from the top layer down."""
    return subprocess.check_output([CHECKOUT / "tools/list-sources"], text=True).split()


def driver_sources() -> list[Path]:
    """The driver's sources and headers, relative to the checkout."""
    folders = {(CHECKOUT / name).parent for name in driver_files()}
    headers = [*CHECKOUT.glob("include/**/*.h"), *(h for f in folders for h in f.glob("*.h"))]
    return sorted([*(Path(f"{name}.c") for name in driver_files()),
                   *(header.relative_to(CHECKOUT) for header in headers)])


def source_files() -> list[Path]:
    """The checkout's files, without documents, hidden files and what builds left there."""
    found = []
    for parent, directories, files in os.walk(CHECKOUT):
        directories[:] = [name for name in directories
                          if name not in NOT_SOURCE and not name.startswith(".")]
        found += [Path(parent, name) for name in files
                  if not name.startswith(".") and not name.endswith(KBUILD_PRODUCTS)]
    return sorted(found)
