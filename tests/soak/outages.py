# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Rounds in which one of two guests loses its card for a moment, and nothing else."""

from random import Random

from lab import Node

from .fatal import BRING_UP, FIRMWARE
from .removal import report_pci_error, suspend_devices
from .services import Services


def _victim(services: Services, number: int, rounds_per_client: int) -> Node:
    """The two ends take turns, and halfway through a part they change their roles."""
    nodes = services.cluster.nodes
    services.use_as_client(nodes[(number - 1) // rounds_per_client % 2])
    return nodes[number % 2]


def fatal_outage(services: Services, number: int, random: Random) -> None:
    """One error in five is followed by another, during the replay."""
    victim, twice = _victim(services, number, 50), number % 5 == 0

    def strike() -> None:
        if twice:
            victim.model(f"fault command catastrophic-silent opcode={random.choice(BRING_UP)}")
        victim.model(f"fault catastrophic {random.choice(FIRMWARE)}")

    services.outage(victim, "double errors" if twice else "errors", strike)


def pci_outage(services: Services, number: int, random: Random) -> None:
    victim, fatal = _victim(services, number, 10), number % 4 < 2
    services.outage(victim, "PCI errors", lambda: report_pci_error(victim, 0, fatal=fatal))


def suspend_outage(services: Services, number: int, random: Random) -> None:
    victim = _victim(services, number, 10)
    services.outage(victim, "suspends", lambda: suspend_devices(victim))


def checked_outage(services: Services, number: int, random: Random) -> None:
    """Each kind at either end and with either client, for a kernel that is too slow for more."""
    play, second_half = [(fatal_outage, 50), (pci_outage, 10), (suspend_outage, 10)][
        (number - 1) // 2 % 3]
    play(services, number if number <= 6 else second_half + number - 6, random)
