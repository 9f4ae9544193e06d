# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""A correct host breaks no rule from reset to teardown, and the cards are those of chapter 03."""

import time

import pytest

from rig.commands import CommandFailed
from rig.life import live_a_life
from rig.management import GET, NODE_INFO, ask_firmware, mad
from rig.pci import CHIP_ID, MSIX_CAPABILITY, RESET
from rig.queues import connected
from rig.requests import SEND, Request
from rig.rules import CARDS, each, keys, on
from rig.vfio import BAR0, BAR2, BAR4, INTX, MSIX

MIB = 1 << 20

# PCI device ID, chip ID, MiB of BAR 4, firmware, board, ports, log of the work queue size
IDENTITIES = {
    "tavor": (0x5A44, 0x5A44, 128, (3, 5, 0), b"MT_0030000001", 2, 16),
    "arbel-compat": (0x6278, 0x6278, 128, (4, 8, 930), b"MT_00B0010001", 2, 16),
    "arbel": (0x6282, 0x6278, 0, (5, 3, 0), b"MT_0370130002", 2, 14),
    "sinai": (0x6274, 0x6274, 0, (1, 2, 0), b"MT_03B0120001", 1, 14),
}


@on(*CARDS)
@pytest.mark.parametrize("peer_card", ["tavor", "arbel"])
@each("interrupts", {"MSI-X": MSIX, "INTx": INTX})
def test_bring_up_traffic_and_teardown(attach, interrupts):
    live_a_life(attach(0), attach(1), interrupts)


@pytest.mark.parametrize("card, setting", [
    ("tavor", "ddr=hidden"), ("arbel", "ddr=visible"), ("arbel", "ddr=hidden"),
    ("tavor", "ddr-size=32"), ("sinai", "registers=moved"), ("sinai", "send-from=record"),
    ("tavor", "obey=link"), ("sinai", "obey=link"), ("sinai", "completions=random")])
def test_variants(model, attach, setting):
    for number in (0, 1):
        model.ask(f"{number} set {setting}")
    live_a_life(attach(0), attach(1))


def test_a_second_life_after_a_reset_in_full_flight(host, peer):
    connected(host, peer)[0].send(Request(SEND))
    live_a_life(host, peer)


def test_a_card_powers_off_when_its_client_leaves(host, peer, attach):
    connected(host, peer)[0].send(Request(SEND))
    host.pci.connection.close()
    assert not any(host.ask("objects").values())
    live_a_life(attach(0), peer)


@on("sinai")
@keys(reset_time=1000)
def test_a_host_that_waits_out_the_reset(attach):
    host = attach(0)
    host.pci.config(0)
    host.pci.set_register(RESET, 1)
    host.settle()
    time.sleep(1)
    host.pci.configure()
    assert host.query("QUERY_FW")[0x00, 31, 16] == 1284


@on(*CARDS)
def test_identity(card, host):
    device, chip, ddr, firmware, board, ports, log_queue = IDENTITIES[card]
    assert host.pci.config(0) == device << 16 | 0x15B3
    assert host.pci.register(CHIP_ID) & 0xFFFF == chip
    assert [host.pci.region_size(bar) for bar in (BAR0, BAR2, BAR4)] == [MIB, 8 * MIB, ddr * MIB]
    assert (host.fw[0x00, 15, 0], host.fw[0x04, 15, 0], host.fw[0x04, 31, 16]) == firmware
    adapter = host.query("QUERY_ADAPTER")
    assert b"".join(adapter.read(at, 4)[::-1] for at in range(0xF0, 0x100, 4)).strip(b"\0") == board
    assert (host.limits[0x34, 3, 0], host.limits[0x10, 23, 16]) == (ports, log_queue)
    node = ask_firmware(host, mad(GET, NODE_INFO))
    assert (node[0x40, 7, 0], node[0x5C, 15, 0]) == (ports, device)


def test_capability_list(card, cold):
    assert list(cold.pci.capabilities().values()) == (
        [0x40, 0x50, 0x60, 0x70] if card == "tavor" else [0x40, 0x48, 0x90, 0x84, 0x60])
    assert cold.pci.config(cold.pci.capabilities()[MSIX_CAPABILITY] + 4) == 0x82000


@on("sinai")
@keys(vendor="topspin", msix="off", firmware="1.0.800", srq="off", rate_mask=5, inta_pin=40)
def test_keys_change_what_the_card_reports(attach):
    host = attach(0).bring_up(interrupts=INTX)
    assert host.pci.config(0) & 0xFFFF == 0x1867
    assert MSIX_CAPABILITY not in host.pci.capabilities()
    assert host.fw[0x04] == 800 << 16
    assert (host.limits[0x44, 6, 6], host.limits[0x3C, 31, 16], host.pin) == (0, 5, 40)


def test_a_query_writes_all_of_its_mailbox_and_no_more(host):
    assert b"\xA5" not in host.limits.read(0, 0x100)
    assert set(host.limits.read(0x100, 0xF00)) == {0xA5}


def test_a_command_in_the_wrong_state_is_refused(cold):
    with pytest.raises(CommandFailed, match="0x04"):
        cold.query("QUERY_DEV_LIM")
    cold.ask("violations clear")
