# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Two machines form a subnet and move data, each through its own InfiniHost card."""

import argparse
import textwrap

from .cluster import Cluster
from .common import LabError, run_main
from .config import Config
from .node import Node
from .srp import srp_disk, write_and_read_back
from .storage import Nvme
from .traffic import Checksums, pingpong, tcp_transfer

MEBIBYTES = 16


def heading(text: str) -> None:
    print(f"\n== {text}", flush=True)


def show(node: Node, text: str) -> None:
    print(textwrap.indent(text.rstrip(), f"{node.name}: "), flush=True)


def compare(sender: Node, receiver: Node, checksums: Checksums, verbs: tuple[str, str]) -> None:
    for node, verb, value in zip((sender, receiver), verbs, checksums):
        show(node, f"{verb:<9} {MEBIBYTES} MiB with MD5 {value}")
    if checksums.sent != checksums.received:
        raise LabError("the data changed on the way")


def use_disk(node: Node, disk: str) -> None:
    show(node, node.output(f"lsblk --output NAME,SIZE,MODEL {disk}"))
    compare(node, node, write_and_read_back(node, disk, MEBIBYTES), ("wrote", "read back"))


def tour(cluster: Cluster) -> None:
    node0, node1 = cluster.nodes

    heading("The cards, as ibstat sees them")
    for node, job in zip(cluster.nodes, cluster.run("ibstat")):
        show(node, job.stdout)

    heading("Verbs: ibv_rc_pingpong")
    for node, job in zip(cluster.nodes, pingpong(node0, node1, "rc", "--events --chk")):
        show(node, job.stdout)

    heading("IP over InfiniBand: ping, then a TCP transfer")
    show(node0, node0.output("ping -c 3 -i 0.2 node1"))
    compare(node0, node1, tcp_transfer(node0, node1, MEBIBYTES), ("sent", "received"))

    heading("SCSI over RDMA: node0 uses a disk of node1")
    with srp_disk(node0, node1) as disk:
        use_disk(node0, disk)

    if cluster.config.driver == "new":
        heading("NVMe over Fabrics, which the stock driver cannot do: node1 uses a disk of node0")
        with Nvme(node1, node0) as storage:
            use_disk(node1, storage.path)

    heading("What the cards did")
    for node in cluster.nodes:
        counts = node.counts()
        show(node, f"{counts['cmd.TOTAL']} firmware commands, {counts['packets']} packets sent, "
                   f"{counts['interrupt.TOTAL']} interrupts")


def main() -> int:
    parser = argparse.ArgumentParser(prog="make demo", description=__doc__)
    parser.add_argument("--driver", default=Config.driver)
    parser.add_argument("--keys", default="", help="keys of the model, for both cards")
    options = parser.parse_args()
    cards = ",".join(":".join([card, *options.keys.split()]) for card in Config.cards.split(","))
    config = Config(cards=cards, driver=options.driver,
                    params="fast_reg=1" if options.driver == "new" else "")
    cluster = Cluster(config)
    heading(f"Booting node0 with a Sinai and node1 with an Arbel in Tavor mode "
            f"(driver: {config.driver})")
    with cluster, cluster.explaining():
        tour(cluster)
        cluster.check()
    print(f"\nNo kernel warned and no rule of the hardware was broken. Logs: {cluster.logs}")
    return 0


if __name__ == "__main__":
    run_main(main)
