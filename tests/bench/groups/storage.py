# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""What an I/O costs a client that registers memory for each: all that its CPU and firmware do.

NVMe does not work without that, so it too stands beside SRP without.
"""

from collections.abc import Iterator

from lab import Cluster, Config
from lab.storage import Nvme, Srp, Storage

from ..bench import Bench
from ..gauge import typical
from ..row import FAMILIES, Row

TITLE = "A 4 KiB read"
COLUMNS = ("SRP without", "with fast_reg=1")

READS = {1: 200, 32: 1000}
TARGETS = {1: 1.8, 32: 1.3}


def measure(cluster: Cluster, protocol: type[Storage]) -> dict[int, dict[str, float]]:
    server, client = cluster.nodes
    client.build("tests/bench/meter")
    with cluster.explaining(), protocol(client, server) as storage:
        server.run(f"printf '%-4095d\\n' {{0..255}} >{storage.served}; sync")
        figures = {depth: typical(client, f"queued {storage.path} {client.cards[0].number} "
                                          f"{depth} {reads}") for depth, reads in READS.items()}
    cluster.check()
    return figures


def rows(bench: Bench) -> Iterator[Row]:
    for family, card in FAMILIES.items():
        config = Config(cards=f"sinai:slowdown=100,{card}:reset-time=0:slowdown=100", icount=True)
        bench.close()
        plain = measure(bench.cluster(config), Srp)
        cluster = bench.cluster(config.but(params="fast_reg=1"))
        for name, protocol in (("SRP", Srp), ("NVMe", Nvme)):
            for depth, figures in measure(cluster, protocol).items():
                yield Row(family, f"{name} at depth {depth}, instructions",
                          plain[depth]["instructions"], figures["instructions"], TARGETS[depth])
                yield Row(family, f"{name} at depth {depth}, commands", plain[depth]["commands"],
                          figures["commands"], None)
