# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Make the named kernels, and the trees that they need, ahead of their use."""

import argparse
from concurrent.futures import ThreadPoolExecutor

from .common import run_main
from .kernel import Kernel, find_kernel


def main() -> int:
    parser = argparse.ArgumentParser(prog="tests/lab/prepare", description=__doc__)
    parser.add_argument("kernels", nargs="+", metavar="KERNEL", help="from tests/lab/kernels.toml")
    kernels = [find_kernel(name) for name in parser.parse_args().kernels]
    with ThreadPoolExecutor() as pool:
        list(pool.map(Kernel.prepare, kernels))
    return 0


if __name__ == "__main__":
    run_main(main)
