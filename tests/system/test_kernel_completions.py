# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Completions and their events, as a kernel consumer sees them."""

import errno
from itertools import cycle, product

import pytest

from .consumer import (behaving, driver_messages, on_both_drivers, on_this_driver, play,
                       play_counting)
from .setups import NEW

LOOPS = ("drain_then_arm", "arm_then_poll")
ARMINGS = ("strict", "lax")
LANDINGS = ("prompt", "random", "before-arm", "after-arm")


def stream_completions(cluster, loop, arming, completions, **options):
    share = completions // len(LANDINGS)
    for landing in LANDINGS:
        with behaving(cluster, arming=arming, completions=landing, completion_delay=50):
            for notes in play(cluster, loop, count=share, **options):
                assert notes["completions"] >= share


@on_this_driver
@pytest.mark.parametrize("arming", ARMINGS)
@pytest.mark.parametrize("loop", LOOPS)
def test_no_completion_is_stranded(cluster, loop, arming):
    stream_completions(cluster, loop, arming, 4000)


@on_this_driver
@pytest.mark.parametrize("arming", ARMINGS)
@pytest.mark.parametrize("loop", LOOPS)
def test_moderation_strands_none_either(cluster, loop, arming):
    stream_completions(cluster, loop, arming, 2000, variant="moderated")


@pytest.mark.lab(full=[NEW])
@pytest.mark.parametrize("arming", ARMINGS)
@pytest.mark.parametrize("loop", LOOPS)
def test_none_of_100000_completions_is_stranded(cluster, loop, arming):
    stream_completions(cluster, loop, arming, 100_000)


@on_both_drivers
def test_arming_over_new_entries_raises_an_event(cluster):
    for arming in ARMINGS:
        with behaving(cluster, arming=arming):
            play(cluster, "arm_over_new_entries")


@on_this_driver
def test_arming_over_announced_entries_reports_a_missed_event(cluster):
    for arming in ARMINGS:
        with behaving(cluster, arming=arming):
            play(cluster, "arm_over_announced_entries")


@on_both_drivers
def test_an_empty_poll_leaves_the_completion_untouched(cluster):
    play(cluster, "poll_empty_cq")


@on_both_drivers
def test_solicited_and_signalled_flags_take_effect(cluster):
    for notes, packets in play_counting(cluster, "packets.solicited", "solicited_and_signalled"):
        assert packets == notes["solicited"] > 0


@on_both_drivers
def test_a_fence_holds_a_send_behind_a_read(cluster):
    for obey in ("doorbell", "link"):
        with behaving(cluster, obey=obey):
            for notes, fenced in play_counting(cluster, "wqe.fenced", "fence"):
                assert fenced == notes["fenced"] > 0


@on_both_drivers
@pytest.mark.parametrize("verb", ["destroy", "reset"])
def test_a_dead_qps_completions_leave_its_cqs(cluster, verb):
    before = [driver_messages(node) for node in cluster.nodes]
    play(cluster, f"purge_on_{verb}")
    assert [driver_messages(node) for node in cluster.nodes] == before


def every_way_to_flush():
    """Each combination that either family can tell apart; only Tavor mode heeds `flush`."""
    memfree = product(("doorbell", "link"), ("doorbell", "record"), ("polled", "prompted"),
                      ("off", "on"))
    for flush, choices in zip(cycle(("all", "doorbell", "random")), memfree):
        yield dict(zip(("obey", "send_from", "error_receives", "last_wqe_erratum"), choices),
                   flush=flush)


@on_this_driver
def test_every_request_completes_once_after_an_error(cluster):
    for seed, choices in enumerate(every_way_to_flush()):
        with behaving(cluster, **choices):
            play(cluster, "third_send_fails", "flush_full_rings", "flush_late_receives",
                 "last_receive_fails", seed=seed)


@on_both_drivers
def test_a_send_error_can_be_recovered_from(cluster):
    for flush in ("all", "doorbell"):
        with behaving(cluster, flush=flush):
            play(cluster, "send_error_to_rts")


@on_both_drivers
def test_draining_a_connected_qp_returns(cluster):
    play(cluster, "drain_connected")


@on_this_driver
def test_draining_a_datagram_qp_returns(cluster):
    play(cluster, "drain_datagrams")


@on_this_driver
def test_draining_returns_on_firmware_that_needs_a_prompt(cluster):
    with behaving(cluster, error_receives="prompted", flush="doorbell"):
        play(cluster, "drain_connected")


@on_both_drivers
def test_resizing_keeps_entries_that_lie_across_the_wrap(cluster):
    play(cluster, "resize_across_the_wrap")


@on_this_driver
def test_resizing_under_traffic_loses_nothing(cluster):
    with behaving(cluster, completions="random", completion_delay=400, command_delay=1):
        play(cluster, "resize_under_traffic", count=40)


@on_both_drivers
def test_a_cq_cannot_shrink_below_its_content(cluster):
    error = errno.ENOMEM if cluster.config.driver == "stock" else errno.EINVAL
    assert play(cluster, "shrink_below_content") == [{"errno": error}] * 2
