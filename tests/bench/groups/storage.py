# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""What an I/O costs a client that registers memory for each: all that its CPU and firmware do.

The stock driver cannot do this, so a short queue stands beside a long one.
"""

from collections.abc import Iterator

from lab import Config
from lab.storage import Nvme, Srp

from ..bench import Bench
from ..gauge import meter
from ..row import FAMILIES, Row

TITLE = "A 4 KiB read with fast_reg=1"
COLUMNS = ("depth 1", "depth 32")

READS = {1: 100, 32: 1000}
# At depth 1 an I/O takes one command, so this ratio is also the commands per I/O.
TARGETS = {"instructions": None, "commands": 0.25}


def rows(bench: Bench) -> Iterator[Row]:
    for family, card in FAMILIES.items():
        cluster = bench.cluster(Config(cards=f"sinai:slowdown=100,{card}:reset-time=0:slowdown=100",
                                       params="fast_reg=1", icount=True))
        server, client = cluster.nodes
        client.build("tests/bench/meter")
        for name, protocol in (("NVMe", Nvme), ("SRP", Srp)):
            with cluster.explaining(), protocol(client, server) as storage:
                server.run(f"printf '%4095d\\n' {{0..255}} >{storage.served}; sync")
                short, long = (meter(client, f"queued {storage.path} {client.cards[0].number} "
                                             f"{depth} {reads}") for depth, reads in READS.items())
            cluster.check()
            for figure, target in TARGETS.items():
                yield Row(family, f"{name}, {figure}", short[figure], long[figure], target)
