# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Registering one large region."""

from collections.abc import Iterator

from lab import Cluster

from ..bench import COUNTING, Bench, activate_ports
from ..gauge import meter_cards
from ..row import Figures, Row

TITLE = "Registering 256 MiB"

ONE_ENTRY_PER_HUGE_PAGE = 128 / 65536
TARGETS = {
    "hugetlb pages, instructions": 0.5,
    "hugetlb pages, of those in ib_umem_get()": None,
    "Transparent huge pages, instructions": 0.5,
    "Scattered 4 KiB pages, instructions": 1.0,
    "hugetlb pages, entries": ONE_ENTRY_PER_HUGE_PAGE,
    "Transparent huge pages, entries": ONE_ENTRY_PER_HUGE_PAGE,
    "Scattered 4 KiB pages, entries": 1.0,
}


def measure(cluster: Cluster, driver: str) -> Figures:
    node = cluster.nodes[0]
    node.load_driver(driver)
    activate_ports(node)
    return meter_cards(node, "regions")


def rows(bench: Bench) -> Iterator[Row]:
    # Pinning is cheaper for huge pages that follow each other, as they do only in a new guest.
    return bench.compare("regions", COUNTING, measure, TARGETS, new_guests=True)
