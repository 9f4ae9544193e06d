# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Run all parts of the soak test, or those named. It stops at the first failure."""

import argparse
import itertools
import math
import secrets
import time
from operator import attrgetter

from lab import Cluster, LabError
from lab.common import PROGRESS_SECONDS, run_main, say

from .parts import PARTS, Part
from .rig import PLAIN, Subject


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="make soak", description=__doc__)
    add = parser.add_argument
    add("parts", nargs="*", type=str.lower, choices=PARTS, metavar="PART", help=", ".join(PARTS))
    add("--seed", type=int, default=secrets.randbelow(10**6), help="of all choices; new by default")
    add("--scale", type=float, default=1, help="the share of each part's rounds to play")
    add("--first", type=int, default=1, metavar="N", help="the round at which each part starts")
    add("--cards", default=PLAIN.cards, metavar="CARD[+CARD]", help="default: %(default)s")
    add("--kernel", metavar="NAME", help="in place of each part's own, such as debian")
    add("--no-iommu", action="store_true", help="much faster on a busy host, and checks less")
    add("--cpus", type=int, default=1, metavar="N", help="CPUs in the guest")
    options = parser.parse_args()
    if not 0 < options.scale < math.inf or options.first < 1:
        raise LabError("--scale and --first must be positive")
    if "," in options.cards or options.cards.lower() == "none":
        raise LabError("join the cards with '+'")
    return options


def run_part(rig: Subject, part: Part, options: argparse.Namespace) -> None:
    started = shown = time.monotonic()
    rounds = 0
    part.set_up(rig)
    for number in part.numbers(options.scale, options.first):
        if not part.play(rig, number, options.seed):
            break
        rounds += 1
        if time.monotonic() - shown > 4 * PROGRESS_SECONDS:
            shown = time.monotonic()
            say(f"{part.name}: round {number}")
    seconds = time.monotonic() - started
    rig.audit()
    rig.cluster.check_leaks()

    print(f"{part.name}: {rounds} rounds in {seconds:.0f} s", flush=True)
    for name, tally in rig.tallies.items():
        counts = ", ".join(f"{count} {what}" for what, count in tally.items())
        print(f"    {name}: {counts}", flush=True)
        tally.clear()


def main() -> int:
    options = parse_options()
    say(f"the seed is {options.seed}")
    parts = [PARTS[name] for name in options.parts or PARTS]
    for (config, subject), sharing in itertools.groupby(parts, attrgetter("config", "subject")):
        # Two guests get one card each.
        cards = options.cards if config.guests == 1 else options.cards.replace("+", ",")
        with Cluster(config.but(cards=cards, cpus=options.cpus,
                                iommu=config.iommu and not options.no_iommu,
                                kernel=options.kernel or config.kernel)) as cluster:
            say(f"the logs are in {cluster.logs}")
            with cluster.explaining():
                rig = subject(cluster)
                for part in sharing:
                    run_part(rig, part, options)
    return 0


if __name__ == "__main__":
    run_main(main)
