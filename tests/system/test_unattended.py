# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""The udev recipes of tools/ set a new device up again, and do a kept one no harm."""

import shlex
import time
from uuid import uuid4

import pytest

from lab.agent import TIMEOUT
from lab.manual import listings
from lab.storage import HOW_TO, PORT_GUID
from lab.traffic import Stream

from .acknowledged import Writer, reset_card
from .setups import NEW

FILES = listings("../tools/udev-recipes.md")
SERVER_FILES = [name for name in FILES if "server" in name or "/systemd/" in name]
CLIENT_FILES = [name for name in FILES if name not in SERVER_FILES]
IPOIB = "/etc/udev/rules.d/99-ipoib.rules"

# systemd takes its namespace for a container, and finds the card there already. Replaying the
# events of all other devices would take minutes.
LATE_START = {
    "multipathd.service.d/lab.conf": "[Unit]\nConditionVirtualization=",
    "srp_daemon.service.d/lab.conf":
        "[Unit]\nWants=systemd-udev-settle.service\nAfter=systemd-udev-settle.service",
    "systemd-udev-trigger.service.d/lab.conf":
        "[Service]\nExecStart=\nExecStart=udevadm trigger --action=add -s infiniband* -s net",
}

DISK = "/dev/mapper/mpatha"

# No other test should meet what systemd leaves behind; the odd memory gives each a boot of its own.
SETUP = NEW.but(params="fast_reg=1 recovery_window=0", subnet=False, memory=1280)
NEW_DEVICES = SETUP.but(params=f"{SETUP.params} recover_in_place=0", memory=1284)
pytestmark = pytest.mark.lab(full=[SETUP, NEW_DEVICES])


def install(node, files):
    node.run("\n".join(f"mkdir -p $(dirname {name}); echo {shlex.quote(text)} >{name}"
                       for name, text in files.items()))


def start_systemd(node, *units):
    """The guests have no service manager, so one gets a namespace in which it is process 1."""
    install(node, {f"/etc/systemd/system/{name}": text for name, text in {
        "lab.target": f"[Unit]\nWants=basic.target {' '.join(units)}", **LATE_START}.items()})
    return node.start("""
        rm /etc/systemd/system/sysinit.target.wants/open-iscsi.service
        exec unshare --pid --kill-child --mount-proc /usr/lib/systemd/systemd --unit=lab.target""")


def set_up(server, client):
    initiator = client.output(PORT_GUID)
    install(server, {
        **{name: FILES[name].replace("0002:c902:0020:0001", initiator)
           for name in [IPOIB, *SERVER_FILES]},
        "/usr/local/sbin/srp-export": f"{HOW_TO['SRP server, undone']}\n{HOW_TO['SRP server']}"})
    install(client, {name: FILES[name].replace("10.0.0.1/", "10.0.0.2/") for name in CLIENT_FILES})
    server.run(f"""
        disk=/dev/loop0 serial={uuid4()}
        modprobe loop
        truncate -s 512M /run/disk
        losetup $disk /run/disk
        {HOW_TO["SCSI disk"]}""")
    managers = [start_systemd(server), start_systemd(client, "srp_daemon.service")]
    client.run(f"LAB_PATIENCE=500; lab_wait test -b {DISK}; lab_wait busybox ping -c 1 -W 1 node0")
    return managers


def wait_for_traffic(writer, stream):
    """Wait for the disk to work, and for bytes that have yet to be sent."""
    def progress():
        return writer.node.counts()["wqe.nop"], stream.received.stat().st_size

    goals = progress()[0] + 400, stream.sent.stat().st_size + 1
    deadline = time.monotonic() + TIMEOUT
    while any(now < goal for now, goal in zip(progress(), goals)):
        assert all(job.running for job in (writer.job, *stream.jobs)), writer.job.stderr
        assert time.monotonic() < deadline, f"requests and bytes: {progress()}, not {goals}"
        time.sleep(0.2)


@pytest.mark.boot("unattended")
def test_disk_and_stream_come_through_resets(cluster, record_property):
    server, client = cluster.nodes
    resets = 20 if cluster.config == NEW_DEVICES else 4  # the two ends take turns
    managers = set_up(server, client)
    stream = Stream(client, server)
    writer = Writer(client, DISK, "--size=512M --time_based --runtime=1d --verify_backlog=64 "
                                  "--verify_fatal=1 --thinktime=500ms --thinktime_blocks=32")
    wait_for_traffic(writer, stream)

    for victim in [server, client] * (resets // 2):
        began = time.monotonic()
        reset_card(victim, registers=victim is client)
        wait_for_traffic(writer, stream)
        record_property(f"seconds after a reset of {victim.name}", round(time.monotonic() - began))

    stream.finish()
    assert stream.received.read_bytes() == stream.sent.read_bytes()
    writer.interrupt()
    offsets = writer.acknowledged()
    record_property("writes and bytes", (len(offsets), stream.received.stat().st_size))
    assert writer.error() == 0
    assert len(offsets) > 32 * resets
    assert not writer.damaged(DISK, offsets)

    client.run("multipath -F")
    for manager in managers:
        manager.stop()
