# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Runs rdma-core's tests as its run_tests.py does, and prints each case's outcome as JSON.

The suite draws parameters at random, and skips a case whose draw the card cannot serve.
Seeding each case by its name gives both drivers the same draws.
"""

import gc
import importlib
import json
import os
import random
import sys
import unittest


def name(test: unittest.TestCase) -> str:
    return test.id().split()[0].removeprefix("tests.")


class SeededResult(unittest.TestResult):
    def startTest(self, test: unittest.TestCase) -> None:
        random.seed(test.id())
        print(name(test), file=sys.stderr, flush=True)
        outcomes[name(test)] = "passed"
        super().startTest(test)


# The cycle collector, which also runs at exit, closes a context before the objects in it.
# pyverbs then uses the freed context, and now and then crashes.
gc.disable()

outcomes: dict[str, str] = {}
importlib.import_module("args_parser").parser.parse_args()
suite = unittest.defaultTestLoader.loadTestsFromModule(importlib.import_module("tests"))
result = SeededResult()
suite.run(result)
for test, traceback in result.failures + result.errors:
    print(name(test), traceback, file=sys.stderr)
outcomes |= {name(test): "skipped" for test, _ in result.skipped}
outcomes |= {name(test): "failed" for test, _ in result.failures + result.errors}
print(json.dumps(outcomes), flush=True)
os._exit(0)
