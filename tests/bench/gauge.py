# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Reading the model's count of commands, and running the program in meter/."""

from collections.abc import Iterable
from statistics import median

from lab import Node

from .row import FAMILIES, Figures


def settled_commands(node: Node, slot: int) -> int:
    """How many commands a card has had, once its guest has let half a second go without one"""
    earlier, count = None, node.counts(card=slot)["cmd.TOTAL"]
    while count != earlier:
        node.run("read -t 0.5 <>/dev/lab/silence || :")
        earlier, count = count, node.counts(card=slot)["cmd.TOTAL"]
    return count


def install_meter(node: Node) -> None:
    node.build("tests/bench/meter")
    module = node.build("tests/bench/kernel_objects")
    node.run(f"[ -e /dev/kernel_objects ] || insmod {module}")


def meter(node: Node, arguments: str) -> dict[str, float]:
    lines = (line.split(" ", 1) for line in node.output(f"meter {arguments}").splitlines())
    return {name: float(figure) for figure, name in lines}


def meter_cards(node: Node, measure: str, families: Iterable[str] = FAMILIES) -> Figures:
    """For a guest with a card of each family, in their order"""
    install_meter(node)
    return {family: meter(node, f"{measure} $(lab_device {slot}) {node.cards[slot].number}")
            for slot, family in enumerate(FAMILIES) if family in families}


def typical(node: Node, arguments: str) -> dict[str, float]:
    """Each figure's median over five runs, for a measure that depends on the host's timing"""
    runs = [meter(node, arguments) for _ in range(5)]
    return {figure: median(run[figure] for run in runs) for figure in runs[0]}
