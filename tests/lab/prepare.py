# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Make the named kernels, and the trees that they need, ahead of their use."""

import argparse

from .common import run_main
from .kernel import find_kernel


def main() -> int:
    parser = argparse.ArgumentParser(prog="tests/lab/prepare", description=__doc__)
    parser.add_argument("kernels", nargs="+", metavar="KERNEL", help="from tests/lab/kernels.toml")
    for kernel in [find_kernel(name) for name in parser.parse_args().kernels]:
        kernel.prepare()
    return 0


if __name__ == "__main__":
    run_main(main)
