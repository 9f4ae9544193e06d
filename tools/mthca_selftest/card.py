# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""The card as sysfs and the distribution's tools show it."""

import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from .outcome import Failed, Skipped, Unusable

DRIVER = Path("/sys/bus/pci/drivers/ib_mthca")
MODULE = Path("/sys/module/ib_mthca")
PACKAGES = {"rdma": "iproute2", "devlink": "iproute2", "dmesg": "util-linux"}


def read(path: Path) -> str:
    return path.read_text().strip()


@dataclass(frozen=True)
class Card:
    """A card outlasts its RDMA device, which a recovery replaces."""

    address: str
    port: int
    patience: float

    @property
    def glance(self) -> float:
        """How long to watch for something that need not, or must not, happen"""
        return self.patience / 20

    @property
    def device(self) -> Path:
        for device in (DRIVER / self.address).glob("infiniband/*"):
            return device
        raise Failed("the card is down; the kernel's log says why")

    def port_file(self, name: str) -> str:
        return read(self.device / f"ports/{self.port}/{name}")

    @property
    def lid(self) -> int:
        return int(self.port_file("lid"), 16)

    @property
    def linked(self) -> bool:
        return not self.port_file("state").endswith("DOWN")

    def counters(self) -> dict[str, int]:
        paths = (self.device / f"ports/{self.port}/hw_counters").iterdir()
        return {path.name: int(read(path)) for path in sorted(paths) if path.name != "lifespan"}

    def run(self, tool: str, *arguments: object) -> str:
        if not shutil.which(tool):
            raise Skipped(f"{tool} is missing: install {PACKAGES.get(tool, 'infiniband-diags')}")
        result = subprocess.run([tool, *map(str, arguments)], capture_output=True, text=True,
                                errors="replace")
        if result.returncode:
            last_words = (result.stdout + result.stderr).strip().rpartition("\n")[2]
            raise Failed(f"{tool} failed: {last_words}")
        return result.stdout

    def diagnose(self, tool: str, *arguments: object) -> str:
        """Run one of infiniband-diags on this port."""
        if not Path("/sys/class/infiniband_mad").exists():
            raise Skipped(f"{tool} needs a module: run 'modprobe ib_umad'")
        return self.run(tool, "-C", self.device.name, "-P", self.port,
                        "-t", round(self.patience * 1000 / 4), *arguments)


def find_card(name: str | None, port: int | None, patience: float) -> Card:
    devices = {path.name: path for path in sorted(DRIVER.glob("*/infiniband/*"))}
    if not devices:
        raise Unusable("ib_mthca has no card: run 'modprobe ib_mthca', then see 'dmesg'")
    if name is None and len(devices) > 1:
        raise Unusable(f"choose a card with --device: {', '.join(devices)}")
    device = devices.get(next(iter(devices)) if name is None else name.strip())
    if not device:
        raise Unusable(f"ib_mthca has no device {name!r}; it has: {', '.join(devices)}")
    if not (device / "ports/1/hw_counters").exists():
        raise Unusable("the kernel's own ib_mthca is loaded. Once the new one is installed, "
                       "reboot, or run 'modprobe -r ib_mthca; modprobe ib_mthca'")
    if not (device.parent.parent / "infiniband_verbs").exists():
        raise Unusable("programs cannot open the card: run 'modprobe ib_uverbs'")

    cards = {int(path.name): Card(device.parent.parent.name, int(path.name), patience)
             for path in sorted(device.glob("ports/*"))}
    if port is None:
        return next((card for card in cards.values() if card.linked), cards[1])
    if port not in cards:
        raise Unusable(f"{device.name} has no port {port}")
    return cards[port]
