# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""The 14 module parameters that the stock driver has too."""

import re

import pytest

from lab.traffic import pingpong

from .admin import PARAMETERS, counting, fields, files, interrupts, log_since_load
from .setups import NEW, OTHER_CARDS

DEFAULTS = {"debug_level": 0, "msi_x": 1, "tune_pci": 0, "fw_cmd_doorbell": 0,
            "catas_reset_disable": 0, "num_qp": 65536, "rdb_per_qp": 4, "num_cq": 65536,
            "num_mcg": 8192, "num_mpt": 131072, "num_mtt": 1048576, "num_udav": 32768,
            "fmr_reserved_mtts": 262144, "log_mtts_per_seg": 3}
WRITABLE = {"debug_level", "fw_cmd_doorbell", "catas_reset_disable"}
SIZES = [name for name in DEFAULTS if name.startswith(("num_", "rdb_", "fmr_"))]

SWITCHES = {"debug_level": 1, "msi_x": 0, "tune_pci": 1, "fw_cmd_doorbell": 1,
            "catas_reset_disable": 1}
# As typed, and as corrected.
CORRECTIONS = {"num_qp": (3000, 4096), "rdb_per_qp": (9, 16), "num_cq": (1000, 1024),
               "num_mcg": (100, 128), "num_mpt": (5000, 8192), "num_mtt": (100000, 131072),
               "num_udav": (-1, 32768), "fmr_reserved_mtts": (131072, 65536),
               "log_mtts_per_seg": (6, 3)}


def typed(values):
    return " ".join(f"{name}={value}" for name, value in values.items())


TUNING = typed(SWITCHES | {name: given for name, (given, _) in CORRECTIONS.items()})
tuned = pytest.mark.lab(full=[NEW.but(params=TUNING), NEW.but(params=TUNING, driver="stock"),
                              OTHER_CARDS.but(params=TUNING)])


def parameters(node):
    return {name: int(value) for name, value in files(node, PARAMETERS, " ".join(DEFAULTS)).items()}


def limits(node):
    return fields(node.output("ibv_devinfo -v"))


def read_request(node):
    """The size of the card's PCIe or PCI-X reads."""
    shown = node.output("pci=$(lab_pci); lspci -vv -s ${pci##*/} 2>/dev/null")
    return int(re.search(r"(?:MaxReadReq |RBC=)(\d+)", shown)[1])


def test_defaults_and_modes(node0):
    modes = fields(node0.output(f"cd {PARAMETERS}; stat -c '%n: %a' *"))

    assert parameters(node0) == DEFAULTS
    assert {name: modes[name] for name in DEFAULTS} == {
        name: "644" if name in WRITABLE else "444" for name in DEFAULTS}


def test_switches_are_off_by_default(node0):
    with counting(node0) as grown:
        limits(node0)

    assert grown["cmd.TOTAL"] > 0 == grown["doorbell.command"]
    assert read_request(node0) < 4096


@tuned
def test_sizes_are_corrected_and_logged(cluster):
    for node in cluster.nodes:
        assert parameters(node) == SWITCHES | {name: right
                                               for name, (_, right) in CORRECTIONS.items()}
        log = (node.directory / "kernel.log").read_text()
        for name, (_, right) in CORRECTIONS.items():
            assert re.search(rf"{name}\b.*\b{right}\b", log), name


@tuned
def test_sizes_set_the_limits(cluster):
    for node in cluster.nodes:
        shown = limits(node)

        # The firmware and the kernel keep some entries of each table.
        assert 2048 < int(shown["max_qp"]) < 4096
        assert 512 < int(shown["max_cq"]) < 1024
        assert 4096 < int(shown["max_mr"]) < 8192
        assert shown["max_qp_rd_atom"] == "16"
        assert shown["max_mcast_grp"] == ("128" if cluster.config.driver == "stock" else "112")


@tuned
def test_tune_pci_raises_the_read_size(cluster):
    assert [read_request(node) for node in cluster.nodes] == [4096, 4096]


@tuned
def test_traffic_with_intx_and_command_doorbells(cluster, node0, node1):
    with counting(node0) as mem_free, counting(node1) as tavor:
        pingpong(node0, node1, "rc", "--iters=20 --events")

    for node, grown in ((node0, mem_free), (node1, tavor)):
        assert re.fullmatch(r"ib_mthca@pci:[\da-f:.]+", *interrupts(node))
        assert grown["interrupt.intx"] > 0 == grown["interrupt.msix"]
    assert mem_free["doorbell.command"] >= mem_free["cmd.TOTAL"] > 0
    assert tavor["cmd.TOTAL"] > 0 == tavor["doorbell.command"]


@pytest.mark.lab(full=[NEW.but(subnet=False, params=typed(dict.fromkeys(
    [*SIZES, "log_mtts_per_seg"], 0)))])
def test_zero_sizes_become_the_defaults(cluster):
    assert [parameters(node) for node in cluster.nodes] == [DEFAULTS, DEFAULTS]


@pytest.mark.lab(full=[NEW.but(params=f"log_mtts_per_seg={shift} num_mtt=65536")
                       for shift in (1, 5)])
def test_traffic_with_the_smallest_and_largest_segments(node0, node1):
    for job in pingpong(node0, node1, "rc", "--iters=4 --events --chk --size=1000000"):
        assert "4 iters in" in job.stdout and "invalid data" not in job.stdout


@pytest.mark.lab(full=[NEW.but(params="num_qp=1 num_cq=1 num_mpt=1 num_mcg=1 rdb_per_qp=100000")])
def test_sizes_beyond_the_hardware_are_corrected_per_card(cluster, node0, node1):
    for node in cluster.nodes:
        log = log_since_load(node)
        for name in ("num_qp", "num_cq", "num_mpt", "num_mcg", "rdb_per_qp"):
            assert re.search(rf"^ib_mthca [\da-f:.]+: .*{name}\b", log, re.MULTILINE), name

    for job in pingpong(node0, node1, "rc", "--iters=4 --events"):
        assert "4 iters in" in job.stdout


@pytest.mark.lab(full=[NEW.but(subnet=False)])
def test_tables_that_do_not_fit_fail_the_probe(node1):
    node1.run("lab-driver none; insmod $LAB_MODULES/ib_mthca.ko num_qp=1048576")

    assert "failed with error -12" in log_since_load(node1)
    assert node1.output("ls /sys/class/infiniband") == ""
    assert node1.counts("objects")["running"] == 0


@pytest.mark.lab(full=[NEW.but(subnet=False, driver=driver) for driver in ("new", "stock")])
def test_catas_reset_disable_leaves_a_failed_card_alone(cluster):
    cluster.run(f"echo 1 >{PARAMETERS}/catas_reset_disable")
    resets = [node.counts()["resets"] for node in cluster.nodes]

    cluster.run("""
        failure_logged() { [[ $(busybox dmesg) = *'Catastrophic error detected: '* ]]; }
        lab-ctl fault catastrophic answering
        lab_wait failure_logged
        sleep 2
        lab_device""")

    assert [node.counts()["resets"] for node in cluster.nodes] == resets
    cluster.run("lab-driver none")
