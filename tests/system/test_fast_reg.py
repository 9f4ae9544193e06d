# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Fast registration, as a consumer in the kernel sees it."""

import pytest

from .admin import log_since_load
from .consumer import behaving, notes, play, play_counting, start
from .setups import DEBUG, NEW, OTHER_CARDS, VARIANTS
from .test_storage import FAST, fast

pytestmark = pytest.mark.lab(FAST, full=[fast(OTHER_CARDS), fast(DEBUG.but(iommu=True))])


def test_peer_cannot_use_a_dead_key(cluster):
    # A completion that did not wait for the slow command would leave the key time to work.
    with behaving(cluster, command_delay=10):
        play(cluster, "dead_keys_open_nothing")


def test_requests_behave_like_any_other(cluster):
    play(cluster, "keys_open_only_what_was_asked", "key_changes_keep_their_order",
         "fenced_invalidation_waits_for_a_read", "key_changes_are_flushed", "tags_come_round")


def test_one_command_serves_all_invalidations(cluster):
    results = play_counting(cluster, "cmd.SYNC_TPT", "many_keys_end_together")
    assert [commands for _, commands in results] == [1, 1]


@pytest.mark.lab(full=[FAST, fast(NEW, "num_mpt=262144")])
def test_tavor_mode_has_the_regions_that_its_log_names(cluster, node1):
    limit = 1023 if "num_mpt" in cluster.config.params else 511
    assert notes(start(node1, "regions_run_out", count=3000)) == {"regions": limit}
    log = log_since_load(node1)
    assert f"Fast registration in software, for up to {limit} regions" in log
    assert "No keys left for fast registration" in log


@pytest.mark.lab(NEW)
def test_off_by_default(cluster):
    play(cluster, "fast_registration_is_absent")


@pytest.mark.lab(full=[fast(VARIANTS).but(subnet=False)])
def test_hidden_memory_rules_it_out_in_tavor_mode_only(node0, node1):
    for node, tavor_mode, mem_free in ((node0, 1, 0), (node1, 0, 1)):
        start(node, "fast_registration_is_absent", card=tavor_mode).wait()
        start(node, "dead_keys_open_nothing", card=mem_free).wait()
        assert log_since_load(node).count("fast_reg has no effect: the card's memory is hid") == 1
