# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Bad command lines, control requests and vfio-user messages get errors, and harm nothing."""

import contextlib
import os
import random
import struct
import subprocess

import pytest

from rig.life import live_a_life
from rig.process import GUARD, Model, Refused
from rig.rules import each
from rig.vfio import (ACCESS, BAR0, CONFIG, HEADER, IRQ_EVENTFD, IRQ_TRIGGER, MSIX, RAM,
                      Client, Message)
from rig.words import PAGE

CARD = "--control ctl --card sinai,socket=a"


@pytest.fixture
def card():
    return "sinai"


@pytest.fixture
def peer_card():
    return "tavor"


@pytest.mark.parametrize("arguments, cause", [
    ("", "--card"), ("--control", "--control"), (f"{CARD} --speed 9", "--speed"),
    (f"{CARD} stray", "stray"), ("--control ctl --card connectx,socket=a", "connectx"),
    ("--control ctl --card sinai", "socket"), (f"{CARD},colour=red", "colour"),
    (f"{CARD},msix", "msix"), (f"{CARD},arming=maybe", "maybe"), (f"{CARD},loss=1001", "1000"),
    (f"{CARD},loss=-1", "loss"), (f"{CARD},loss=5x", "5x"), (f"{CARD},seed={10**30}", "seed"),
    (f"{CARD},uar-size=3", "power of two"), (f"{CARD},ddr=visible", "ddr"),
    (f"{CARD},firmware=1.2", "firmware"), (f"{CARD}{110 * 'a'}", "107 bytes"),
    (f"{CARD}/absent/b", "No such file"), (f"{CARD} --cable 0:1", "0:1"),
    (f"{CARD} --cable 0:1-1:1", "card"), (f"{CARD} --cable 0:1-0:2", "port"),
    (f"{CARD} --cable 0:1-0:1", "different"), (f"{CARD} --card tavor,socket=a", "twice"),
    (f"{CARD} --cable 0:1-switch:9", "the switch has no port 9"),
    (f"{CARD} --cable 0:1-Switch:0", "no port 0"), (f"{CARD} --cable switch:1-switch:2", "itself"),
    (f"{CARD} --card tavor,socket=b --cable 0:1-1:1 --cable 0:1-1:2", "two cables")])
def test_a_bad_command_line_is_explained(program, directory, arguments, cause):
    result = subprocess.run([program, *arguments.split()], cwd=directory, capture_output=True,
                            text=True, timeout=GUARD)
    assert (result.returncode, result.stdout) == (2, "")
    assert cause in result.stderr


def test_a_file_in_the_sockets_place_is_left_alone(program, directory):
    (directory / "a").write_text("precious")
    result = subprocess.run([program, *CARD.split()], cwd=directory, capture_output=True,
                            timeout=GUARD)
    assert (result.returncode, (directory / "a").read_text()) == (2, "precious")


def test_the_exit_status_tells_of_a_breach(program, directory):
    running = Model(program, directory, ("sinai", "sinai"), {})
    Client(running.connect("card1")).read(CONFIG, 0x58, 4)
    assert running.stop() == 3


def test_a_bad_request_is_explained(model, host):
    for request, cause in {
            "2 objects": "card", "-1 objects": "card", "objects": "card", "0": "verb",
            "0 dance": "dance", "0 counters rest": "rest", "0 qp 5000": "5000", "0 cq x": "x",
            "0 port 2": "2", "0 set": "KEY", "0 set loss=many": "many", "0 set tint=1": "tint",
            "0 trace": "on", "0 cable pull 2": "2", "1 cable pull 2": "cable", "0 fault": "fault",
            "0 fault gremlin": "gremlin", "0 fault command fail opcode=SING": "SING",
            "0 fault command fail nth=0": "nth", "0 fault command fail status=256": "status",
            "0 fault eqe": "type", "0 fault event storm 1": "storm", "0 list cats": "cats",
            "0 fault overflow cq 999": "999", "0 release some": "some"}.items():
        with pytest.raises(Refused, match=cause):
            model.ask(request)


def test_a_refused_set_changes_nothing(model):
    before = model.ask("0 get")
    with pytest.raises(Refused):
        model.ask("0 set loss=5 arming=maybe")
    assert model.ask("0 get") == before


def test_requests_as_people_type_them(model):
    model.control.sendall(b"  0 \t SET  Arming=LAX \r\n0 ge")
    assert model.answer() == []
    assert model.ask("t")["arming"] == "lax"


def test_control_clients_that_flood_or_leave_block_nobody(model):
    deaf, endless, hasty = (model.connect("control") for _ in range(3))
    deaf.sendall(b"0 counters\n" * 2000)
    with contextlib.suppress(ConnectionError):
        endless.sendall(b"0 set " + b"x" * 100000)
    hasty.sendall(b"0 counters\n0 count")
    for client in (deaf, hasty):
        client.close()
    assert model.ask("0 objects")["running"] == 0


