# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""What a report says about the machine. Nothing in it may name the machine or its network."""

import os
import re
from collections.abc import Callable, Iterator

from .card import DRIVER, MODULE, Card, read
from .outcome import Failed, Skipped

LOG_LINES = 60

# GUIDs, GIDs, and PCI, memory and IP addresses
ADDRESS = re.compile(r"\b(?:[0-9a-f]{1,4}:+){2,}[0-9a-f.]+|(?:0x)?[0-9a-f]{9,}"
                     r"|\b(?:\d+\.){3}\d+\b|(?<=\blid )\w+", re.IGNORECASE)


def anonymous(text: str) -> str:
    host = re.escape(os.uname().nodename.partition(".")[0])
    return re.sub(rf"\b{host}\b(\.[\w-]+)*", "HOST", ADDRESS.sub("ADDRESS", text))


def _machine(card: Card) -> Iterator[str]:
    yield f"kernel: {anonymous(os.uname().release)} {os.uname().machine}, {os.cpu_count()} CPUs"
    yield f"driver: {read(MODULE / 'version')}"
    pci = DRIVER / card.address
    yield f"interrupts: {len(list(pci.glob('msi_irqs/*'))) or 'no'} MSI-X vectors"
    yield f"IOMMU: {'yes' if (pci / 'iommu_group').exists() else 'no'}"
    for name in ("hca_type", "hw_rev", "board_id", "fw_ver"):
        yield f"{name}: {read(card.device / name)}"
    for name in ("state", "phys_state", "rate"):
        yield f"port {card.port} {name}: {card.port_file(name)}"


def _parameters(card: Card) -> Iterator[str]:
    return (f"{path.name}={read(path)}" for path in sorted(MODULE.glob("parameters/*")))


def _counters(card: Card) -> Iterator[str]:
    return (f"{name}: {count}" for name, count in card.counters().items())


def _log(card: Card) -> Iterator[str]:
    lines = re.findall(rf"^(\[.*?\]) ib_mthca(?: {re.escape(card.address)})?:( .*)",
                       card.run("dmesg"), re.MULTILINE)
    for time, message in lines[-LOG_LINES:]:
        yield time + (message if "error buffer" in message else anonymous(message))


def surroundings(card: Card) -> Iterator[str]:
    sections: dict[str, Callable[[Card], Iterator[str]]] = {
        "Machine": _machine, "Parameters": _parameters, "Counters": _counters, "Log": _log}
    for title, section in sections.items():
        yield f"\n== {title}"
        try:
            yield from section(card)
        except (Failed, Skipped, OSError) as cause:
            yield f"not available: {anonymous(str(cause))}"
