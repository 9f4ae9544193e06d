# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Posting, polling, arming and interrupts, as a consumer in the kernel pays for them."""

import re
from collections.abc import Iterator

from lab import Cluster, LabError, Node

from ..bench import COUNTING, Bench, activate_ports
from ..row import FAMILIES, Figures, Plus, Row, Target

TITLE = "Data paths, in instructions unless stated"

RUN = "/sys/module/verbs_bench/parameters/run"
TRIES = 20
POST_OR_POLL = 0.85


def _pair(key: str, name: str) -> dict[str, tuple[str, Target]]:
    return {f"{key}-{count}": (f"{name}, {count}", POST_OR_POLL) for count in (1, 16)}


# The name and target for each figure that the module prints
ROWS: dict[str, tuple[str, Target]] = {
    "cycle whole": ("A consumer's cycle", 0.8),
    **_pair("post_send rc", "post_send"),
    **_pair("post_send write", "post_send, RDMA write"),
    **_pair("post_send ud", "post_send, UD"),
    **_pair("post_send gather", "post_send, 4 entries"),
    **_pair("post_recv rc", "post_recv"),
    **_pair("post_recv srq", "post_srq_recv"),
    **_pair("poll_cq rc", "poll_cq"),
    **_pair("poll_cq write", "poll_cq, sends"),
    **_pair("poll_cq ud", "poll_cq, UD"),
    **_pair("poll_cq srq", "poll_cq, SRQ"),
    "poll_cq mixed-16": ("poll_cq, 16 from 64 QPs", POST_OR_POLL),
    "poll_cq empty": ("poll_cq, empty", POST_OR_POLL),
    "arm plain": ("arm", Plus(10)),
    "arm solicited": ("arm, for solicited entries", None),
    "arm missed": ("arm, reporting missed events", Plus(25)),
    "interrupt consumer": ("Interrupt, up to the consumer's handler", 1.0),
    "interrupt whole": ("Interrupt, whole", None),
}

# "cycle" and "idle" leave the CQ armed, so they come last.
STEPS = [*(f"{shape}-{count}" for shape in ("rc", "write", "gather", "ud", "srq")
           for count in (1, 16)), "mixed-16", "polled", "interrupts", "cycle", "idle"]

QUEUE_DOORBELLS = [f"doorbell.{kind}"
                   for kind in ("send", "receive", "srq", "cq_consume", "cq_arm", "cq_disarm")]
WRITES = [*QUEUE_DOORBELLS, "doorbell.eq_consume", "doorbell.eq_arm", "mmio.write"]

# The model's counters for posting and polling both ends. The first three steps issue commands too.
BUS_ROWS = {
    "rc-1": {"Doorbells per message, 1": QUEUE_DOORBELLS},
    "rc-16": {"Doorbells per message, 16": QUEUE_DOORBELLS},
    "srq-16": {"Doorbells per message, SRQ, 16": QUEUE_DOORBELLS},
    "polled": {"Bus writes per message": WRITES, "Bus reads per message": ["mmio.read"]},
    "interrupts": {"Bus writes per message, with an arm and an interrupt": WRITES,
                   "Bus reads per message, with an arm and an interrupt": ["mmio.read"]},
}
# Both drivers read the error buffer by the clock, so the least of so many runs counts.
BUS_RUNS = {"polled": 10, "interrupts": 10}

TARGETS = {**dict(ROWS.values()), **{name: 1.0 for names in BUS_ROWS.values() for name in names}}


def _take_step(node: Node, step: str) -> list[dict[str, int]]:
    """Return each card's counters. A try during which ib_core sends a query of its own is void."""
    slots = range(len(FAMILIES))
    for _ in range(TRIES):
        for slot in slots:
            node.model("counters reset", slot)
        node.run(f"echo {step} >{RUN} || {{ dmesg | tail >&2; false; }}")
        counters = [node.counts(card=slot) for slot in slots]
        if not any(counts["messages.mlx"] for counts in counters):
            return counters
    raise LabError(f"management packets disturbed the step '{step}' {TRIES} times")


def measure(cluster: Cluster, driver: str) -> Figures:
    node = cluster.nodes[0]
    node.load_driver(driver)
    activate_ports(node)
    node.run(f"dmesg --clear; insmod {node.build('tests/bench/module')}")
    figures: Figures = {family: {} for family in FAMILIES}
    for step in STEPS:
        runs = [_take_step(node, step) for _ in range(BUS_RUNS.get(step, 1))]
        for name, kinds in BUS_ROWS.get(step, {}).items():
            for slot, family in enumerate(FAMILIES):
                figures[family][name] = round(min(
                    sum(run[slot][kind] for kind in kinds) / run[slot]["messages.rc"]
                    for run in runs), 2)

    log = node.output("rmmod verbs_bench; dmesg")
    for slot, family in enumerate(FAMILIES):
        device = node.output(f"lab_device {slot}")
        for key, total, calls in re.findall(rf"verbs_bench: {device} (\S+ \S+) (\d+) (\d+)", log):
            if key in ROWS:
                figures[family][ROWS[key][0]] = round(int(total) / int(calls), 1)
    return figures


def rows(bench: Bench) -> Iterator[Row]:
    return bench.compare("data", COUNTING, measure, TARGETS)
