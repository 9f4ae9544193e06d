# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""The driver's share of a real packet and a real read, and where the rest of each goes."""

from collections import Counter
from collections.abc import Iterator

from lab import Cluster

from ..bench import RESULTS, Bench
from ..peers import client_of, use_driver
from ..profile import Function, profile_rounds
from ..row import FAMILIES, Row

TITLE = "The kernel's instructions, interrupts included"

DRIVER = "ib_mthca"
TARGET = 0.85
LISTED = 40


def in_module(profile: Counter[Function], module: str) -> int:
    return sum(count for function, count in profile.items() if function.module == module)


def typical(rounds: list[Counter[Function]]) -> Counter[Function]:
    """Of the rounds with the driver's median count, the one with the median total"""
    share = sorted(in_module(profile, DRIVER) for profile in rounds)[len(rounds) // 2]
    alike = sorted((profile for profile in rounds if in_module(profile, DRIVER) == share),
                   key=Counter.total)
    return alike[len(alike) // 2]


def measure(cluster: Cluster, driver: str) -> dict[str, Counter[Function]]:
    peer, node = cluster.nodes[0], use_driver(cluster, driver)
    with cluster.explaining():
        pings = peer.start("exec ping -q -i 0.05 node1")
        echo = typical(profile_rounds(node, "icmp_rcv"))
        pings.stop()

        reads = node.start(f"exec meter reads {node.output('lab-srp login')} 1000000 plain")
        read = typical(profile_rounds(node, "srp_queuecommand"))
        reads.stop()
        node.run("lab-srp logout")
    cluster.check()
    return {"IPoIB ping answered": echo, "SRP 4 KiB read": read}


def describe(title: str, profile: Counter[Function]) -> str:
    modules = Counter({function.module: in_module(profile, function.module)
                       for function in profile})
    lines = [f"{title}: {profile.total()}",
             *(f"{count:8} {module}" for module, count in modules.most_common()), "",
             *(f"{count:8} {function.name} [{function.module}]"
               for rank, (function, count) in enumerate(profile.most_common())
               if rank < LISTED or function.module == DRIVER)]
    return "\n".join(lines) + "\n\n"


def rows(bench: Bench) -> Iterator[Row]:
    text = ""
    for family, card in FAMILIES.items():
        cluster = client_of(bench, card)
        stock, ours = measure(cluster, "stock"), measure(cluster, "new")
        for name in stock:
            yield Row(family, f"{name}, the driver's share", in_module(stock[name], DRIVER),
                      in_module(ours[name], DRIVER), TARGET)
            yield Row(family, f"{name}, all", stock[name].total(), ours[name].total(), None)
            text += describe(f"{family}, {name}, stock", stock[name])
            text += describe(f"{family}, {name}, ours", ours[name])
    (RESULTS / "profile.txt").write_text(text)
