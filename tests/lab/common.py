# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Places, errors and progress messages, for all parts of the lab."""

import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NoReturn

LAB = Path(__file__).resolve().parent
CHECKOUT = LAB.parent.parent
BUILD = CHECKOUT / "build"
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache").resolve() / "mthca-lab"

PROGRESS_SECONDS = 15

Command = Sequence[str | Path]


class LabError(Exception):
    """A failure whose message tells the user all there is to know."""


def say(message: str) -> None:
    print(f"lab: {message}", file=sys.stderr, flush=True)


def tail(log: Path, lines: int = 25) -> str:
    return "\n".join(log.read_text(errors="replace").splitlines()[-lines:])


def run_step(what: str, command: Command, log: Path, *, cwd: Path | None = None,
             env: Mapping[str, str] | None = None) -> None:
    """Run a command with its output in `log`, showing signs of life if it takes long."""
    started = time.monotonic()
    with log.open("w") as output, subprocess.Popen(
            command, cwd=cwd, env={**os.environ, **(env or {})}, stdin=subprocess.DEVNULL,
            stdout=output, stderr=subprocess.STDOUT, process_group=0) as process:
        try:
            while not _ends_within(process, PROGRESS_SECONDS):
                say(f"{what}, {time.monotonic() - started:.0f} s: {tail(log, 1).strip()[:70]}")
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGTERM)
                process.wait()
    if process.returncode:
        raise LabError(f"{what} failed; {log} ends with:\n{tail(log)}")


def _ends_within(process: subprocess.Popen[bytes], seconds: float) -> bool:
    try:
        process.wait(seconds)
    except subprocess.TimeoutExpired:
        return False
    return True


def run_main(main: Callable[[], int]) -> NoReturn:
    """Run a command's main function so that every way out of it cleans up."""
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)
    try:
        sys.exit(main())
    except LabError as error:
        for message in (str(error), *getattr(error, "__notes__", ())):
            say(message)
        sys.exit(1)
    except KeyboardInterrupt:
        say("interrupted")
        sys.exit(128 + signal.SIGINT)
