# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""A running model and its control socket."""

import socket
import subprocess
import time

GUARD = 60  # seconds; only ever reached by a hang


def wait(condition, what="the model"):
    """Returns the first true result of condition()."""
    deadline = time.monotonic() + GUARD
    pause = 0.00005
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(pause)
        pause = min(2 * pause, 0.01)
    return result


def connect(path):
    connection = socket.socket(socket.AF_UNIX)
    connection.connect(str(path))
    connection.settimeout(GUARD)
    return connection


class Refused(Exception):
    """The model answered a request with an error."""


class Model:
    """Two cards, with a cable between their first ports."""

    def __init__(self, program, directory, cards, keys):
        self.directory = directory
        self.cards = cards
        self.connections = []
        options = "".join(f",{key}={value}" for key, value in keys.items())
        arguments = [program, "--control", "control", "--cable", "0:1-1:1"]
        for number, card in enumerate(cards):
            arguments += ["--card", f"{card},socket=card{number}{options}"]
        with open(directory / "log", "wb") as log:
            self.process = subprocess.Popen(arguments, cwd=directory, stderr=log,
                                            stdout=subprocess.PIPE)
        assert self.process.stdout.readline() == b"ready\n", self.log()
        self.control = self.connect("control")
        self.answers = self.control.makefile(errors="replace")

    def connect(self, name):
        self.connections.append(connect(self.directory / name))
        return self.connections[-1]

    def log(self):
        return (self.directory / "log").read_text(errors="replace")

    def answer(self):
        pairs = []
        while (line := self.answers.readline()) != "ok\n":
            assert line, "the model closed the control socket"
            if line.startswith("error: "):
                raise Refused(line.strip())
            name, value = line.split(maxsplit=1)
            pairs.append((name, int(value) if value.strip().lstrip("-").isdigit()
                          else value.strip()))
        return pairs

    def ask(self, request):
        self.control.sendall(f"{request}\n".encode())
        return dict(self.answer())

    def stop(self):
        """Ends the model and returns its exit status."""
        self.process.terminate()
        try:
            return self.process.wait(GUARD)
        finally:
            self.process.kill()
            for stream in [self.process.stdout, self.answers, *self.connections]:
                stream.close()
