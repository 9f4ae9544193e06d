# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Cards whose firmware or board is not the usual one."""

from contextlib import contextmanager

import pytest

from lab.traffic import pingpong

from .admin import counting, fields, log_since_load, smp_set, wait_for_ping
from .consumer import behaving
from .setups import NEW, STOCK

TOPSPIN = NEW.but(cards="arbel:vendor=topspin:msix-vectors=2,"
                        "tavor:vendor=topspin:ddr-size=256:rom=on")

on_both_drivers = pytest.mark.lab(full=[NEW, STOCK])


@contextmanager
def flashed(cluster, params="", **keys):
    """Load the driver on cards with other firmware."""
    config = cluster.config
    cluster.run("lab-driver none")
    with behaving(cluster, **keys):
        cluster.prepare(config.but(params=params))
        yield
        cluster.run("lab-driver none")
    cluster.config = config


def assert_traffic_flows(node0, node1):
    for kind in ("rc", "ud"):
        for job in pingpong(node0, node1, kind, "--iters=20 --events --chk"):
            assert "20 iters in" in job.stdout and "invalid data" not in job.stdout


@on_both_drivers
def test_old_firmware_with_few_features(cluster, node0, node1):
    with flashed(cluster, "msi_x=0 fw_cmd_doorbell=1", firmware="1.0.800", srq="off",
                 command_doorbells="off", uar_area=1, inta_pin=37, registers="moved"):
        with counting(node0) as grown:
            assert_traffic_flows(node0, node1)

        assert grown["cmd.TOTAL"] > 0 == grown["doorbell.command"]
        assert grown["interrupt.intx"] > 0
        for node in cluster.nodes:
            assert " is old" in log_since_load(node)
            refusal = node.run("ibv_srq_pingpong", check=False)
            assert "Couldn't create SRQ" in refusal.stderr
            if cluster.config.driver == "new":
                assert fields(node.output("ibv_devinfo -v"))["max_srq"] == "0"


@on_both_drivers
def test_firmware_with_every_rate_and_moved_registers(cluster, node0, node1):
    with flashed(cluster, registers="moved", rate_mask=15), counting(node0) as grown:
        assert_traffic_flows(node0, node1)

    assert grown["interrupt.msix"] > 0


@on_both_drivers
def test_another_vendors_board_with_early_firmware(cluster, node0, node1):
    with flashed(cluster, "fw_cmd_doorbell=1", oui=0x00066A, system_guid=0x5AD00000412AB,
                 vendor_data="cisco", firmware="4.6.2", command_doorbells="on"):
        assert_traffic_flows(node0, node1)
        for node in cluster.nodes:
            shown = fields(node.output("ibv_devinfo"))
            assert shown["vendor_id"] == "0x066a"
            assert shown["sys_image_guid"] == "0005:ad00:0004:12ab"
            assert shown["node_guid"].startswith("0006:6a") and shown["board_id"].startswith("MT_")
            assert node.counts()["doorbell.command"] > 0


@on_both_drivers
def test_a_wrong_mkey_is_trapped_to_the_manager(cluster, node0, node1):
    notices = "grep -c 'num:256 ' /lab/node0/opensm0.log || :"
    before = int(node0.output(notices))

    with behaving(cluster, key_traps="on"):
        smp_set(node1, "0", "portinfo Mkey=0x1234 ProtectBits=2")
        assert node0.run("smpquery -P 1 -t 300 -D nodeinfo 0,1", check=False).status
        smp_set(node1, "0", "portinfo Mkey=0 ProtectBits=0 MkeyViolations=0", m_key=0x1234)
        node0.run(f"noticed() {{ (( $({notices}) > {before} )); }}; lab_wait noticed")
    wait_for_ping(node1, "node0")


@pytest.mark.lab(full=[TOPSPIN, TOPSPIN.but(driver="stock")])
def test_topspin_boards_and_too_few_vectors(node0, node1):
    assert_traffic_flows(node0, node1)

    for node in (node0, node1):
        assert node.output("cat $(lab_pci)/vendor") == "0x1867"
    assert node0.counts()["interrupt.intx"] > 0 == node0.counts()["interrupt.msix"]
