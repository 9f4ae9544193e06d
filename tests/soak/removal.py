# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Rounds in which the host takes a card from the driver, and gives it back."""

from random import Random

from lab import LabError, Node

from .rig import NOTHING_IS_HELD, Rig


def load(rig: Rig, number: int, random: Random) -> None:
    rig.node.run(f"busybox rmmod ib_mthca\n{NOTHING_IS_HELD}")
    rig.expect_stopped()
    rig.node.run(f"busybox insmod $LAB_MODULES/ib_mthca.ko {rig.cluster.config.params}")
    rig.expect_unused()
    rig.note("loads")


def unbind(rig: Rig, number: int, random: Random) -> None:
    with rig.traffic():
        rig.set_bound(False)
        rig.set_bound(True)
    rig.note("unbinds")


def sysfs_reset(rig: Rig, number: int, random: Random) -> None:
    with rig.traffic(keeps_device=True):
        rig.each("reset_through_sysfs")
    rig.note("resets")


def devlink_reload(rig: Rig, number: int, random: Random) -> None:
    with rig.traffic(keeps_device=True):
        rig.each("devlink dev reload pci/${card##*/}")
    rig.note("reloads")


def suspend_devices(node: Node) -> None:
    """The kernel's test mode suspends every device in full, and then wakes them by itself."""
    node.run("""
        echo 0 >/sys/module/suspend/parameters/pm_test_delay
        echo platform >/sys/power/pm_test
        echo freeze >/sys/power/state""")


def suspend(rig: Rig, number: int, random: Random) -> None:
    with rig.traffic(keeps_device=True):
        suspend_devices(rig.node)
    rig.note("suspends")


def report_pci_error(node: Node, slot: int, *, fatal: bool) -> None:
    """The cards have no AER capability, so their root ports report the error."""
    answer = node.qmp("human-monitor-command", **{
        "command-line": f"pcie_aer_inject_error port{slot} {'DLP' if fatal else 'POISON_TLP'}"})
    if not answer.startswith("OK"):
        raise LabError(f"QEMU injects no error: {answer}")


def pci_error(rig: Rig, number: int, random: Random) -> None:
    with rig.traffic(keeps_device=True):
        for card in rig.cards:
            report_pci_error(rig.node, card.slot, fatal=number % 2 == 1)
    rig.note("fatal errors" if number % 2 else "non-fatal errors")


def _remove_and_rescan(rig: Rig, vanished: bool) -> None:
    """Through the PCI core, because QEMU aborts when a vfio-user device is unplugged."""
    with rig.traffic():
        if vanished:
            rig.model("fault vanish")
        rig.each("echo 1 >$card/remove; [ ! -e $card ]")
        rig.model("fault clear")
        rig.expect_stopped()
        rig.node.run("echo 1 >/sys/bus/pci/rescan")
    rig.note("removals")


def hot_removal(rig: Rig, number: int, random: Random) -> None:
    _remove_and_rescan(rig, vanished=False)


def surprise_removal(rig: Rig, number: int, random: Random) -> None:
    _remove_and_rescan(rig, vanished=True)
