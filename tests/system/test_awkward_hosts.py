# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Bring-up where BARs, bus settings or host memory are out of the ordinary."""

import pytest

from lab import Config
from soak.rig import CHECKED, PLAIN, Rig

from .admin import counting, log_since_load

# Behind a bridge, BAR 0 cannot lie above 4 GiB. Below that, two large memories leave no room.
UNUSUAL_BARS = PLAIN.but(root_ports=False, cards="sinai:uar-size=2+tavor:ddr-size=1024:uar-size=32"
                         "+arbel:ddr=hidden:uar-size=16+arbel-compat:ddr-size=1024:uar-size=1")
HIDDEN_MEMORY = PLAIN.but(cards="sinai+tavor:ddr=hidden")
WRONG_BARS = Config(cards="sinai:bar0-size=512+arbel-compat:bar0-size=2048", driver="none")

# Values that neither a BIOS nor a reset leaves there
BUS_SETTINGS = {"sinai": {"CAP_EXP+8.w": "1810", "CAP_EXP+10.w": "0088"},
                "tavor": {"CAP_PCIX+2.w": "0016"}}


@pytest.mark.lab(full=[WRONG_BARS])
def test_register_bar_of_the_wrong_size_is_refused_untouched(node0):
    with counting(node0, 0) as small, counting(node0, 1) as large:
        node0.run(f"insmod {node0.build('.')}")

    for kibibytes, grown in ((512, small), (2048, large)):
        assert f"BAR 0 has {kibibytes} KiB of memory, not 1024" in log_since_load(node0)
        assert grown["mmio.read"] == grown["mmio.write"] == 0
    assert node0.output("ls /sys/class/infiniband; rmmod ib_mthca") == ""


@pytest.mark.lab(full=[UNUSUAL_BARS])
def test_traffic_with_high_bars_and_doorbell_bars_of_other_sizes(cluster):
    rig = Rig(cluster)
    for job in rig.each("head -n 6 $card/resource"):
        starts = [int(line.split()[0], 16) for line in job.stdout.splitlines()]
        assert min(filter(None, starts)) >= 2**32
    rig.audit()


@pytest.mark.lab(full=[HIDDEN_MEMORY])
def test_bus_settings_outlast_probe_and_recovery(cluster):
    def setpci(card, words):
        return card.start(f"setpci -s ${{card##*/}} {' '.join(words)}").wait().stdout.split()

    def assert_kept():
        for card in rig.cards:
            assert setpci(card, BUS_SETTINGS[card.name]) == [*BUS_SETTINGS[card.name].values()]

    rig = Rig(cluster)
    rig.set_bound(False)
    for card in rig.cards:
        setpci(card, map("=".join, BUS_SETTINGS[card.name].items()))
    rig.set_bound(True)
    assert_kept()
    with rig.traffic():
        rig.model("fault catastrophic silent")
    assert_kept()


@pytest.mark.lab(full=[PLAIN.but(kernel_args="swiotlb=force", driver="new", subnet=True,
                                 cards="sinai,arbel-compat")])
def test_bounce_buffers_serve_the_kernel_and_refuse_processes(cluster, node0):
    assert " 0% packet loss" in node0.output("ping -c 3 -i 0.2 -W 60 -s 9000 -p 5aa5 node1")
    for job in cluster.run("ibv_rc_pingpong", check=False):
        assert job.status == 1
    for node in cluster.nodes:
        assert "boot without swiotlb=force" in log_since_load(node)


@pytest.mark.lab(full=[CHECKED.but(kernel_args=f"{CHECKED.kernel_args} page_poison=1 "
                                               "debug_objects")])
def test_context_memory_is_zero_though_free_pages_are_poisoned(cluster):
    """The model reads each page that it is lent, for rule INIT-5."""
    rig = Rig(cluster)
    with rig.traffic():
        rig.model("fault catastrophic answering")
    rig.audit()
    counts = rig.node.counts()
    assert counts["cmd.MAP_ICM"] > 0 and "tolerated.INIT-5" not in counts
