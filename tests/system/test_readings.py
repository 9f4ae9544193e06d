# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Cards that take the other reading of what the hardware reference has not settled.

The stock driver runs on them too. That shows that a real card may be like this.
"""

import re

import pytest

from lab.traffic import pingpong

from .admin import log_since_load, wait_for_ping
from .consumer import behaving, play
from .setups import NEW, STOCK
from .test_firmware import flashed

LARGE_PAGES, PACKED_RUNS, FURTHER_VECTOR = "Pages of 2 MiB", "Packed translations", "MSI-X vector 3"

# Each key, its other value, and what this driver then does without
READINGS = {
    "reserved-fields": ("obeyed", []),
    "reserved-bits": ("set", []),
    "error-buffer": ("leftover", []),
    "closed-tables": ("refused", []),
    "event-queues": ("three", [FURTHER_VECTOR]),
    "event-unmap": ("refused", []),
    "port-undo": ("grudging", []),
    "page-sizes": ("small", [LARGE_PAGES]),
    "mtt-runs": ("aligned", [PACKED_RUNS]),
    "ring-start": ("ignored", [LARGE_PAGES, PACKED_RUNS]),
    "init-flush": ("silent", [FURTHER_VECTOR, LARGE_PAGES, PACKED_RUNS]),
    "mlx-inline": ("crc", []),
    "mtt-address": ("relative", []),
    "unread-limits": ("zero", []),
    "srq-events": ("context", []),
}
# These need no new start of the driver.
BEHAVIOURS = {"arming": "lax", "obey": "link", "send-from": "record", "short-receive": "continue",
              "last-wqe-erratum": "on", "command-order": "random"}
SCENARIOS = "rdma", "srq_limit", "arm_over_new_entries", "management_qps"

pytestmark = pytest.mark.boot("readings")

QUIET = NEW.but(subnet=False)
on_both_drivers = pytest.mark.lab(QUIET, full=[QUIET.but(driver="stock")])


def test_the_lists_here_are_the_models(node0):
    usual = node0.model("get")
    node0.model("set readings=other")
    changed = dict(node0.model("get").items() - usual.items())
    node0.model("set readings=usual")
    assert changed == {key: value for key, (value, _) in READINGS.items()} | BEHAVIOURS


@on_both_drivers
@pytest.mark.parametrize("key", READINGS)
def test_a_card_with_one_other_reading_loads_and_moves_data(cluster, key):
    value, given_up = READINGS[key]
    ours = cluster.config.driver == "new"
    # A leftover error shows only if the health watch runs before INIT_HCA.
    keys = {key: value, "command_delay": 30 if key == "error-buffer" else 0}
    with flashed(cluster, "comp_vectors=2 fast_reg=1" if ours else "", **keys):
        cluster.run("lab-ctl set command-delay=0")
        play(cluster, *SCENARIOS, *["keys_open_only_what_was_asked"] * ours)
        for node in cluster.nodes if ours else ():
            assert re.findall("(?m): (.*) (?:could not be shown|delivers nothing)",
                              log_since_load(node)) == given_up


@on_both_drivers
@pytest.mark.parametrize("key", BEHAVIOURS)
def test_a_card_with_one_other_behaviour_moves_data(cluster, key):
    with behaving(cluster, **{key: BEHAVIOURS[key]}):
        play(cluster, *SCENARIOS)


@pytest.mark.lab(NEW, STOCK)
def test_a_card_with_all_other_readings_serves_programs_and_ip(cluster, node0, node1):
    keys = {key: value for key, (value, _) in READINGS.items()} | BEHAVIOURS
    with flashed(cluster, **keys):
        wait_for_ping(node0, "node1")
        play(cluster, *SCENARIOS)
        for kind in "rc", "ud", "srq":
            for job in pingpong(node0, node1, kind, "--iters=20 --events --chk"):
                assert "20 iters in" in job.stdout and "invalid data" not in job.stdout


@on_both_drivers
@pytest.mark.parametrize("nth", [1, 5, 6])
def test_a_bad_status_from_a_closed_port_does_not_stop_the_probe(cluster, nth):
    cluster.run("lab-driver none; "
                f"lab-ctl fault command corrupt opcode=MAD_IFC nth={nth} offset=4 value=0x001c0000")
    cluster.prepare(cluster.config)
    play(cluster, "rdma")
    # Until the chip is reset, the model excuses most broken rules.
    cluster.run("lab-driver none")


@pytest.mark.lab(QUIET)
@pytest.mark.parametrize("fault, retreat", [
    ("fail opcode=SW2HW_EQ nth=4", "those below it"),
    ("fail opcode=SW2HW_EQ nth=2", "the INTx line"),
    ("fail opcode=MAP_EQ", "the INTx line"),
    ("never opcode=NOP", "the INTx line")])
def test_interrupts_that_cannot_be_set_up_give_way_to_simpler_ones(cluster, fault, retreat):
    cluster.run(f"lab-driver none; lab-ctl fault command {fault}; lab-driver new comp_vectors=2")
    play(cluster, "arm_over_new_entries")
    for node in cluster.nodes:
        assert f"falling back to {retreat}" in log_since_load(node)
