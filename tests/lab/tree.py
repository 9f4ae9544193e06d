# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""The Debian trees that hold every tool of the lab and are the guests' root."""

import os
import shutil
import subprocess
import tomllib
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import NoReturn

from . import cache
from .common import CACHE, CHECKOUT, LAB, Command, LabError, run_step, say

SYSTEM_DIRECTORIES = [Path(name) for name in ("/dev", "/proc", "/sys", "/tmp")]
TREE_PATH = "/usr/sbin:/usr/bin"


@dataclass(frozen=True)
class Tree:
    name: str
    suite: str
    packages: list[str]
    backports: list[str] = field(default_factory=list)
    architecture: str = ""
    script: str = ""

    @property
    def entered(self) -> bool:
        return os.environ.get("LAB_TREE") == self.name

    def path(self) -> Path:
        """The tree's directory, which the first call makes."""
        recipe = (self.suite, sorted(self.packages), self.backports, self.architecture,
                  (LAB / (self.script or "make-tree.sh")).read_text())
        return cache.cached(f"tree-{self.name}", recipe, self._make)

    def _make(self, directory: Path, log: Path) -> None:
        if "LAB_TREE" in os.environ:
            raise LabError(f"the tree '{self.name}' can be made only from outside the lab: "
                           f"run 'tests/lab/enter --tree {self.name} true' first")
        _prepare_host()
        say(f"making the Debian tree '{self.name}' in {CACHE} (once; a few minutes)")
        if self.script:
            command = find_tree("cross").command([LAB / self.script, directory, *self.packages])
            run_step("making the Debian tree", command, log, env={"MAKEFLAGS": ""})
            return
        options = [f"--include={','.join(self.packages)}"]
        if self.architecture:
            options += [f"--architectures={self.architecture}", "--variant=extract"]
        backports = " ".join(f"src:{source}" for source in self.backports)
        run_step("making the Debian tree",
                 [LAB / "make-tree.sh", directory, self.suite, backports, *options], log)

    def command(self, command: Command, visible: Iterable[Path] = ()) -> list[str]:
        """The command line that runs `command` in this tree and in the current directory."""
        if self.entered:
            return [str(word) for word in command]
        tree = self.path()
        scratch = CACHE / "mount"
        scratch.mkdir(exist_ok=True)
        directories = _outermost([*SYSTEM_DIRECTORIES, CHECKOUT, CACHE, Path.cwd(), *visible])
        for directory in directories:
            _refuse_to_hide(tree, directory)
        as_root = ["--map-root-user"] if os.geteuid() else []
        environment = [f"LAB_TREE={self.name}", f"PATH={TREE_PATH}", "LC_ALL=C.UTF-8",
                       "TMPDIR=/tmp", f"XDG_CACHE_HOME={CACHE.parent}",
                       f"PYTHONPATH={LAB.parent}", f"PYTHONPYCACHEPREFIX={CACHE / 'python'}"]
        return [str(word) for word in (
            "unshare", "--mount", *as_root, LAB / "namespace.sh", tree, scratch, *directories,
            "--", "/usr/bin/env", *environment, *command)]

    def enter(self, command: Command, visible: Iterable[Path] = ()) -> NoReturn:
        """Replace this process by `command` in this tree."""
        words = self.command(command, visible)
        if not self.entered:
            _check_namespaces()
        try:
            os.execvp(words[0], words)
        except OSError as error:
            raise LabError(f"cannot run {words[0]}: {error.strerror}") from None


def find_tree(name: str = "base") -> Tree:
    table = tomllib.loads((LAB / "trees.toml").read_text())
    if name not in table:
        raise LabError(f"unknown tree '{name}'; there are: {', '.join(table)}")
    return Tree(name, **table[name])


def _outermost(directories: list[Path]) -> list[Path]:
    """Drop the root, which is the tree's, and each directory that another one contains."""
    wanted = set(directories) - {Path("/")}
    return sorted(path for path in wanted if wanted.isdisjoint(path.parents))


def _refuse_to_hide(tree: Path, directory: Path) -> None:
    if directory.parts[1] in ("usr", "etc") and (tree / directory.relative_to("/")).exists():
        raise LabError(f"{directory} would hide the lab's own {directory}; use another directory")


def _check_namespaces() -> None:
    as_root = ["--map-root-user"] if os.geteuid() else []
    probe = subprocess.run(["unshare", "--mount", *as_root, "true"], text=True,
                           stderr=subprocess.PIPE)
    if probe.returncode:
        raise LabError("the lab needs a mount namespace, so either root with CAP_SYS_ADMIN or "
                       f"user namespaces: {probe.stderr.strip()}")


def _prepare_host() -> None:
    _check_namespaces()
    needs = {"mmdebstrap": "mmdebstrap"} | ({"newuidmap": "uidmap"} if os.geteuid() else {})
    with cache.locked(CACHE / "host.lock", "this machine ready"):
        missing = [package for program, package in needs.items() if not shutil.which(program)]
        if missing and subprocess.run([LAB / "host-install.sh", *missing]).returncode:
            raise LabError(f"could not install {' and '.join(missing)}")
