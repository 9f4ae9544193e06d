# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Run a command in the lab's Debian tree, making the tree first if need be.

The checkout, the cache, /tmp and the current directory are visible at their own paths.
Changes to anything else last only as long as the command.
"""

import argparse

from .common import run_main
from .tree import find_tree


def main() -> int:
    parser = argparse.ArgumentParser(prog="tests/lab/enter", description=__doc__)
    parser.add_argument("--tree", default="base", help="an entry of tests/lab/trees.toml")
    parser.add_argument("command", nargs=argparse.REMAINDER, help="a shell by default")
    options = parser.parse_args()
    find_tree(options.tree).enter(options.command or ["bash"])


if __name__ == "__main__":
    run_main(main)
