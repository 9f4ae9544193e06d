# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Measure the stock driver and ours, for all groups of rows or for those named."""

import argparse
import importlib
import pkgutil

from lab.common import run_main, say

from . import groups
from .bench import Bench
from .report import Table, markdown, regressions, report, save

# These need guests of their own. The others share one boot, and so come first.
LAST = ["load", "contexts", "recovery", "capacity", "traffic", "share", "paced", "storage"]
GROUPS = [module.name for module in pkgutil.iter_modules(groups.__path__)
          if module.name not in LAST] + LAST


def main() -> int:
    parser = argparse.ArgumentParser(prog="make bench", description=__doc__)
    parser.add_argument("--groups", default="", type=lambda text: text.lower().replace(",", " "))
    parser.add_argument("--stock", default="measure", type=str.lower, choices=("measure", "reuse"))
    options = parser.parse_args()
    names = options.groups.split() or GROUPS
    for name in names:
        if name not in GROUPS:
            parser.error(f"unknown group '{name}'; there are: {', '.join(GROUPS)}")

    lost: list[str] = []
    with Bench(reuse_stock=options.stock == "reuse") as bench:
        for name in names:
            group = importlib.import_module(f"{groups.__name__}.{name}")
            columns = getattr(group, "COLUMNS", ("stock", "ours"))
            table = Table(group.TITLE, columns, list(group.rows(bench)))
            print(markdown(table), flush=True)
            save(name, table)
            lost += regressions(name, table)
    report(GROUPS)
    for line in lost:
        say(line)
    return int(bool(lost))


if __name__ == "__main__":
    run_main(main)
