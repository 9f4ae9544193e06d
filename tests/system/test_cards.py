# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Each kind of card: its names, its interrupts, and traffic through each of its ports."""

import re

import pytest

from lab.traffic import PINGPONG_PORT, serve_and_connect

from .admin import BANNER, DEVICE, counting, files, interrupts, log_since_load
from .setups import NEW, OTHER_CARDS, VARIANTS

HCA_TYPES = {"tavor": "MT23108", "arbel-compat": "MT25208 (MT23108 compat mode)",
             "arbel": "MT25208", "sinai": "MT25204"}
ITERATIONS = 10


def pci_name(node, card=0):
    return node.output(f"lab_pci {card}").rpartition("/")[2]


def test_module_claims_the_ten_pci_ids(node0):
    aliases = node0.output("modinfo -F alias $LAB_MODULES/ib_mthca.ko").split()

    assert sorted(aliases) == sorted(f"pci:v0000{vendor}d0000{device}sv*sd*bc*sc*i*"
                                     for vendor in ("15B3", "1867")
                                     for device in ("5A44", "6278", "6282", "6274", "5E8C"))


@pytest.mark.lab(NEW, full=[OTHER_CARDS])
def test_sysfs_and_log_name_the_card(cluster):
    for node in cluster.nodes:
        kind = node.cards[0].type
        shown = files(node, DEVICE, "hca_type hw_rev board_id fw_ver node_type")

        assert shown["hca_type"] == HCA_TYPES[kind]
        assert shown["hw_rev"] == {"tavor": "a1", "arbel-compat": "20"}.get(kind, "a0")
        assert shown["fw_ver"] == node.model("get")["firmware"]
        assert re.fullmatch(r"MT_\w+", shown["board_id"])
        assert shown["node_type"] == "1: CA"
        assert node.output(f"lab_device; readlink -f {DEVICE}/device/driver").split() == [
            "mthca0", "/sys/bus/pci/drivers/ib_mthca"]
        assert re.match(f"{BANNER} v.*\nib_mthca: Initializing {pci_name(node)}\n",
                        log_since_load(node))


@pytest.mark.lab(NEW, full=[OTHER_CARDS])
def test_msix_vectors_have_their_names(cluster):
    roles = ["comp", "async", "cmd"] + [f"comp{cpu}" for cpu in range(1, cluster.config.cpus)]
    for node in cluster.nodes:
        handlers, pci = interrupts(node), pci_name(node)

        assert sorted(handlers, key=handlers.get) == [f"ib_mthca-{role}@pci:{pci}"
                                                      for role in roles]
        assert node.counts()["interrupt.msix"] > 0


@pytest.mark.lab(full=[VARIANTS])
def test_two_cards_share_an_intx_line(cluster, node0):
    handlers = interrupts(node0)
    assert list(handlers) == [f"ib_mthca@pci:{pci_name(node0, card)}" for card in (0, 1)]
    assert len({irq for irq, _ in handlers.values()}) == 1

    with counting(node0, 0) as first, counting(node0, 1) as second:
        cluster.run("""
            pingpong() {
                ibv_rc_pingpong -d $(lab_device $1) -p 1860$1 --events --iters=100 --chk $2
            }
            if [ $NODE = 0 ]; then
                pingpong 0 & first=$!
                pingpong 1 & second=$!
                lab_wait lab_listening 18600
                lab_wait lab_listening 18601
            fi
            lab-sync listening
            if [ $NODE = 1 ]; then
                pingpong 0 node0 & first=$!
                pingpong 1 node0 & second=$!
            fi
            wait $first
            wait $second""")

    for grown in (first, second):
        assert grown["messages.rc"] == 100
        assert grown["interrupt.intx"] > 0 == grown["interrupt.msix"]


@pytest.mark.lab(full=[OTHER_CARDS, OTHER_CARDS.but(driver="stock"),
                       VARIANTS, VARIANTS.but(driver="stock")])
@pytest.mark.parametrize("kind", ["rc", "ud"])
def test_every_cable_carries_verbs_and_ip(cluster, node0, node1, kind):
    assert len(cluster.config.cabling) == 2
    for subnet, (plug, _) in enumerate(cluster.config.cabling):
        card = plug.card.slot
        device = f"/sys/class/infiniband/$(lab_device {card})"
        sent = f"cat {device}/ports/{plug.port}/counters/port_xmit_data"
        command = (f"ibv_{kind}_pingpong -d $(lab_device {card}) -i {plug.port} --events --chk "
                   f"--size=2048 --iters={ITERATIONS}")
        words = int(node1.output(sent))

        jobs = serve_and_connect(node0, command, PINGPONG_PORT, node1,
                                 f"{command} 10.0.{subnet}.1")

        assert not any("invalid data" in job.stdout for job in jobs)
        assert 4 * (int(node1.output(sent)) - words) >= ITERATIONS * 2048
