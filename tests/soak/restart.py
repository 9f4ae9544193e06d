# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Rounds in which the kernel ends while traffic flows, and another takes the cards over."""

import shutil
import time
from random import Random

from lab import LabError, Node
from lab.agent import TIMEOUT
from lab.initramfs import initramfs

from .rig import POLL_SECONDS, Rig


def _load_kernel(rig: Rig, option: str, arguments: str = "") -> None:
    shutil.copy(initramfs(rig.node.kernel), rig.cluster.logs / "initramfs")
    shutil.copy(rig.node.kernel.boot_image, rig.cluster.logs / "kernel")
    rig.node.run(f"kexec {option} /lab/kernel --initrd=/lab/initramfs "
                 f'--command-line="$(</proc/cmdline) {arguments}"')


def _expect_idle_chips(rig: Rig) -> None:
    rig.expect_stopped(but="dma")


def _resume(rig: Rig) -> None:
    rig.set_up_guest()
    rig.expect_unused()


def kexec(rig: Rig, number: int, random: Random) -> None:
    _load_kernel(rig, "--load")
    rig.start_traffic()
    rig.node.start("kexec --exec --no-ifdown")
    rig.node.agent.wait_for_boot()
    _expect_idle_chips(rig)
    _resume(rig)
    rig.note("kexecs")


def run_to_the_end(node: Node, command: str) -> None:
    """QEMU pauses at the kernel's last step, before it would reset the cards."""
    node.qmp("set-action", shutdown="pause")
    node.start(f"busybox {command} -f")
    deadline = time.monotonic() + TIMEOUT
    while node.qmp("query-status")["status"] != "shutdown":
        if time.monotonic() > deadline:
            raise LabError(f"{command} does not finish")
        node.agent.receive(POLL_SECONDS)


def shutdown(rig: Rig, number: int, random: Random) -> None:
    command = "poweroff" if number % 2 else "reboot"
    rig.start_traffic()
    run_to_the_end(rig.node, command)
    _expect_idle_chips(rig)

    rig.node.qmp("set-action", reboot="reset")
    rig.node.qmp("system_reset")
    rig.node.qmp("cont")
    rig.node.agent.wait_for_boot()
    rig.node.qmp("set-action", reboot="shutdown", shutdown="poweroff")
    _resume(rig)
    rig.note(f"{command}s")


def kdump(rig: Rig, number: int, random: Random) -> None:
    """The guest needs crashkernel=, and is left in the small kernel that dumps."""
    _load_kernel(rig, "--load-panic", "reset_devices nr_cpus=1 irqpoll")
    rig.start_traffic()
    rig.node.start("echo c >/proc/sysrq-trigger")
    rig.node.agent.wait_for_boot()
    rig.check(allow_log=["sysrq triggered crash"])
    rig.node.run("[ -s /proc/vmcore ]")
    if not all(card.objects()["running"] for card in rig.cards):
        raise LabError("the crash did not leave the chips running")
    _resume(rig)
    rig.note("crashes")
