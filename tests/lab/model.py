# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""The process that plays a cluster's cards, and its control socket."""

import socket
import subprocess
from collections.abc import Collection
from pathlib import Path

from .build import build_model
from .common import LabError, tail
from .config import Card, Config
from .process import Follower, end, spawn

ANSWER_SECONDS = 120
EXIT_CLEAN, EXIT_BREACHES = 0, 3


class Model:
    def __init__(self, config: Config, sockets: Path, log: Path) -> None:
        self.log = log
        self.control_socket = sockets / "control"
        self._sockets = sockets
        self._cards = config.all_cards
        self._messages = Follower(log)

        command: list[str | Path] = [build_model(config.sanitize), "--control", self.control_socket]
        for card in self._cards:
            command += ["--card", ",".join([card.type, f"socket={self.socket(card)}", *card.keys])]
        for plugs in config.cabling:
            if config.switch:
                command += [f"--cable={plug}-switch:{port}" for port, plug in enumerate(plugs, 1)]
            else:
                command += ["--cable", "-".join(map(str, plugs))]
        self._process = spawn(command, log, stdout=subprocess.PIPE)
        assert self._process.stdout
        with self._process.stdout as output:
            if output.readline() != b"ready\n":
                end(self._process)
                raise LabError(f"the model did not start:\n{tail(log)}")

    def socket(self, card: Card) -> Path:
        return self._sockets / f"card{card.number}"

    def request(self, card: Card, request: str) -> dict[str, str]:
        """Send a request of Documentation/testing/model.md; return the answer's values by name."""
        values: dict[str, str] = {}
        try:
            with socket.socket(socket.AF_UNIX) as connection:
                connection.settimeout(ANSWER_SECONDS)
                connection.connect(str(self.control_socket))
                connection.sendall(f"{card.number} {request}\n".encode())
                with connection.makefile() as answer:
                    for line in answer:
                        name, _, value = line.strip().partition(" ")
                        if name == "ok":
                            return values
                        if name == "error:":
                            raise LabError(f"the model refused '{request}': {value}")
                        values[name] = value
            raise ConnectionResetError("connection closed")
        except OSError as error:
            raise LabError(f"the model did not answer '{request}' ({error}); "
                           f"{self.log} ends with:\n{tail(self.log)}") from None

    def new_breaches(self, allowed: Collection[str] = ()) -> list[str]:
        """Describe the rules broken since the last call."""
        counts = {}
        for card in self._cards:
            counts[card] = self.request(card, "violations")
            if counts[card]:
                self.request(card, "violations clear")
        messages = self._messages.new_lines()
        breaches = []
        for card, rules in counts.items():
            for rule in sorted(rules.keys() - allowed):
                start = f"card{card.number}: rule {rule} broken"
                first = next((line for line in messages if line.startswith(start)), start)
                breaches.append(f"{first} ({rules[rule]} in all)")
        return breaches

    def stop(self) -> None:
        status = end(self._process)
        if status not in (EXIT_CLEAN, EXIT_BREACHES):
            raise LabError(f"the model crashed with status {status}; "
                           f"{self.log} ends with:\n{tail(self.log)}")
