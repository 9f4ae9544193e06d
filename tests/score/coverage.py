# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Run KUnit, the system tests and a round of the soak, and report what they have covered."""

import argparse
import os
import pickle
import shutil
import subprocess

from lab import gcov
from lab.common import CHECKOUT, LabError, run_main, run_step, say
from lab.tree import find_tree

from .counts import Coverage

RESULTS = gcov.RECORDS.parent
SAVED = RESULTS / "coverage.pickle"

PYTEST = ["pytest", "-c", "tests/pytest.ini"]
TESTS = ["-m", "not full or soak_round", "tests/test_kunit.py", "tests/system"]


def last_coverage() -> Coverage:
    if not SAVED.exists():
        raise LabError("run `make coverage` first, which tells the tests that run each line")
    coverage: Coverage = pickle.loads(SAVED.read_bytes())
    return coverage


def report() -> None:
    records = gcov.records()
    if not any(record.kernel == "debian" for record in records):
        raise LabError("no test has run the driver on Debian's kernel")
    coverage = Coverage.of(records)
    SAVED.write_bytes(pickle.dumps(coverage))
    (RESULTS / "lcov.info").write_text(coverage.as_lcov())
    run_step("writing the report", find_tree("coverage").command([
        "genhtml", "--branch-coverage", "--no-function-coverage", "--ignore-errors=inconsistent",
        "--title=ib_mthca", "--output-directory", RESULTS / "html", RESULTS / "lcov.info"]),
        RESULTS / "genhtml.log")

    lines = [count[0] for count in coverage.total.values()]
    branches = [taken for count in coverage.total.values() for taken in count[1:]]
    for name, counts in (("lines", lines), ("branches", branches)):
        covered = sum(map(bool, counts))
        print(f"{name}: {covered} of {len(counts)}, {covered / len(counts):.1%}")
    say(f"the report is {RESULTS}/html/index.html")


def main() -> int:
    parser = argparse.ArgumentParser(prog="make coverage", description=__doc__)
    parser.add_argument("--workers", type=int, default=3)
    parser.add_argument("--add", nargs=argparse.REMAINDER, metavar="TEST",
                        help="run only these, and add them to the last run of the same driver")
    options = parser.parse_args()
    if options.add is None:
        shutil.rmtree(RESULTS, ignore_errors=True)
    tests = TESTS if options.add is None else options.add
    status = 0
    if tests:
        status = subprocess.run([*PYTEST, f"--numprocesses={options.workers}", "--dist=loadgroup",
                                 *tests], cwd=CHECKOUT,
                                env={**os.environ, gcov.VARIABLE: "1"}).returncode
    report()
    return status


if __name__ == "__main__":
    run_main(main)
