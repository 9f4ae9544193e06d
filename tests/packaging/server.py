# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""A guest that boots as a server does: from a disk, by Debian's initramfs, into systemd."""

import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

from lab import Cluster, Config
from lab.common import CACHE
from lab.kernel import find_kernel

# depmod and mkinitramfs read every module, which for all of Debian's takes an emulator too long.
EARLY_MODULES = ["virtio_blk", "ext4", "crc32c_generic", "9pnet_virtio", "9p", "ib_mthca"]
MODULES = [*EARLY_MODULES, "ib_ipoib", "ib_umad", "ib_uverbs", "rdma_ucm"]

AGENT_UNIT = """
[Unit]
[Service]
ExecStart=/usr/bin/unshare --mount /usr/local/sbin/lab-agent
StandardError=tty
"""


def _copy_tree(kernel, root):
    """By hard links, so files of the copy may be replaced but not changed."""
    subprocess.run(["cp", "-al", kernel.home, root], check=True)
    steps = subprocess.check_output(["modprobe", "--set-version", kernel.release,
                                     "--show-depends", "--all", *MODULES], text=True)
    wanted = {Path(word).name for word in steps.split()}
    modules = root / "lib/modules" / kernel.release
    units = root / "etc/systemd/system"
    for path in [*modules.rglob("*.ko.xz"), *modules.glob("modules.*.bin"),
                 *root.glob("usr/bin/qemu-*"), *root.glob("usr/src/*/vmlinux"),
                 *units.glob("*.wants/*")]:
        if path.name not in wanted:
            path.unlink()
    subprocess.run(["depmod", "--basedir", root, kernel.release], check=True)


def _configure(root):
    for name, text in {
            "etc/initramfs-tools/modules": "\n".join(EARLY_MODULES),
            "etc/initramfs-tools/conf.d/lab": "MODULES=list\nCOMPRESS=lz4\nCOMPRESSLEVEL=1\n"
                                              "RESUME=none",
            "etc/fstab": "/dev/vda / ext4 defaults 0 0",
            "etc/machine-id": "1" * 32,
            "etc/systemd/system/lab-agent.service": AGENT_UNIT}.items():
        (root / name).unlink(missing_ok=True)
        (root / name).write_text(text + "\n")
    for pattern in ("hooks/dmsetup", "hooks/sg3-utils", "hooks/fsck", "**/iscsi"):
        for script in root.glob(f"usr/share/initramfs-tools/{pattern}"):
            script.unlink()
    shutil.copy(Path(__file__).with_name("lab-agent"), root / "usr/local/sbin")


class AsBooted(Cluster):
    def prepare(self, config):
        """The driver is whichever the guest has loaded."""


class Server:
    """It has a card of each family, cabled to each other, and ib_mthca in its initramfs."""

    def __init__(self, directory):
        self.directory = directory
        self.kernel = find_kernel("debian")
        self.disk, self.initramfs = directory / "disk", directory / "initramfs"

    def install_debian(self):
        with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
            root = Path(scratch, "root")
            _copy_tree(self.kernel, root)
            _configure(root)
            subprocess.run(["unshare", "--mount", "sh", "-ec", """
                mount --rbind /dev "$0/dev"
                mount --rbind /proc "$0/proc"
                exec chroot "$0" mkinitramfs -o "/boot/initrd.img-$1" "$1"
                """, root, self.kernel.release], check=True)
            shutil.copy(root / f"boot/initrd.img-{self.kernel.release}", self.initramfs)
            subprocess.run(["mke2fs", "-q", "-t", "ext4", "-d", root, self.disk, "3G"], check=True)

    @contextmanager
    def booted(self):
        """Yield the guest. At the end, take its initramfs for the next boot, as a loader would."""
        config = Config(
            cards="sinai:exceptions=on+arbel-compat:exceptions=on", driver="none", memory=2048,
            shares=(self.directory,),
            kernel_args="root=/dev/vda rw init=/usr/lib/systemd/systemd "
                        "systemd.unit=lab-agent.service systemd.default_timeout_start_sec=600",
            qemu_args=("-initrd", str(self.initramfs),
                       "-drive", f"file={self.disk},format=raw,if=virtio,cache=unsafe"))
        with AsBooted(config) as cluster, cluster.explaining():
            (node,) = cluster.nodes
            yield node
            node.run(f"cp /boot/initrd.img-$(uname -r) {self.initramfs}; sync")
            cluster.check()
