# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""The lab's long-lived processes, and the logs that they write."""

import subprocess
from pathlib import Path

from .common import Command

GRACE_SECONDS = 20


def spawn(command: Command, log: Path, stdout: int | None = None) -> subprocess.Popen[bytes]:
    """Start a process that Ctrl-C does not reach and that cannot outlive this one."""
    with log.open("ab") as output:
        return subprocess.Popen(["setpriv", "--pdeathsig", "KILL", *command],
                                stdin=subprocess.DEVNULL, stdout=stdout or output, stderr=output,
                                start_new_session=True)


def end(process: subprocess.Popen[bytes]) -> int:
    process.terminate()
    try:
        return process.wait(GRACE_SECONDS)
    except subprocess.TimeoutExpired:
        process.kill()
        return process.wait()


class Follower:
    """Reads the lines that are added to a file."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._offset = 0

    def new_lines(self, *, unfinished: bool = False) -> list[str]:
        with self.path.open("rb") as file:
            file.seek(self._offset)
            data = file.read()
        if not unfinished:
            data = data[:data.rfind(b"\n") + 1]
        self._offset += len(data)
        return data.decode(errors="replace").splitlines()
