# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Posting and polling, as a program pays for them with libmthca and with our provider."""

from collections.abc import Iterator

from lab import Cluster, LabError

from ..bench import COUNTING, Bench, activate_ports
from ..gauge import meter_cards
from ..row import Figures, Row, Target

TITLE = "Verbs of a program, in instructions"
COLUMNS = ("libmthca", "ours")

CLASSIC = ["post_send", "post_send, RDMA write", "post_send, UD", "post_recv", "post_recv, SRQ",
           "poll_cq", "poll_cq, sends", "poll_cq, UD", "poll_cq, SRQ"]
# Without locks, beside libmthca's classic verb. A receive has no other call than the classic one.
EXTENDED = ["post_send", "poll_cq", "poll_cq, sends", "poll_cq, empty", "post_recv"]

TARGETS: dict[str, Target] = {
    **{f"{name}, {count}": target for name in CLASSIC for count, target in ((1, 0.8), (16, 0.7))},
    "poll_cq, empty, 1": 0.8,
    **{f"{name}, extended, 1": None if name == "post_recv" else 0.55 for name in EXTENDED},
}


def measure(cluster: Cluster, provider: str) -> Figures:
    """Both run on our driver, which has no part in these verbs."""
    node = cluster.nodes[0]
    node.load_driver("new")
    activate_ports(node)
    node.use_provider(provider)
    figures = meter_cards(node, "verbs")
    for found in figures.values():
        if found["ours"] != (provider == "new"):
            raise LabError(f"the provider '{provider}' is not the one in use")
        for name in EXTENDED:
            found.setdefault(f"{name}, extended, 1", found[f"{name}, 1"])
    return figures


def rows(bench: Bench) -> Iterator[Row]:
    return bench.compare("provider", COUNTING, measure, TARGETS)
