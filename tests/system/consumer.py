# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Plays the scenarios of the kernel module in modules/consumer; session.c has the protocol."""

from contextlib import contextmanager

import pytest

from lab import LabError

from .setups import NEW, OTHER_CARDS, STOCK

# What the stock driver gets right runs on it too, which checks the scenario and the model.
on_both_drivers = pytest.mark.lab(NEW, full=[OTHER_CARDS, STOCK])
on_this_driver = pytest.mark.lab(NEW, full=[OTHER_CARDS])

KINDS = ("qp", "cq", "srq", "mpt")

SCRIPT = """
[ -d /sys/module/test_consumer ] || insmod {module}
device=$(lab_wait lab_device {card})
for scenario in {scenarios}; do
    exec 3<>/sys/kernel/debug/test_consumer
    echo "$scenario device=$device {options}" >&3
    while read -r kind text <&3; do
        case $kind in
        model) lab-ctl --card {card} $text >&3; echo ok >&3 ;;
        figure) echo "$text" ;;
        pass) continue 2 ;;
        *) break ;;
        esac
    done
    lab_fail "$scenario {options}: $text"
done
"""


def start(node, *scenarios, card=0, **options):
    """Start scenarios, one after another. The job fails with the cause of the first that fails."""
    return node.start(SCRIPT.format(
        module=node.build("tests/system/modules/consumer"), card=card,
        scenarios=" ".join(scenarios),
        options=" ".join(f"{name}={value}" for name, value in options.items())))


def notes(job):
    """Wait for a job, and return the figures that its scenarios noted."""
    return {name: int(value) for name, value in map(str.split, job.wait().stdout.splitlines())}


def live_objects(node, card):
    counts = node.counts("objects", card)
    return {kind: counts[kind] for kind in KINDS}


def play(cluster, *scenarios, card=0, **options):
    """Play on every guest at once, and return each one's notes. No object may be left behind."""
    before = [live_objects(node, card) for node in cluster.nodes]
    jobs = [start(node, *scenarios, card=card, **options) for node in cluster.nodes]
    results = [notes(job) for job in jobs]
    after = [live_objects(node, card) for node in cluster.nodes]
    if after != before:
        raise LabError(f"the chips held {before} before {scenarios}, and {after} afterwards")
    return results


def play_counting(cluster, counter, *scenarios, **options):
    """Like play(), but pair each guest's notes with the growth of one of its card's counters."""
    before = [node.counts()[counter] for node in cluster.nodes]
    results = play(cluster, *scenarios, **options)
    return [(result, node.counts()[counter] - count)
            for result, node, count in zip(results, cluster.nodes, before)]


@contextmanager
def behaving(cluster, **keys):
    """Change keys of the model for a while, on each guest's first card; _ stands for -."""
    keys = {name.replace("_", "-"): value for name, value in keys.items()}

    def apply(node, values):
        node.model("set " + " ".join(f"{name}={values[name]}" for name in keys))

    saved = [node.model("get") for node in cluster.nodes]
    for node in cluster.nodes:
        apply(node, keys)
    try:
        yield
    except LabError as error:
        error.add_note(f"the model had {keys}")
        raise
    finally:
        for node, values in zip(cluster.nodes, saved):
            apply(node, values)


def driver_messages(node):
    """What the driver has logged since the cluster was last checked."""
    return [line for line in node.output("busybox dmesg").splitlines() if "mthca" in line]
