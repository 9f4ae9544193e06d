# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""The model times the driver's waits by the host's clock, so the guests' clocks must agree."""

import time

TOLERANCE = 1.02
TICK = 0.01  # of /proc/uptime


def read_clocks(node):
    """The guest's clock, between two readings of the host's"""
    return time.monotonic(), float(node.output("cut -d ' ' -f 1 /proc/uptime")), time.monotonic()


def test_a_guests_clock_keeps_the_hosts_pace(node0):
    before_start, start, after_start = read_clocks(node0)
    time.sleep(2)
    before_end, end, after_end = read_clocks(node0)
    assert end - start >= (before_end - after_start) / TOLERANCE - TICK
    assert end - start <= (after_end - before_start) * TOLERANCE + TICK


def test_an_emulated_guest_does_not_measure_its_clock(node0):
    log = (node0.directory / "kernel.log").read_text()
    assert "kvm-clock" in log or "tsc_early_khz=" in log
