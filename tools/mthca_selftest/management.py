# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Checks of the kernel's own queues, and of recovery."""

import contextlib
import time

from .card import MODULE, Card, read
from .outcome import Failed, Skipped, require


def _headers() -> str:
    return "inline headers" if read(MODULE / "parameters/inline_headers") == "Y" else ""


def qp0_over_the_cable(card: Card) -> str:
    if not card.linked:
        raise Skipped("the port has no link")
    card.diagnose("smpquery", "--Direct", "nodeinfo", f"0,{card.port}")
    return _headers()


def qp1_to_itself(card: Card) -> str:
    if not card.port_file("state").endswith("ACTIVE"):
        raise Skipped("the port is not active")
    card.diagnose("perfquery", card.lid, card.port)
    return _headers()


def recovery(card: Card) -> str:
    if read(MODULE / "parameters/catas_reset_disable") != "0":
        raise Skipped("catas_reset_disable is set")
    before, started = card.counters()["recoveries"], time.monotonic()
    card.run("devlink", "health", "test", f"pci/{card.address}", "reporter", "fw_fatal")
    while True:
        # The device goes and comes meanwhile.
        with contextlib.suppress(Failed, OSError):
            if card.counters()["recoveries"] > before:
                return f"back after {time.monotonic() - started:.1f} s"
        require(time.monotonic() < started + 3 * card.patience,
                "the card did not come back; the kernel's log says why")
        time.sleep(0.2)
