# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""tests/lab/run as a user meets it. Each of these boots a guest."""

import os
import re
import select
import signal
import subprocess
import time
from pathlib import Path

import pytest

from lab.common import LAB

BARE_GUEST = ["--cards", "none", "--driver", "none"]
GUARD_SECONDS = 600


def run(*arguments, **options):
    return subprocess.run([LAB / "run", *arguments], capture_output=True, text=True,
                          timeout=GUARD_SECONDS, **options)


def children(process):
    return Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()


def alive(pid):
    try:
        return bool(Path(f"/proc/{pid}/cmdline").read_bytes())
    except (FileNotFoundError, ProcessLookupError):
        return False


def test_script_runs_and_can_write_to_a_share(tmp_path):
    share = tmp_path / "it's a, $share"
    share.mkdir()
    script = tmp_path / "script"
    script.write_bytes(f'#!/bin/sh\r\nprintf "I am $NODE"\r\ncd {tmp_path}/it*; >made\r\n'.encode())

    result = run(*BARE_GUEST, "--share", share, script)

    assert (result.returncode, result.stdout) == (0, "node0: I am 0\n"), result.stderr
    assert (share / "made").exists()
    logs = Path(re.search("logs are in (.*)", result.stderr)[1])
    assert "Linux version" in (logs / "node0/kernel.log").read_text()


def test_failing_script_fails_the_run():
    result = run(*BARE_GUEST, "-c", "echo why >&2; exit 7")
    assert result.returncode == 1
    assert "node0: why" in result.stderr
    assert "node0: the script failed with status 7" in result.stderr


def test_warning_wrong_driver_and_broken_rule_fail_the_run():
    result = run("--cards", "sinai", "--driver", "stock", "-c", """
        echo '<4>WARNING: CPU: 0 PID: 1 at planted.c:1' >/dev/kmsg

        rmmod ib_mthca
        # A firmware command without bus mastering.
        setpci -d 15b3: COMMAND=2
        busybox devmem $(($(head -c 18 $(lab_pci)/resource) + 0x80698)) 32 0x04008000

        modprobe ib_mthca
        echo new >/run/lab/driver""")

    assert result.returncode == 1
    assert "script failed" not in result.stderr
    assert re.search("node0: the kernel warned: .* at planted.c:1", result.stderr)
    assert "node0: the wrong driver is loaded: stock, not new" in result.stderr
    assert "card0: rule PCI-9 broken" in result.stderr


def test_model_key_that_the_model_refuses_is_named():
    result = run("--cards", "sinai:colour=red", "--driver", "none", "-c", "true")
    assert result.returncode == 1
    assert re.search("the model did not start:\n.*colour", result.stderr)


@pytest.mark.full
@pytest.mark.parametrize("script, cause", [
    ("sleep 1000", "node0: the script did not end in 20 s"),
    ("echo c >/proc/sysrq-trigger", "the kernel warned: .*Kernel panic")])
def test_hang_or_crash_fails_the_run(script, cause):
    result = run(*BARE_GUEST, "--timeout", "20", "-c", script)
    assert result.returncode == 1
    assert re.search(cause, result.stderr)


@pytest.mark.full
def test_shell_gives_a_prompt():
    ours, theirs = os.openpty()

    def expect(text):
        seen = b""
        while text not in seen:
            assert select.select([ours], [], [], GUARD_SECONDS)[0], seen
            seen += os.read(ours, 4096)

    with subprocess.Popen([LAB / "run", *BARE_GUEST, "--shell"], stdin=theirs,
                          stdout=theirs) as process:
        os.close(theirs)
        try:
            expect(b"root@node0")
            os.write(ours, b"echo $((6 * 7))\n")
            expect(b"42")
            os.write(ours, b"exit\n")
            assert process.wait(GUARD_SECONDS) == 0
        finally:
            process.terminate()
            os.close(ours)


@pytest.mark.parametrize("number, status", [(signal.SIGINT, 130), (signal.SIGKILL, -9)])
def test_no_process_outlives_a_signal(number, status):
    with subprocess.Popen([LAB / "run", "--driver", "none", "-c", "sleep 1000"]) as process:
        deadline = time.monotonic() + GUARD_SECONDS
        # The model and two guests.
        while len(started := children(process)) < 3:
            assert process.poll() is None and time.monotonic() < deadline
            time.sleep(0.1)
        time.sleep(1)
        process.send_signal(number)
        assert process.wait(GUARD_SECONDS) == status
    while any(map(alive, started)):
        assert number == signal.SIGKILL and time.monotonic() < deadline
        time.sleep(0.1)
