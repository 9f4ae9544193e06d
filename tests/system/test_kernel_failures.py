# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""A kernel consumer on a chip that fails, or on a machine that is out of memory."""

import time

import pytest

from .admin import marked_tasks_get_no_memory, port_file
from .consumer import driver_messages, notes, play, play_counting, start
from .other_kernels import REAL_TIME
from .setups import DEBUG, NEW, OTHER_CARDS, VARIANTS

EVENTS_THAT_NAME_AN_OBJECT = (0x00, 0x04, 0x05, 0x12, 0x13, 0x14)
STORES_PER_ADDRESS_VECTOR = 4


def recovering(config):
    """The scenarios need no subnet, and those that kill the chip wait for the device's removal."""
    return config.but(params="cmd_timeout=10 recovery_window=0 recover_in_place=0 num_udav=16",
                      subnet=False)


def outlive_the_chip(cluster, scenario, **options):
    """Play a scenario that kills the chip, and then one that needs it back."""
    resets = [node.counts()["resets"] for node in cluster.nodes]
    for job in [start(node, scenario, "rdma", **options) for node in cluster.nodes]:
        notes(job)
    for node, before in zip(cluster.nodes, resets):
        assert node.counts()["resets"] > before


@pytest.mark.lab(full=[recovering(DEBUG), recovering(OTHER_CARDS), recovering(VARIANTS),
                       recovering(REAL_TIME)])
@pytest.mark.parametrize("fault", [
    "catastrophic:silent", pytest.param("catastrophic:answering", marks=pytest.mark.full)])
def test_requests_on_a_dead_chip_are_flushed_once_and_draining_returns(cluster, fault):
    outlive_the_chip(cluster, "drain_dead_chip", variant=fault)


@pytest.mark.lab(full=[recovering(NEW), recovering(OTHER_CARDS)])
def test_silent_firmware_costs_one_timeout_for_200_objects(cluster):
    def unanswered_and_timed_out(node):
        return (node.counts()["fault.fired"], int(port_file(node, "hw_counters/command_timeouts")))

    # Otherwise the peer's reset takes the link down, and ib_core asks about it.
    ports = (1, 2) if cluster.config.port2 else (1,)
    for port in ports:
        cluster.nodes[0].model(f"cable pull {port}")
    play(cluster, "rdma")
    before = [unanswered_and_timed_out(node) for node in cluster.nodes]
    outlive_the_chip(cluster, "destroy_on_silent_firmware", count=200)
    for port in ports:
        cluster.nodes[0].model(f"cable plug {port}")

    for node, (unanswered, timed_out) in zip(cluster.nodes, before):
        assert unanswered_and_timed_out(node) == (unanswered + 1, timed_out + 1)


@pytest.mark.lab(full=[VARIANTS.but(params="recovery_window=0 recover_in_place=0", subnet=False)])
def test_a_silent_card_does_not_hold_up_another(node1):
    """The second card is used from start to finish within one command's wait on the first."""
    fired = node1.counts()["fault.fired"]
    stuck = start(node1, "destroy_on_silent_firmware", "rdma", count=200)
    while stuck.running and node1.counts()["fault.fired"] == fired:
        time.sleep(0.1)

    notes(start(node1, "rdma", "srq_order", card=1))
    assert node1.counts("objects")["commands"] == 1

    node1.model("fault catastrophic silent")
    notes(stuck)


@pytest.mark.lab(recovering(NEW), full=[recovering(VARIANTS)])
@pytest.mark.parametrize("command", ["HW2SW_CQ", *(
    pytest.param(name, marks=pytest.mark.full) for name in ("2RST_QP", "HW2SW_SRQ", "HW2SW_MPT"))])
def test_a_chip_that_refuses_to_release_is_stopped_before_memory_is_freed(cluster, command):
    outlive_the_chip(cluster, "destroy_refused", variant=command)


@pytest.mark.lab(recovering(NEW), full=[recovering(VARIANTS)])
@pytest.mark.parametrize("offset", [
    pytest.param(0x10, id="group"), pytest.param(0x20, id="member", marks=pytest.mark.full)])
def test_a_qp_can_leave_a_group_that_the_firmware_has_forgotten(cluster, offset):
    outlive_the_chip(cluster, "leave_forgotten_group", variant=offset)


@pytest.mark.lab(full=[recovering(DEBUG)])
def test_destroying_succeeds_while_every_allocation_fails(cluster):
    with marked_tasks_get_no_memory(cluster):
        play(cluster, "destroy_without_memory")


@pytest.mark.lab(full=[recovering(DEBUG)])
def test_qps_come_and_go_without_io_while_memory_is_full(cluster):
    for result in play(cluster, "create_without_io", count=6):
        assert result["reclaims"] > 0


@pytest.mark.lab(recovering(NEW), full=[recovering(OTHER_CARDS)])
def test_address_handles_move_to_host_memory_when_the_cards_table_is_full(cluster):
    (_, (_, few)) = play_counting(cluster, "mmio.ddr", "address_handles", count=16)
    (_, (_, many)) = play_counting(cluster, "mmio.ddr", "address_handles", count=64)
    # ib_core's own handles take slots too, and come and go. 48 more would take 192 stores.
    assert many > 0 and abs(many - few) <= 2 * STORES_PER_ADDRESS_VECTOR


@pytest.mark.lab(full=[recovering(DEBUG), recovering(OTHER_CARDS)])
def test_forged_completions_and_events_are_dropped(cluster):
    for node in cluster.nodes:
        queue = node.model("list eq")["eq"]
        for kind in EVENTS_THAT_NAME_AN_OBJECT:
            node.model(f"fault eqe type={kind} number=0xfffff0 eq={queue}")
    play(cluster, "forged_completions")
    for node in cluster.nodes:
        assert any("names no outstanding request" in line for line in driver_messages(node))

    # Until the chip is reset, the model now excuses most broken rules.
    cluster.run(f"lab-driver new {cluster.config.params}")
