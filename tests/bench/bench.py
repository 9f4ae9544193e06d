# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""The guests that the groups share, and a way to run one measurement on both drivers."""

import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack

from lab import Cluster, Config, Node
from lab.common import BUILD, say

from .row import FAMILIES, Figures, Row, Target, side_by_side

RESULTS = BUILD / "bench"

# One guest whose cycle counter counts instructions, with a card of each family in their order
COUNTING = Config(cards="+".join(f"{card}:reset-time=0:slowdown=100" for card in FAMILIES.values()),
                  driver="none", subnet=False, icount=True)

# Takes "stock" or "new", and finds no driver loaded.
Measure = Callable[[Cluster, str], Figures]


def activate_ports(node: Node) -> None:
    """Give card K the LID K + 1: OpenSM's sweeps would add to the counts."""
    node.run("""
        for step in lid arm active; do
            for slot in 0 1; do
                lid=
                [ $step != lid ] || lid=$((slot + 1))
                ibportstate --Ca "$(lab_device $slot)" --Port 1 --Direct 0 1 $step $lid
            done
        done""")


class Bench(ExitStack):
    def __init__(self, reuse_stock: bool) -> None:
        super().__init__()
        self._reuse_stock = reuse_stock
        self._cluster: Cluster | None = None
        RESULTS.mkdir(parents=True, exist_ok=True)

    def close(self) -> None:
        super().close()
        self._cluster = None

    def cluster(self, config: Config) -> Cluster:
        """Guests prepared as `config` says. Those of the last call serve again if they can."""
        if self._cluster and self._cluster.config.hardware == config.hardware:
            self._cluster.prepare(config)
        else:
            self.close()
            self._cluster = self.enter_context(Cluster(config))
        return self._cluster

    def figures(self, name: str, config: Config, measure: Measure, driver: str) -> Figures:
        """Measure one driver. The figures are saved under `name`, for stock's to be reused."""
        saved = RESULTS / f"{name}.{driver}.json"
        if driver == "stock" and self._reuse_stock and saved.exists():
            say(f"{name}: reusing {saved}")
            return dict(json.loads(saved.read_text()))

        cluster = self.cluster(config.but(driver="none"))
        say(f"{name}: measuring the {driver} driver")
        with cluster.explaining():
            figures = measure(cluster, driver)
        cluster.check()
        saved.write_text(json.dumps(figures, indent=1))
        return figures

    def compare(self, name: str, config: Config, measure: Measure,
                targets: Mapping[str, Target], new_guests: bool = False) -> Iterator[Row]:
        """Measure both drivers, and yield a row for each family and each name in `targets`."""
        def of(driver: str) -> Figures:
            if new_guests:
                self.close()
            return self.figures(name, config, measure, driver)

        return side_by_side(of("stock"), of("new"), targets)
