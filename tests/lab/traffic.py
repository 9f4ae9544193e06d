# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Verbs and IP traffic between two guests, for the demo and the tests."""

from typing import NamedTuple

from .agent import Job, wait_all
from .node import Node

PINGPONG_PORT = 18515
TRANSFER_PORT = 5001


class Checksums(NamedTuple):
    sent: str
    received: str


def serve_and_connect(server: Node, serve: str, port: int, client: Node,
                      connect: str) -> tuple[Job, Job]:
    """Run a server, and a client once the server listens on a TCP port; wait for both."""
    serving = server.start(serve)
    server.run(f"lab_wait lab_listening {port}")
    connecting = client.start(connect)
    wait_all([serving, connecting])
    return serving, connecting


def pingpong(server: Node, client: Node, kind: str = "rc", options: str = "") -> tuple[Job, Job]:
    """Run ibv_KIND_pingpong. Its peers meet over TCP, so this needs IPoIB as well."""
    command = f"ibv_{kind}_pingpong {options}"
    return serve_and_connect(server, command, PINGPONG_PORT, client, f"{command} {server.name}")


def random_file(node: Node, path: str, mebibytes: int) -> str:
    """Fill a file with random bytes, and return their checksum."""
    return checksum(node, f"head -c {mebibytes}M /dev/urandom | tee {path}")


def checksum(node: Node, pipeline: str) -> str:
    return node.output(f"{pipeline} | md5sum").split()[0]


def tcp_transfer(sender: Node, receiver: Node, mebibytes: int) -> Checksums:
    sent = random_file(sender, "/tmp/payload", mebibytes)
    receiving, _ = serve_and_connect(
        receiver, f"socat -u -b 131072 TCP-LISTEN:{TRANSFER_PORT},reuseaddr - | md5sum",
        TRANSFER_PORT,
        sender, f"socat -u -b 131072 - TCP:{receiver.name}:{TRANSFER_PORT} </tmp/payload")
    return Checksums(sent, receiving.stdout.split()[0])


class Stream:
    """One TCP connection that trickles until finish(). Each end keeps a copy of its bytes."""

    def __init__(self, sender: Node, receiver: Node) -> None:
        self.sender = sender
        self.sent, self.received = sender.directory / "stream", receiver.directory / "stream"
        for copy in self.sent, self.received:
            copy.write_bytes(b"")
        self.jobs = [receiver.start(
            f"socat -u TCP-LISTEN:{TRANSFER_PORT},reuseaddr - >/lab/{receiver.name}/stream")]
        receiver.run(f"lab_wait lab_listening {TRANSFER_PORT}")
        self.jobs.append(sender.start(f"""
            until [ -e /run/enough ]; do
                printf "$SRANDOM %d\\n" {{1..500}}
                read -r -t 0.5 <>/dev/lab/silence || :
            done | tee /lab/{sender.name}/stream | socat -u - TCP:{receiver.name}:{TRANSFER_PORT}
            rm /run/enough"""))
        sender.run(f"lab_wait test -s /lab/{sender.name}/stream")

    def finish(self) -> None:
        self.sender.run(": >/run/enough")
        wait_all(self.jobs)
