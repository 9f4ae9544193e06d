# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Kernel verbs against each other, against events, and at random."""

import time

import pytest

from .admin import interrupts
from .consumer import behaving, notes, play, start
from .setups import DEBUG, OTHER_CARDS, RACES, VARIANTS

# With one CPU, lockdep and KASAN still see each order of locks and most interleavings.
on_one_cpu_and_two = pytest.mark.lab(DEBUG,
                                     full=[OTHER_CARDS, OTHER_CARDS.but(kernel="debug"), RACES])

ERRORS = ("qp-fatal", "srq-error", "cq-error")


def scaled(cluster, count):
    """Debian's kernel is fast enough for more."""
    return 4 * count if cluster.config.kernel == "debian" else count


@on_one_cpu_and_two
def test_posting_polling_arming_resizing_and_destroying_race(cluster):
    count = scaled(cluster, 500)
    with behaving(cluster, completions="random", completion_delay=50, command_order="random"):
        for result in play(cluster, "post_poll_arm_destroy", count=count):
            assert result["completions"] == 2 * count
            assert result["destroyed"] > 0


@on_one_cpu_and_two
def test_eight_threads_build_qps_over_two_crossed_cqs(cluster):
    with behaving(cluster, command_order="random"):
        play(cluster, "build_over_crossed_cqs", count=scaled(cluster, 6))


@on_one_cpu_and_two
def test_no_handler_runs_after_its_object_is_destroyed(cluster):
    # On one CPU, a command's interrupt would wait for the handler whatever the driver did.
    for node in cluster.nodes:
        for name, (irq, _) in interrupts(node).items():
            cpu = cluster.config.cpus - 1 if "-async@" in name else 0
            if "-comp" not in name:
                node.run(f"echo {cpu} >/proc/irq/{irq}/smp_affinity_list")

    jobs = [start(node, "destroy_during_events", count=scaled(cluster, 6))
            for node in cluster.nodes]
    while running := [node for node, job in zip(cluster.nodes, jobs) if job.running]:
        for node in running:
            for event in ERRORS:
                node.model(f"fault event {event} all")
        time.sleep(0.03)
    for job in jobs:
        notes(job)


@pytest.mark.lab(DEBUG, full=[OTHER_CARDS, VARIANTS, RACES])
def test_random_verbs_do_what_is_documented(cluster):
    count = scaled(cluster, 1000)
    for result in play(cluster, "random_verbs", count=count, seed=1):
        assert result["verbs"] == count
        assert result["refusals"] > count // 10
        assert result["completions"] > count // 10


@pytest.mark.lab(full=[RACES])
def test_the_checker_reports_a_race_in_a_module(cluster, node0):
    node0.run(f"insmod {node0.build('tests/system/modules/racer')}")
    reports = cluster.reports()
    assert reports and all("KCSAN: data-race in racer_count" in report for report in reports)
