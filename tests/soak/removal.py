# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Rounds in which the host takes a card from the driver, and gives it back."""

from random import Random

from lab import LabError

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
    with rig.traffic():
        rig.each("echo 1 >$card/reset")
    rig.note("resets")


def suspend(rig: Rig, number: int, random: Random) -> None:
    """The kernel's test mode suspends every device in full, and then wakes them by itself."""
    with rig.traffic():
        rig.node.run("""
            echo 0 >/sys/module/suspend/parameters/pm_test_delay
            echo platform >/sys/power/pm_test
            echo freeze >/sys/power/state""")
    rig.note("suspends")


def pci_error(rig: Rig, number: int, random: Random) -> None:
    """The cards have no AER capability, so their root ports report the error."""
    kind, error = ("fatal", "DLP") if number % 2 else ("non-fatal", "POISON_TLP")
    with rig.traffic():
        for card in rig.cards:
            answer = rig.node.qmp("human-monitor-command", **{
                "command-line": f"pcie_aer_inject_error port{card.slot} {error}"})
            if not answer.startswith("OK"):
                raise LabError(f"QEMU injects no error: {answer}")
    rig.note(f"{kind} errors")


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
