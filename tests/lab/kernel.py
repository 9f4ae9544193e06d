# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""The guests' kernels: Debian's own, and those built from Debian's source package."""

import functools
import os
import tomllib
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

from . import cache
from .common import LAB, Command, LabError, run_step, say
from .tree import find_tree

JOBS = f"-j{len(os.sched_getaffinity(0))}"

# This driver is original work, so the lab never unpacks its predecessor or that one's kin.
UNWANTED_SOURCES = ["drivers/infiniband/hw/mthca", "drivers/infiniband/hw/mlx4",
                    "drivers/net/ethernet/mellanox/mlx4", "include/linux/mlx4"]


def kernel_source(package: str = "linux-source-6.12") -> Path:
    """The unpacked contents of one of Debian's linux-source packages."""
    def fetch(directory: Path, log: Path) -> None:
        say(f"fetching {package} (once; about a minute)")
        excludes = [f"--exclude=*/{path}/*.[ch]" for path in UNWANTED_SOURCES]
        run_step(f"fetching {package}",
                 find_tree("compiler").command([LAB / "fetch-source.sh", package, directory,
                                                *excludes]), log)

    return cache.cached(package, UNWANTED_SOURCES, fetch)


@dataclass(frozen=True, eq=False)
class Kernel:
    name: str
    machine: str
    tree: str = "base"
    root: str = "base"
    arguments: list[str] = field(default_factory=list)
    memory: int = 1024
    source: str = ""
    config: list[str] = field(default_factory=list)
    image: str = ""
    make: list[str] = field(default_factory=list)
    checkers: list[str] = field(default_factory=list)
    sanitize: list[str] = field(default_factory=list)

    @functools.cached_property
    def home(self) -> Path:
        """The directory that holds boot/vmlinuz-RELEASE and lib/modules/RELEASE."""
        if not self.source:
            return find_tree(self.tree).path()
        recipe = (kernel_source(self.source).name, sorted(self._options()), self.image,
                  self.make + self._sanitizer_scope())
        return cache.cached(f"kernel-{self.name}", recipe, self._build)

    @functools.cached_property
    def modules(self) -> Path:
        (directory,) = (self.home / "lib/modules").iterdir()
        return directory

    @property
    def release(self) -> str:
        return self.modules.name

    @property
    def boot_image(self) -> Path:
        return self.home / f"boot/vmlinuz-{self.release}"

    @property
    def kdir(self) -> Path:
        """Where `make_command` finds the headers and build system for modules."""
        return self.home / "build" if self.source else Path(f"/lib/modules/{self.release}/build")

    def prepare(self) -> Path:
        """Make all that booting this kernel needs; trees can be made only from outside."""
        with ThreadPoolExecutor() as pool:
            root = pool.submit(find_tree(self.root).path)
            find_tree(self.tree).path()
            home = self.home
            root.result()
        return home

    def make_command(self, directory: Path, *arguments: str) -> Command:
        return find_tree(self.tree).command(["make", JOBS, "-C", directory, *self.make, *arguments])

    def _options(self) -> list[str]:
        return [line for name in self.config
                for line in (LAB / f"kconfig/{name}.config").read_text().splitlines()
                if line.startswith("CONFIG_")]

    def _sanitizer_scope(self) -> list[str]:
        """Make variables, which Kbuild expands anew for each object."""
        chosen = f"$(if $(filter {' '.join(self.sanitize)},$(obj)/$(target-stem)),y,n)"
        return [f"{tool}_SANITIZE={chosen}" for tool in self.checkers]

    def _build(self, home: Path, log: Path) -> None:
        say(f"building the kernel '{self.name}' (once; 3 to 20 minutes on two cores)")
        objects = home / "build"

        def make(*arguments: str) -> None:
            command = self.make_command(kernel_source(self.source), f"O={objects}",
                                        *self._sanitizer_scope(), *arguments)
            run_step(f"building the kernel '{self.name}'", command, log, env={"MAKEFLAGS": ""})

        wanted = home / "wanted.config"
        wanted.write_text("\n".join(self._options()) + "\n")
        make(f"KCONFIG_ALLCONFIG={wanted}", "allnoconfig")
        lost = set(self._options()) - set((objects / ".config").read_text().splitlines())
        if lost:
            raise LabError(f"the kernel '{self.name}' would lack: {' '.join(sorted(lost))}")

        make(Path(self.image).name, "modules")
        make(f"INSTALL_MOD_PATH={home}", "modules_install")
        release = (objects / "include/config/kernel.release").read_text().strip()
        (home / "boot").mkdir()
        (objects / self.image).rename(home / f"boot/vmlinuz-{release}")
        for leftover in objects.rglob("*.o"):
            if leftover.name != "crtsavres.o":  # PowerPC modules link with it
                leftover.unlink()


@functools.cache
def find_kernel(name: str) -> Kernel:
    table = tomllib.loads((LAB / "kernels.toml").read_text())
    if name not in table:
        raise LabError(f"unknown kernel '{name}'; there are: {', '.join(table)}")
    return Kernel(name, **table[name])
