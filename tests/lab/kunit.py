# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Run the KUnit module alone in a guest without cards, and print its KTAP."""

import argparse
import re
import shlex
from collections import Counter

from .cluster import Cluster
from .common import LabError, run_main
from .config import Config

# Cases are one level below their suites; their parameters are a level further down.
CASE = re.compile(r"^    (?P<verdict>ok|not ok) \d+ .*?(?P<skip># SKIP.*)?$", re.MULTILINE)
TIMESTAMP = re.compile(r"^\[ *[\d.]+\] ", re.MULTILINE)


def count_cases(ktap: str) -> Counter[str]:
    return Counter("failed" if case["verdict"] != "ok" else "skipped" if case["skip"] else "passed"
                   for case in CASE.finditer(ktap))


def judge(ktap: str) -> None:
    failures = re.findall(r"^ *not ok .*", ktap, re.MULTILINE)
    if failures:
        raise LabError("\n".join(["KUnit failed:", *failures]))
    if not count_cases(ktap)["passed"]:
        raise LabError("no KUnit case ran")


def run_kunit(counts: Counter[str], kernel: str = "debug", glob: str = "",
              directory: str = "tests/kunit") -> None:
    """Print the KTAP and add the cases to `counts`, also when this then raises LabError."""
    config = Config(cards="none", driver="none", kernel=kernel,
                    kernel_args=f"kunit.filter_glob={glob}" if glob else "")
    with Cluster(config) as cluster, cluster.explaining():
        (node,) = cluster.nodes
        module = shlex.quote(str(node.build(directory)))
        log = node.run(f"insmod {module}; dmesg; rmmod {module}").stdout
        ktap = TIMESTAMP.sub("", log)
        print(ktap, end="", flush=True)
        counts.update(count_cases(ktap))
        judge(ktap)
        cluster.check_leaks()
        cluster.check()


def main() -> int:
    parser = argparse.ArgumentParser(prog="make kunit", description=__doc__)
    parser.add_argument("--kernel", default="debug")
    parser.add_argument("--filter", default="", help="a glob for SUITE or SUITE.CASE")
    options = parser.parse_args()
    counts: Counter[str] = Counter()
    run_kunit(counts, options.kernel, options.filter)
    print(f"{counts['passed']} passed, {counts['failed']} failed, {counts['skipped']} skipped")
    return 0


if __name__ == "__main__":
    run_main(main)
