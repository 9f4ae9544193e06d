# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Run the KUnit module alone in a guest without cards, and report its cases."""

import argparse
import importlib
import re
import shlex
import sys
from collections import Counter

from .agent import POLL_SECONDS, Job
from .cluster import Cluster
from .common import LabError, run_main
from .config import Config
from .kernel import kernel_source
from .node import Node

OUTCOMES = {"SUCCESS": "passed", "SKIPPED": "skipped"}


def judge(log: str, counts: Counter[str]) -> None:
    """Print the results in `log` with the kernel's own parser, and add its cases to `counts`."""
    sys.path.append(str(kernel_source() / "tools/testing/kunit"))
    results = importlib.import_module("kunit_parser").parse_run_tests(log.splitlines())
    cases = [case for suite in results.subtests for case in suite.subtests]
    counts.update(OUTCOMES.get(case.status.name, "failed") for case in cases)
    failures = [test.name for test in results.subtests + cases if test.status.name not in OUTCOMES]
    if failures:
        raise LabError(f"KUnit failed: {', '.join(failures)}")
    if not counts["passed"]:
        raise LabError("no KUnit case ran")


def _raise_first_failure(node: Node, job: Job) -> None:
    while job.running:
        if failure := re.search(r"# (\w+): \w+ FAILED", node.console.read_text(errors="replace")):
            raise LabError(f"KUnit failed: {failure[1]}")
        node.agent.receive(POLL_SECONDS)


def run_kunit(counts: Counter[str], kernel: str = "kunit", glob: str = "",
              directory: str = "tests/kunit", fail_fast: bool = False) -> None:
    """Add the cases to `counts`, also when this then raises LabError."""
    config = Config(cards="none", driver="none", kernel=kernel,
                    kernel_args="oops=panic" + (f" kunit.filter_glob={glob}" if glob else ""))
    with Cluster(config) as cluster, cluster.explaining():
        (node,) = cluster.nodes
        module = shlex.quote(str(node.build(directory)))
        job = node.start(f"insmod {module}; dmesg; rmmod {module}")
        if fail_fast:
            _raise_first_failure(node, job)
        judge(job.wait().stdout, counts)
        cluster.check_leaks()
        cluster.check()


def main() -> int:
    parser = argparse.ArgumentParser(prog="make kunit", description=__doc__)
    parser.add_argument("--kernel", default="kunit")
    parser.add_argument("--filter", default="", help="a glob for SUITE or SUITE.CASE")
    parser.add_argument("--fail-fast", action="store_true", help="stop at the first failure")
    options = parser.parse_args()
    counts: Counter[str] = Counter()
    run_kunit(counts, options.kernel, options.filter, fail_fast=options.fail_fast)
    print(f"{counts['passed']} passed, {counts['failed']} failed, {counts['skipped']} skipped")
    return 0


if __name__ == "__main__":
    run_main(main)
