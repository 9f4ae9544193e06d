# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""A disk that one guest serves to the other over SRP."""

from collections.abc import Iterator
from contextlib import contextmanager

from .agent import wait_all
from .node import Node
from .traffic import Checksums, checksum, random_file

BACKING_FILE = "/tmp/srp-disk"


@contextmanager
def srp_disk(initiator: Node, target: Node, mebibytes: int = 32) -> Iterator[str]:
    """Yield the initiator's block device. After a failure, the guests are left as they are."""
    wait_all([target.start(f"lab-srp serve {BACKING_FILE} {mebibytes}"),
              initiator.start("modprobe -a ib_srp sd_mod")])
    yield initiator.output("lab-srp login")
    initiator.run("lab-srp logout")
    target.run(f"lab-srp withdraw; rm {BACKING_FILE}")


def write_and_read_back(node: Node, disk: str, mebibytes: int) -> Checksums:
    """Both ways bypass the page cache, so every byte crosses the cable twice."""
    written = random_file(node, "/tmp/payload", mebibytes)
    node.run(f"dd if=/tmp/payload of={disk} bs=1M oflag=direct conv=fsync")
    return Checksums(written, checksum(node, f"dd if={disk} bs=1M count={mebibytes} iflag=direct"))
