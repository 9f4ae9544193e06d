# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""This driver with 2,000 open contexts, each with a CQ, against itself with 200."""

from collections.abc import Iterator

from lab import Cluster, Node

from ..bench import COUNTING, Bench
from ..gauge import install_meter, meter
from ..row import FAMILIES, Figures, Row

TITLE = "Open contexts"
COLUMNS = ("200", "2,000")
GUEST = COUNTING.but(icount=False)
TARGETS = {"Unbind, microseconds each": 1.2, "Recovery, microseconds each": 1.2,
           "Bytes each": 1.2}
UNBIND = "echo ${card##*/} >/sys/bus/pci/drivers/ib_mthca/unbind"
RECOVER = """
    recoveries() { cat "$card"/infiniband/*/ports/1/hw_counters/recoveries; }
    before=$(recoveries)
    recovered() { [ "$(recoveries 2>/dev/null)" = $((before + 1)) ]; }
    devlink health test pci/${card##*/} reporter fw_fatal
    lab_wait recovered"""


def held_through(node: Node, slot: int, contexts: int, action: str) -> tuple[float, float]:
    """The microseconds that `action` takes, and the bytes that are held, for each context"""
    memory = meter(node, "memory")["bytes"]
    holder = node.start(f"ulimit -n 8192; exec holder $(lab_device {slot}) {contexts} >/tmp/held")
    node.run("lab_wait lab_holds /tmp/held open; rm /tmp/held")
    memory = meter(node, "memory")["bytes"] - memory
    took = int(node.output(f"""
        card=$(lab_pci {slot}) start=${{EPOCHREALTIME/./}}
        {action}
        echo $((${{EPOCHREALTIME/./}} - start))"""))
    holder.stop()
    return round(took / contexts), round(memory / contexts)


def measure(cluster: Cluster, driver: str) -> Figures:
    node = cluster.nodes[0]
    node.build("tests/bench/holder")
    install_meter(node)
    figures: Figures = {family: {} for family in FAMILIES}
    for contexts in 200, 2000:
        node.load_driver(driver)
        for slot, family in enumerate(FAMILIES):
            recovery, _ = held_through(node, slot, contexts, RECOVER)
            unbind, memory = held_through(node, slot, contexts, UNBIND)
            figures[family] |= {f"{contexts} {name}": value
                                for name, value in zip(TARGETS, (unbind, recovery, memory))}
    return figures


def rows(bench: Bench) -> Iterator[Row]:
    figures = bench.figures("contexts", GUEST, measure, "new")
    for name, target in TARGETS.items():
        for family, costs in figures.items():
            yield Row(family, name, costs[f"200 {name}"], costs[f"2000 {name}"], target)
