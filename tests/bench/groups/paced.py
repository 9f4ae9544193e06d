# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Interrupt moderation, at a pace at which the stock driver takes an interrupt for everything."""

from collections.abc import Iterator

from lab import Cluster, LabError, Node

from ..bench import Bench
from ..gauge import typical
from ..peers import client_of, use_driver
from ..row import FAMILIES, Row

TITLE = "Moderated, one each 40 µs"

INTERVAL_US = 40
PERIOD_US = 10 * INTERVAL_US
COUNT = 16
# The row's name and target for each figure that the meter prints
FIGURES = {"interrupts": ("interrupts", 0.25), "instructions": ("instructions", 0.7),
           "wait": ("longest wait in µs", None)}


def datagrams(node: Node) -> dict[str, float]:
    """The stock driver accepts this setting too, and ignores it."""
    node.run(f"ethtool -C $(lab_netdev) rx-usecs {PERIOD_US} rx-frames {COUNT}")
    qpn = int(node.output("cut -d : -f 2-4 /sys/class/net/$(lab_netdev)/address").replace(":", ""),
              16)
    return typical(node, f"datagrams $(lab_device) {qpn} {INTERVAL_US}")


def reads(node: Node) -> dict[str, float]:
    figures = typical(node, f"paced {node.output('lab-srp login')} {INTERVAL_US}")
    node.run("lab-srp logout")
    return figures


def measure(cluster: Cluster, driver: str) -> dict[str, dict[str, float]]:
    node = use_driver(cluster, driver)
    if driver == "new":
        node.run(f"""cd /sys/module/ib_mthca/parameters
                     echo {PERIOD_US} >storage_usecs; echo {COUNT} >storage_completions""")
    with cluster.explaining():
        figures = {"IPoIB packet": datagrams(node), "SRP read": reads(node)}
    cluster.check()
    return figures


def rows(bench: Bench) -> Iterator[Row]:
    for family, card in FAMILIES.items():
        cluster = client_of(bench, card)
        stock, ours = measure(cluster, "stock"), measure(cluster, "new")
        for traffic in stock:
            if stock[traffic]["interrupts"] < 0.9:
                raise LabError(f"{traffic}: the stock driver took {stock[traffic]['interrupts']} "
                               "interrupts for each, so the host is too busy to keep the pace")
            for figure, (name, target) in FIGURES.items():
                yield Row(family, f"{traffic}, {name}", stock[traffic][figure],
                          ours[traffic][figure], target)
