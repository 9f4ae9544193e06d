# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""What a card costs once the driver has it, with the MAD layer and the CM attached."""

from collections.abc import Iterator

from lab import Cluster, Node

from ..bench import COUNTING, Bench
from ..gauge import install_meter, meter, settled_commands
from ..row import FAMILIES, Figures, Row

TITLE = "Loading"

GUESTS = {"1 CPU": COUNTING, "4 CPUs": COUNTING.but(cpus=4, icount=False)}
DRIVER = "/sys/bus/pci/drivers/ib_mthca"


def cost_of_binding(node: Node, slot: int) -> dict[str, float]:
    address = node.output(f"lab_pci {slot}").rpartition("/")[2]
    node.run(f"echo {address} >{DRIVER}/unbind")
    commands, memory = settled_commands(node, slot), meter(node, "memory")["bytes"]
    node.run(f"echo {address} >{DRIVER}/bind; lab_device {slot}")
    commands = settled_commands(node, slot) - commands
    memory = meter(node, "memory")["bytes"] - memory
    module = int(node.output("cat /sys/module/ib_mthca/coresize"))
    return {"commands": commands, "KiB": round((memory + module) / 1024)}


def measure(cluster: Cluster, driver: str) -> Figures:
    node = cluster.nodes[0]
    # Its 20 MiB of buffers for each port are not the driver's.
    node.run("rmmod ib_ipoib")
    node.load_driver(driver)
    install_meter(node)
    # The first reading fills caches.
    meter(node, "memory")
    figures = {family: cost_of_binding(node, slot) for slot, family in enumerate(FAMILIES)}
    node.load_driver("none")
    node.run("modprobe ib_ipoib")
    return figures


def rows(bench: Bench) -> Iterator[Row]:
    for cpus, guest in GUESTS.items():
        for row in bench.compare(f"load{guest.cpus}", guest, measure,
                                 {"commands": 0.5, "KiB": 0.9}):
            yield Row(row.family, f"{cpus}, {row.name}", row.stock, row.ours, row.target)
