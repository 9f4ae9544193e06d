# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""What the lab accepts and refuses before any guest boots."""

import pytest

from lab import Config, LabError
from lab.run import main, read_script


@pytest.mark.parametrize("arguments, cause", [
    ("--cards sinai,hermon", "unknown card 'hermon'; there are: tavor, arbel-compat"),
    ("--cards sinai,", "unknown card ''"),
    ("--cards sinai,sinai,sinai", "at most 2"),
    ("--switch --cards " + ",".join(["sinai"] * 9), "at most 8"),
    ("--switch --port2", "and no other"),
    ("--cards sinai+sinai+sinai+sinai+sinai", "at most 4 cards"),
    ("--cards tavor:hidden", "model key 'hidden' is not NAME=VALUE"),
    ("--driver old", "unknown driver 'old'"),
    ("--driver new,stock --cards sinai", "2 drivers for 1 guest"),
    ("--kernel 2.6", "unknown kernel '2.6'"),
    ("--kernel debug --driver stock", "has no stock driver"),
    ("--param msi_x", "'msi_x' is not NAME=VALUE"),
    ("--param msi_x=$(reboot)", "is not NAME=VALUE"),
    ("--port2", r"card 0 \(sinai\) has no port 2"),
    ("--port2 --cards tavor", "takes two cards"),
    ("--cable 0-1", "is not CARD:PORT-CARD:PORT"),
    ("--cable 0:1-2:1", "there is no card 2"),
    ("--cable 0:1-1:1 --cable 0:1-1:2", "port 0:1 has two cables"),
    ("--cpus 0", "1 to 8 CPUs"),
    ("--memory 1", "256 to 65536 MiB"),
    ("--timeout nan", "must be a positive number"),
    ("--share /no/such/place", "cannot share /no/such/place"),
    ("--build /usr", "cannot build /usr"),
])
def test_bad_option_is_named(monkeypatch, arguments, cause):
    monkeypatch.setattr("sys.argv", ["run", "-c", "true", *arguments.split()])
    with pytest.raises(LabError, match=cause):
        main()


def test_names_may_have_capitals_and_spaces():
    config = Config(cards="Sinai, TAVOR : ddr=hidden + arbel", driver=" New , STOCK")
    assert [(card.node, card.slot, card.type, card.keys) for card in config.all_cards] == [
        (0, 0, "sinai", ()), (1, 0, "tavor", ("ddr=hidden",)), (1, 1, "arbel", ())]
    assert config.drivers == ["new", "stock"]


@pytest.mark.parametrize("config, cables", [
    (Config(), "0:1-1:1"),
    (Config(cards="sinai"), ""),
    (Config(cards="sinai+tavor"), "0:1-1:1"),
    (Config(cards="tavor,arbel", port2=True), "0:1-1:1 0:2-1:2"),
    (Config(cards="sinai+tavor,sinai+arbel"), "0:1-2:1 1:1-3:1"),
    (Config(cards="tavor", cables="0:1-0:2"), "0:1-0:2"),
])
def test_cabling(config, cables):
    assert " ".join(f"{a}-{b}" for a, b in config.cabling) == cables


def test_script_from_another_system_is_read(tmp_path):
    script = tmp_path / "script"
    script.write_bytes(b"\xef\xbb\xbf#!/bin/sh\r\necho caf\xe9\r\n")
    assert read_script(script).encode(errors="surrogateescape") == b"#!/bin/sh\necho caf\xe9\n"


@pytest.mark.parametrize("path, cause", [("/no/such/script", "No such file"),
                                         ("/tmp", "Is a directory"), ("/dev/zero", "not a script")])
def test_unusable_script_is_named(tmp_path, path, cause):
    with pytest.raises(LabError, match=cause):
        read_script(tmp_path / path)
