# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Things that take long to make and are shared by all checkouts."""

import fcntl
import hashlib
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from .common import CACHE, say


@contextmanager
def locked(lock: Path, what: str) -> Iterator[None]:
    """Keep other processes from making `what` at the same time."""
    lock.parent.mkdir(parents=True, exist_ok=True)
    with lock.open("w") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            say(f"waiting for another process that is making {what}")
            fcntl.flock(file, fcntl.LOCK_EX)
        yield


def location(name: str, recipe: object) -> Path:
    return CACHE / f"{name}-{hashlib.sha256(repr(recipe).encode()).hexdigest()[:12]}"


def cached(name: str, recipe: object, make: Callable[[Path, Path], None]) -> Path:
    """Return the directory made from `recipe`, calling make(directory, log) if there is none.

    The directory gets its name only once complete, so an interrupted attempt is never used.
    """
    final = location(name, recipe)
    if final.exists():
        return final
    with locked(CACHE / f"{final.name}.lock", name):
        if not final.exists():
            partial = CACHE / f"{final.name}.partial"
            if partial.exists():
                shutil.rmtree(partial)
            partial.mkdir()
            make(partial, CACHE / f"{final.name}.log")
            partial.rename(final)
    return final
