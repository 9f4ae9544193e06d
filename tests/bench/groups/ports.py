# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""The firmware commands that follow a port's event, from ib_core and its clients."""

from collections.abc import Iterator

from lab import Cluster

from ..bench import COUNTING, Bench, activate_ports
from ..gauge import settled_commands
from ..row import FAMILIES, Figures, Row

TITLE = "Port events, in commands"

# What a subnet manager sets, and a condition on sysfs that shows the kernel to have followed
EVENTS = {
    "P_Key change": ("pkeys 1=0x8123", "pkeys/1 0x8123"),
    "Reregistration": ("portinfo ClientReregister=1 GidPrefix=0xfe80000000000001",
                       "gids/0 'fe80:0000:0000:0001:*'"),
    "LID change": ("portinfo Lid=9", "lid 0x9"),
}
# The tool's Get and Set, which are the event's cause
OWN_COMMANDS = 2


def measure(cluster: Cluster, driver: str) -> Figures:
    node = cluster.nodes[0]
    node.build("tests/system/programs/smp-set")
    node.load_driver(driver)
    activate_ports(node)
    figures: Figures = {family: {} for family in FAMILIES}
    for slot, family in enumerate(FAMILIES):
        device = node.output(f"lab_device {slot}")
        counts = [settled_commands(node, slot)]
        for name, (change, sign) in EVENTS.items():
            node.run(f"smp-set {device} 1 0 {change}; "
                     f"lab_wait lab_holds /sys/class/infiniband/{device}/ports/1/{sign}")
            counts.append(settled_commands(node, slot))
            figures[family][name] = counts[-1] - counts[-2] - OWN_COMMANDS
        node.model("fault event port-active 1", slot)
        figures[family]["Port active"] = settled_commands(node, slot) - counts[-1]
    return figures


def rows(bench: Bench) -> Iterator[Row]:
    return bench.compare("ports", COUNTING, measure, dict.fromkeys([*EVENTS, "Port active"], 0.2))
