# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""The small initramfs that takes a guest to its root on 9p."""

import lzma
import shutil
import subprocess
from pathlib import Path

from . import cache
from .common import LAB, run_step
from .kernel import Kernel
from .tree import find_tree

# Every guest needs these, and unpacking them on the host is much faster than in emulation.
MODULES = ["virtio_pci", "virtio_console", "9pnet_virtio", "9p", "overlay",
           "ib_uverbs", "ib_umad", "rdma_ucm", "ib_ipoib"]


def initramfs(kernel: Kernel) -> Path:
    init = LAB / "guest/initramfs-init"
    root = find_tree(kernel.root).path()

    def make(directory: Path, log: Path) -> None:
        content = directory / "content"
        (content / "modules").mkdir(parents=True)
        shutil.copy(init, content / "init")
        shutil.copy(root / "usr/bin/busybox", content)
        for position, module in enumerate(_modules_in_load_order(kernel)):
            data = module.read_bytes()
            (content / f"modules/{position:02}-{module.name.removesuffix('.xz')}").write_bytes(
                lzma.decompress(data) if module.suffix == ".xz" else data)
        run_step("making the initramfs",
                 ["sh", "-c", "find . | cpio -o -H newc -O ../initramfs"], log, cwd=content)
        shutil.rmtree(content)

    recipe = (kernel.home.name, root.name, MODULES, init.read_text())
    return cache.cached("initramfs", recipe, make) / "initramfs"


def _modules_in_load_order(kernel: Kernel) -> list[Path]:
    steps = subprocess.check_output(
        ["modprobe", "--dirname", kernel.home, "--set-version", kernel.release,
         "--config", "/dev/null", "--show-depends", "--all", *MODULES], text=True)
    return list(dict.fromkeys(Path(step.removeprefix("insmod ").strip())
                              for step in steps.splitlines() if step.startswith("insmod ")))
