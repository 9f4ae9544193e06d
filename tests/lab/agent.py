# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Running scripts in a guest: the host's end of guest/init.

A script and its output are files in a directory that both sides see. The channel carries
only "NUMBER" one way, and "ready" or "NUMBER STATUS" the other.
"""

import contextlib
import select
import socket
import time
from collections.abc import Callable, Sequence
from pathlib import Path

from .common import LabError

# Only a guard against hanging, on a machine that may be very busy.
TIMEOUT = 600.0
POLL_SECONDS = 0.2


class Job:
    """A script that was started in a guest."""

    def __init__(self, agent: "Agent", number: int, script: str) -> None:
        self.agent = agent
        self.number = number
        self.script = script
        self.status: int | None = None

    def file(self, suffix: str) -> Path:
        return self.agent.directory / f"{self.number}.{suffix}"

    @property
    def stdout(self) -> str:
        return self.file("out").read_text(errors="replace")

    @property
    def stderr(self) -> str:
        return self.file("err").read_text(errors="replace")

    @property
    def running(self) -> bool:
        self.agent.receive()
        return self.status is None

    def wait(self, *, check: bool = True, timeout: float = TIMEOUT) -> "Job":
        wait_all([self], check=check, timeout=timeout)
        return self

    def stop(self, signal: str = "KILL") -> "Job":
        """Signal the script and all that it started, and wait for its end."""
        if self.running:
            self.agent.start(f"lab_signal_job {self.number} {signal}").wait()
        return self.wait(check=False)


class JobFailed(LabError):
    def __init__(self, job: Job, what: str) -> None:
        self.summary = f"{job.agent.name}: the script {what}"
        parts = (("script", job.script), ("output", job.stdout), ("errors", job.stderr))
        details = [f"--- {name}\n" + "\n".join(text.strip().splitlines()[-30:])
                   for name, text in parts if text.strip()]
        super().__init__("\n".join([self.summary, *details]))


class Agent:
    def __init__(self, name: str, directory: Path, connection: socket.socket,
                 last_words: Callable[[], str]) -> None:
        self.name = name
        self.directory = directory
        self.jobs: list[Job] = []
        self.connection = connection
        self._last_words = last_words
        self._received = b""
        self._ready = False

    def start(self, script: str) -> Job:
        job = Job(self, len(self.jobs), script)
        self.jobs.append(job)
        job.file("sh").write_text(script, errors="surrogateescape")
        job.file("out").touch()
        job.file("err").touch()
        with contextlib.suppress(ConnectionError):  # receive() says what became of the guest
            self.connection.sendall(f"{job.number}\n".encode())
        return job

    def receive(self, seconds: float = 0) -> None:
        """Take note of what the guest has said, waiting at most `seconds` for it to speak."""
        if not select.select([self.connection], [], [], seconds)[0]:
            return
        data = b""
        with contextlib.suppress(ConnectionError):
            data = self.connection.recv(4096)
        if not data:
            raise LabError(f"{self.name} stopped; {self._last_words()}")
        *lines, self._received = (self._received + data).split(b"\n")
        for line in lines:
            if line == b"ready":
                self._ready = True
            else:
                number, status = map(int, line.split())
                self.jobs[number].status = status

    def wait_for_boot(self, timeout: float = TIMEOUT) -> None:
        """Wait until a kernel has come up since the last call."""
        deadline = time.monotonic() + timeout
        while not self._ready:
            if time.monotonic() > deadline:
                raise LabError(f"{self.name} did not boot in {timeout:g} s; {self._last_words()}")
            self.receive(POLL_SECONDS)
        self._ready = False


def wait_all(jobs: Sequence[Job], *, check: bool = True, timeout: float = TIMEOUT,
             meanwhile: Callable[[], None] = lambda: None) -> None:
    """Wait for all jobs. With `check`, the first to fail raises LabError at once."""
    deadline = time.monotonic() + timeout
    while True:
        running = [job for job in jobs if job.running]
        meanwhile()
        for job in jobs:
            if check and job.status:
                raise JobFailed(job, f"failed with status {job.status}")
        running = [job for job in running if job.status is None]
        if not running:
            return
        if time.monotonic() > deadline:
            raise JobFailed(running[0], f"did not end in {timeout:g} s")
        select.select([job.agent.connection for job in running], [], [], POLL_SECONDS)
