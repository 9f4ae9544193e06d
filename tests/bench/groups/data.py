# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Posting, polling and arming, as a consumer in the kernel pays for them."""

import re
from collections.abc import Iterator

from lab import Cluster, LabError

from ..bench import COUNTING, Bench, activate_ports
from ..row import FAMILIES, Figures, Row

TITLE = "Data paths, in instructions"


def _pair(key: str, name: str, one: float = 0.8,
          many: float = 0.8) -> dict[str, tuple[str, float | None]]:
    return {f"{key}-1": (f"{name}, 1", one), f"{key}-16": (f"{name}, 16", many)}


# The name and target for each figure that the module prints
ROWS = {
    **_pair("post_send rc", "post_send", 0.75, 0.65),
    **_pair("post_send write", "post_send, RDMA write"),
    **_pair("post_send ud", "post_send, UD"),
    **_pair("post_send gather", "post_send, 4 entries"),
    **_pair("post_recv rc", "post_recv", 0.75, 0.65),
    **_pair("post_recv srq", "post_srq_recv"),
    **_pair("poll_cq rc", "poll_cq", 0.75, 0.65),
    **_pair("poll_cq ud", "poll_cq, UD"),
    **_pair("poll_cq srq", "poll_cq, SRQ"),
    "poll_cq mixed-16": ("poll_cq, 16 from 64 QPs", 0.8),
    "poll_cq empty": ("poll_cq, empty", 0.75),
    "arm plain": ("arm", 1.0),
    "arm missed": ("arm, reporting missed events", None),
}


def measure(cluster: Cluster, driver: str) -> Figures:
    node = cluster.nodes[0]
    node.load_driver(driver)
    activate_ports(node)
    module = node.build("tests/bench/module")
    log = node.output(f"insmod {module}; rmmod {module}; dmesg --read-clear")
    figures: Figures = {}
    for slot, family in enumerate(FAMILIES):
        device = node.output(f"lab_device {slot}")
        counts = dict(re.findall(rf"verbs_bench: {device} (\S+ \S+) (\d+)", log))
        if ROWS.keys() - counts.keys():
            raise LabError(f"the {driver} driver did not finish on {device}:\n{log}")
        figures[family] = {name: int(counts[key]) for key, (name, _) in ROWS.items()}
    return figures


def rows(bench: Bench) -> Iterator[Row]:
    return bench.compare("data", COUNTING, measure, dict(ROWS.values()))
