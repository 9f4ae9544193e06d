# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""The time from noticing a fatal error until the port's link is up again, on the guest's clock."""

from collections.abc import Iterator

from lab import Cluster, Config, Node
from soak.rig import FUNCTIONS, figures

from ..bench import Bench
from ..row import FAMILIES, Figures, Row

TITLE = "Recovery, milliseconds"
COLUMNS = ("bound", "taken")
GUEST = Config(cards="+".join(FAMILIES.values()), subnet=False, memory=2048)
# The chip's quiet second, and one more
BOUND = 2000


def recover(node: Node, slot: int, objects: int) -> int:
    return figures(node.run(f"""
        card=$(lab_pci {slot}) slot={slot}
        . {FUNCTIONS}
        play time_recovery count={objects} patience=300"""))["milliseconds"]


def measure(cluster: Cluster, driver: str) -> Figures:
    node = cluster.nodes[0]
    node.build("tests/bench/holder")
    node.load_driver(driver, "recovery_window=0")
    node.run(f"insmod {node.build('tests/system/modules/consumer')}")
    times: Figures = {}
    for slot, family in enumerate(FAMILIES):
        times[family] = {str(count): recover(node, slot, count) for count in (0, 1000, 10000)}
        holder = node.start(f"ulimit -n 8192; exec holder $(lab_device {slot}) 2000 >/tmp/held")
        node.run("lab_wait lab_holds /tmp/held open; rm /tmp/held")
        times[family]["contexts"] = recover(node, slot, 0)
        holder.stop()
    return times


def rows(bench: Bench) -> Iterator[Row]:
    for family, times in bench.figures("recovery", GUEST, measure, "new").items():
        in_proportion = times["0"] + 10 * (times["1000"] - times["0"])
        yield Row(family, "IPoIB and the MAD layer alone", BOUND, times["0"], 1)
        yield Row(family, "With 2,000 open contexts", BOUND, times["contexts"], 1)
        yield Row(family, "With 1,000 more kernel objects", None, times["1000"], None)
        yield Row(family, "With 10,000, if in proportion", in_proportion, times["10000"], 1.2)
