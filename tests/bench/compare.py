# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Measure the stock driver and ours in one guest, and print the table of the manual."""

import re
from typing import NamedTuple

from lab import Cluster, Config, LabError
from lab.common import run_main, say

CARDS = {"Mem-free": "sinai", "Tavor mode": "arbel-compat"}
GUEST = Config(cards="+".join(f"{card}:reset-time=0:slowdown=100" for card in CARDS.values()),
               driver="none", icount=True)

# OpenSM does not get past its start in a guest that counts instructions.
ACTIVATE = """
    for step in lid arm active; do
        for slot in 0 1; do
            lid=
            [ $step != lid ] || lid=$((slot + 1))
            ibportstate --Ca "$(lab_device $slot)" --Port 1 --Direct 0 1 $step $lid
        done
    done"""

Costs = dict[tuple[int, str], int]


class Row(NamedTuple):
    key: str
    title: str
    target: float | None


def _pair(verb: str, shape: str, title: str, one: float = 0.8, many: float = 0.8) -> list[Row]:
    return [Row(f"{verb} {shape}-1", f"{title}, 1", one),
            Row(f"{verb} {shape}-16", f"{title}, 16", many)]


ROWS = [
    *_pair("post_send", "rc", "post_send", 0.75, 0.65),
    *_pair("post_send", "write", "post_send, RDMA write"),
    *_pair("post_send", "ud", "post_send, UD"),
    *_pair("post_send", "gather", "post_send, 4 entries"),
    *_pair("post_recv", "rc", "post_recv", 0.75, 0.65),
    *_pair("post_recv", "srq", "post_srq_recv"),
    *_pair("poll_cq", "rc", "poll_cq", 0.75, 0.65),
    *_pair("poll_cq", "ud", "poll_cq, UD"),
    *_pair("poll_cq", "srq", "poll_cq, SRQ"),
    Row("poll_cq mixed-16", "poll_cq, 16 from 64 QPs", 0.8),
    Row("poll_cq empty", "poll_cq, empty", 0.75),
    Row("arm plain", "arm", 1.0),
    Row("arm missed", "arm, reporting missed events", None),
    Row("load", "Commands to load", 0.5),
]


def measure(cluster: Cluster, driver: str) -> Costs:
    say(f"measuring the {driver} driver")
    node = cluster.nodes[0]
    slots = range(len(CARDS))
    for slot in slots:
        node.model("counters reset", slot)
    node.load_driver(driver)
    costs = {(slot, "load"): node.counts(card=slot)["cmd.TOTAL"] for slot in slots}

    node.run(ACTIVATE)
    module = node.build("tests/bench/module")
    log = node.output(f"insmod {module}; rmmod {module}; dmesg --read-clear")
    for slot in slots:
        device = node.output(f"lab_device {slot}")
        for key, count in re.findall(rf"verbs_bench: {device} (\S+ \S+) (\d+)", log):
            costs[slot, key] = int(count)
        if any((slot, row.key) not in costs for row in ROWS):
            raise LabError(f"the {driver} driver did not finish on {device}:\n{log}")
    cluster.check()
    return costs


def table(stock: Costs, ours: Costs) -> str:
    lines = [["", *(f"{family}: {column}" if column == "stock" else column
                    for family in CARDS for column in ("stock", "ours", "ratio")), "Target"]]
    lines.append(["---"] + ["--:"] * (len(lines[0]) - 1))
    for row in ROWS:
        cells = [row.title]
        for slot in range(len(CARDS)):
            before, after = stock[slot, row.key], ours[slot, row.key]
            missed = row.target is not None and after > row.target * before
            cells += [str(before), str(after), f"{after / before:.2f}{' (miss)' * missed}"]
        lines.append([*cells, f"{row.target:.2f}" if row.target else "none"])
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def main() -> int:
    with Cluster(GUEST) as cluster:
        result = table(measure(cluster, "stock"), measure(cluster, "new"))
        (cluster.logs / "bench.md").write_text(result + "\n")
    print(result)
    say(f"saved as {cluster.logs}/bench.md")
    return 0


if __name__ == "__main__":
    run_main(main)
