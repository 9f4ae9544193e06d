# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Posting, polling, arming and interrupts, as a consumer in the kernel pays for them."""

import re
from collections.abc import Iterator

from lab import Cluster, LabError, Node

from ..bench import COUNTING, Bench, activate_ports
from ..row import FAMILIES, Figures, Row

TITLE = "Data paths, in instructions unless stated"

RUN = "/sys/module/verbs_bench/parameters/run"
TRIES = 20
POST_OR_POLL = 0.85


def _pair(key: str, name: str) -> dict[str, tuple[str, float | None]]:
    return {f"{key}-{count}": (f"{name}, {count}", POST_OR_POLL) for count in (1, 16)}


# The name and target for each figure that the module prints
ROWS = {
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
    "arm plain": ("arm", 1.0),
    "arm solicited": ("arm, for solicited entries", None),
    "arm missed": ("arm, reporting missed events", None),
    "interrupt consumer": ("Interrupt, up to the consumer's handler", 1.0),
    "interrupt whole": ("Interrupt, whole", None),
}

# "idle" leaves the CQ armed, so it comes last.
STEPS = [*(f"{shape}-{count}" for shape in ("rc", "write", "gather", "ud", "srq")
           for count in (1, 16)), "mixed-16", "interrupts", "idle"]

QUEUE_DOORBELLS = ("send", "receive", "srq", "cq_consume", "cq_arm", "cq_disarm")
EQ_DOORBELLS = ("eq_consume", "eq_arm")

# Of posting and polling both ends. In all steps but one, commands ring the EQs' too.
DOORBELL_ROWS = {
    "rc-1": ("Doorbells per message, 1", QUEUE_DOORBELLS),
    "rc-16": ("Doorbells per message, 16", QUEUE_DOORBELLS),
    "srq-16": ("Doorbells per message, SRQ, 16", QUEUE_DOORBELLS),
    "interrupts": ("Doorbells per message, with an interrupt", QUEUE_DOORBELLS + EQ_DOORBELLS),
}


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
        counters = _take_step(node, step)
        if step in DOORBELL_ROWS:
            name, kinds = DOORBELL_ROWS[step]
            for family, counts in zip(FAMILIES, counters):
                rung = sum(counts[f"doorbell.{kind}"] for kind in kinds)
                figures[family][name] = round(rung / counts["messages.rc"], 2)

    log = node.output("rmmod verbs_bench; dmesg")
    for slot, family in enumerate(FAMILIES):
        device = node.output(f"lab_device {slot}")
        for key, total, calls in re.findall(rf"verbs_bench: {device} (\S+ \S+) (\d+) (\d+)", log):
            if key in ROWS:
                figures[family][ROWS[key][0]] = round(int(total) / int(calls), 1)
    return figures


def rows(bench: Bench) -> Iterator[Row]:
    doorbells = {name: 1.0 for name, _ in DOORBELL_ROWS.values()}
    return bench.compare("data", COUNTING, measure, {**dict(ROWS.values()), **doorbells})
