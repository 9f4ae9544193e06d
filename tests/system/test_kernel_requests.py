# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Work requests of every kind from kernel QPs, up to the queues' limits."""

import pytest

from .consumer import (behaving, driver_messages, on_both_drivers, on_this_driver, play,
                       play_counting)
from .setups import BOTH_ARBELS, DEBUG, NEW, OTHER_CARDS, STOCK, VARIANTS


@pytest.mark.lab(NEW, full=[OTHER_CARDS, BOTH_ARBELS, STOCK])
def test_management_qps_send_and_receive_on_every_port(cluster):
    """More queries than the send ring has slots."""
    cabled = 2 if cluster.config.port2 else 1
    for notes, sent in play_counting(cluster, "messages.mlx", "management_qps", count=130):
        assert notes["active_ports"] == cabled
        assert sent >= 3 * 130 * cabled


@on_both_drivers
@pytest.mark.parametrize("kind", ["rdma", "immediate_data", "atomics"])
def test_requests_move_the_right_bytes(cluster, kind):
    play(cluster, kind)


@on_this_driver
def test_inline_data_is_copied_at_the_post(cluster):
    for notes, inline in play_counting(cluster, "wqe.inline", "inline_data"):
        assert inline >= notes["inline"] > 0


@on_this_driver
def test_empty_entries_are_left_out(cluster):
    play(cluster, "empty_entries")


@on_both_drivers
def test_lists_longer_than_a_doorbell_complete_in_order(cluster):
    play(cluster, "long_lists")


@on_this_driver
def test_long_lists_also_suit_a_chip_that_follows_links_and_records(cluster):
    with behaving(cluster, obey="link", send_from="record"):
        play(cluster, "long_lists")


@pytest.mark.lab(full=[NEW])
def test_queue_counters_wrap(cluster):
    """Each round puts 1,540 requests through each ring, whose counters have 16 bits."""
    play(cluster, "long_lists", count=44)


@on_this_driver
def test_full_queues_refuse_quietly_and_recover(cluster):
    before = [len(driver_messages(node)) for node in cluster.nodes]
    play(cluster, "full_send_queue", "full_receive_queues", count=100_000)
    for node, lines in zip(cluster.nodes, before):
        assert len(driver_messages(node)) - lines <= 3


@on_this_driver
def test_too_many_entries_leave_the_queue_intact(cluster):
    with behaving(cluster, obey="link"):
        play(cluster, "too_many_entries")


@on_this_driver
def test_the_advertised_gather_count_works_and_one_more_is_refused(cluster):
    for notes in play(cluster, "advertised_entries"):
        assert notes["entries"] >= 27


@on_both_drivers
def test_shared_receive_queues(cluster):
    play(cluster, "srq_order", "srq_limit", "srq_last_wqe")


@pytest.mark.lab(NEW, full=[OTHER_CARDS, VARIANTS])
def test_address_handles_read_back_and_carry_datagrams(cluster):
    (_, (_, card_writes)) = play_counting(cluster, "mmio.ddr", "address_handles", count=16)
    assert (card_writes == 0) == (cluster.config == VARIANTS)


@pytest.mark.lab(full=[DEBUG, VARIANTS])
def test_the_scenarios_also_pass_under_the_kernels_checkers_and_behind_an_iommu(cluster):
    play(cluster, "management_qps", "rdma", "immediate_data", "atomics", "inline_data",
         "empty_entries", "full_receive_queues", "advertised_entries", "srq_order",
         "address_handles", "drain_then_arm", "arm_over_announced_entries", "purge_on_destroy",
         "third_send_fails", "flush_full_rings", "flush_late_receives", "send_error_to_rts",
         "drain_connected", "resize_under_traffic", count=8)