@pytest.mark.parametrize("seed", range(3))
def test_random_control_requests(model, host, peer, attach, seed):
    chance = random.Random(seed)
    verbs = ["counters", "list", "qp", "cq", "port", "set", "cable plug", "release", "fault",
             "fault command corrupt", "fault interrupts all", "fault cqe", "fault eqe type=1",
             "fault event qp-fatal", "fault event srq-limit", "fault overflow cq",
             "fault overflow eq", "fault drop", "fault catastrophic answering", "%s%n", "\xff\0"]
    values = ["all", "", "0", "1", "2", "-1", "64", "1024", "0x3380", "0xffffffff", str(2**64), "="]
    names = ["", "", "", "qp=", "cq=", "eq=", "wqe=", "count=", "nth=", "offset=", "value=",
             "number=", "vector=", "type=", "syndrome=", "seed="]
    for _ in range(1500):
        words = [chance.choice(names) + chance.choice(values) for _ in range(chance.randrange(4))]
        with contextlib.suppress(Refused):
            model.ask(" ".join([chance.choice("01"), chance.choice(verbs), *words]))
    for side in (host, peer):
        side.ask("fault clear")
        side.ask("violations clear")
    live_a_life(host, peer)


def mapping(offset, address, size):
    return struct.pack("<IIQQQ", 32, 3, offset, address, size)


def irqs(kind, start, count):
    return struct.pack("<IIIII", 20, IRQ_EVENTFD | IRQ_TRIGGER, kind, start, count)


def test_a_bad_message_is_refused_and_the_client_goes_on(cold):
    for message, payload in [
            (99, b""), (Message.REGION_READ, b""), (Message.DMA_MAP, bytes(8)),
            (Message.REGION_READ, ACCESS.pack(0, 99, 4)),
            (Message.REGION_READ, ACCESS.pack(1 << 20, BAR0, 4)),
            (Message.REGION_READ, ACCESS.pack(2**64 - 2, BAR0, 4)),
            (Message.REGION_READ, ACCESS.pack(0, CONFIG, 2**32 - 1)),
            (Message.REGION_WRITE, ACCESS.pack(0, CONFIG, 8) + bytes(4)),
            (Message.DMA_MAP, mapping(0, RAM + PAGE, PAGE)),
            (Message.DMA_MAP, mapping(0, 2**64 - PAGE, 2 * PAGE)),
            (Message.DMA_MAP, mapping(0, 0, 0)), (Message.DMA_MAP, mapping(1 << 30, 0, PAGE)),
            (Message.GET_REGION_INFO, struct.pack("<IIIIQQ", 32, 0, 99, 0, 0, 0)),
            (Message.GET_IRQ_INFO, struct.pack("<IIII", 16, 0, 99, 0)),
            (Message.SET_IRQS, irqs(99, 0, 1)), (Message.SET_IRQS, irqs(MSIX, 32, 1)),
            (Message.SET_IRQS, irqs(MSIX, 2**32 - 1, 2))]:
        with pytest.raises(Refused):
            cold.pci.call(message, payload, [cold.memory.fd])
            pytest.fail(f"accepted: {message!r} {payload.hex()}")
    cold.start_firmware()


@each("size", {"short": 0, "huge": 2**32 - 1})
def test_a_client_whose_framing_is_lost_is_dropped(model, attach, size):
    connection = model.connect("card0")
    connection.sendall(HEADER.pack(0, Message.VERSION, size, 0, 0))
    assert connection.recv(1) == b""
    attach(0).bring_up()


def test_half_a_message_blocks_nobody(model, attach):
    model.connect("card0").sendall(HEADER.pack(0, Message.VERSION, 100, 0, 0))
    attach(1).bring_up()


def test_a_second_client_does_not_disturb_the_first(model, host):
    with contextlib.suppress(BrokenPipeError):
        model.connect("card0").sendall(HEADER.pack(0, Message.RESET, HEADER.size, 0, 0))
    host.tear_down()


def test_file_descriptors_do_not_leak(model, attach):
    def open_files():
        model.ask("0 objects")
        return len(os.listdir(f"/proc/{model.process.pid}/fd"))
    before = open_files()
    host = attach(0).bring_up()
    for _ in range(3):
        host.pci.enable_interrupts(MSIX)
        host.pci.call(Message.REGION_READ, ACCESS.pack(0, CONFIG, 4), 3 * [host.memory.fd])
    host.pci.connection.close()
    assert open_files() == before


@pytest.mark.parametrize("seed", range(3))
def test_random_messages(model, host, peer, attach, seed):
    chance = random.Random(seed)
    fields = (0, 0, 1, 2, 3, 4, 7, 16, 20, 24, 32, 36, PAGE, 1 << 20, 2**32 - PAGE, 2**32 - 1)
    client = host.pci
    for _ in range(1500):
        payload = struct.pack("<10I", *chance.choices(fields, k=10))[:chance.randrange(0, 41, 4)]
        fds = chance.choices([host.memory.fd, *host.pci.eventfds], k=chance.randrange(3))
        try:
            client.call(chance.randrange(17), payload, fds)
        except Refused:
            pass
        except ConnectionError:
            client = Client(model.connect("card0"))
    client.connection.close()
    host.ask("violations clear")
    live_a_life(attach(0), peer)
