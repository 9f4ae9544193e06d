# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Rounds in which one of two guests loses its card for a moment, and nothing else."""

from random import Random

from lab import Node

from .fatal import BRING_UP, FIRMWARE
from .removal import report_pci_error, suspend_devices
from .services import Services

ROUNDS_PER_CLIENT = 10


def _victim(services: Services, number: int) -> Node:
    """The two ends take turns, and now and then they change their roles."""
    nodes = services.cluster.nodes
    services.use_as_client(nodes[(number - 1) // ROUNDS_PER_CLIENT % 2])
    return nodes[number % 2]


def fatal_outage(services: Services, number: int, random: Random) -> None:
    """One error in five is followed by another, during the replay."""
    victim, twice = _victim(services, number), number % 5 == 0

    def strike() -> None:
        if twice:
            victim.model(f"fault command catastrophic-silent opcode={random.choice(BRING_UP)}")
        victim.model(f"fault catastrophic {random.choice(FIRMWARE)}")

    services.outage(victim, "double errors" if twice else "errors", strike)


def pci_outage(services: Services, number: int, random: Random) -> None:
    victim, fatal = _victim(services, number), number % 4 < 2
    services.outage(victim, "PCI errors", lambda: report_pci_error(victim, 0, fatal=fatal))


def suspend_outage(services: Services, number: int, random: Random) -> None:
    victim = _victim(services, number)
    services.outage(victim, "suspends", lambda: suspend_devices(victim))


def checked_outage(services: Services, number: int, random: Random) -> None:
    """Each of the three kinds at either end, for a kernel that is too slow for more."""
    (fatal_outage, pci_outage, suspend_outage)[(number - 1) // 2 % 3](services, number, random)
