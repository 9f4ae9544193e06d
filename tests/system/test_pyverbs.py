# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""rdma-core's own test suite, with both drivers and both providers."""

import compileall
import gzip
import json
from collections import Counter
from pathlib import Path

import pytest

from .setups import PROVIDER, STOCK

INSTALLED = Path("/usr/share/doc/rdma-core/tests")
# These skip on other vendors' cards, but only after imports that take long in emulation.
FOREIGN = ("test_mlx5_", "test_efa", "test_cuda_")


def unpack_suite(directory):
    """Debian compresses the longer files."""
    directory.mkdir(parents=True, exist_ok=True)
    for file in INSTALLED.glob("*.py*"):
        if not file.name.startswith(FOREIGN):
            content = gzip.decompress(file.read_bytes()) if file.suffix == ".gz" \
                else file.read_bytes()
            (directory / file.name.removesuffix(".gz")).write_bytes(content)
    compileall.compile_dir(directory, quiet=1)


def run_suite(cluster):
    """For each guest, every case's outcome."""
    jobs = cluster.run("cp -a /lab/pyverbs /tmp; PYTHONPATH=/tmp/pyverbs:/tmp/pyverbs/tests "
                       "python3 $LAB_CHECKOUT/tests/system/programs/pyverbs-outcomes.py "
                       "--dev $(lab_device) --port 1", timeout=3600)
    return [json.loads(job.stdout.splitlines()[-1]) for job in jobs]


def cases(outcomes, outcome):
    return {case for case, result in outcomes.items() if result == outcome}


@pytest.mark.lab(full=[STOCK])
def test_pyverbs_passes_whatever_stock_passes(cluster):
    unpack_suite(cluster.logs / "pyverbs" / "tests")

    with_stock = run_suite(cluster)
    cluster.prepare(cluster.config.but(driver="new"))
    with_ours = run_suite(cluster)

    for node, stock, ours in zip(cluster.nodes, with_stock, with_ours):
        print(f"{node.cards[0].type}: stock {Counter(stock.values())}, "
              f"new {Counter(ours.values())}")
        assert cases(stock, "failed") <= {"test_cq.CQTest.test_resize_cq"}
        assert len(cases(stock, "passed")) >= 60
        assert cases(ours, "failed") == set()
        assert cases(ours, "passed") >= cases(stock, "passed")


@pytest.mark.lab(full=[PROVIDER])
def test_pyverbs_passes_more_with_our_provider(cluster):
    unpack_suite(cluster.logs / "pyverbs" / "tests")

    for node, outcomes in zip(cluster.nodes, run_suite(cluster)):
        print(f"{node.cards[0].type}: {Counter(outcomes.values())}")
        assert cases(outcomes, "failed") == set()
        assert len(cases(outcomes, "passed")) >= 90
