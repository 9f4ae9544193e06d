# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""The counts that guests have saved: added up, and sorted by the test that made them."""

import functools
import json
import operator
import pickle
import subprocess
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from lab import gcov
from lab.build import driver_sources
from lab.common import CHECKOUT

Place = tuple[str, int]  # a file, relative to the checkout, and a line
Counts = dict[Place, list[int]]  # how often the line has run, and then each of its branches


@functools.cache
def _driver_source(name: str) -> str | None:
    path = Path(name).resolve()
    if path.is_relative_to(CHECKOUT) and path.relative_to(CHECKOUT) in driver_sources():
        return str(path.relative_to(CHECKOUT))
    return None


def _ask_gcov(record: gcov.Record) -> Counts:
    (counts,) = record.directory.glob("*.gcda")
    output = subprocess.check_output(["gcov", "--branch-probabilities", "--json-format",
                                      "--stdout", counts], stderr=subprocess.DEVNULL)
    found: Counts = {}
    for file in json.loads(output)["files"]:
        if source := _driver_source(file["file"]):
            for line in file["lines"]:
                count = found.setdefault((source, line["line_number"]), [0])
                count[0] += line["count"]
                count += [branch["count"] for branch in line["branches"]]
    return found


def _lines_run(record: gcov.Record) -> Counts:
    saved = record.directory / "lines.pickle"
    if not saved.exists():
        saved.write_bytes(pickle.dumps({place: count for place, count in _ask_gcov(record).items()
                                        if count[0]}))
    counts: Counts = pickle.loads(saved.read_bytes())
    return counts


@dataclass
class Coverage:
    """The lines and branches are those of the module as it is built for Debian's kernel."""

    total: Counts
    sources: dict[str, str]
    tests: dict[Place, set[str]] = field(default_factory=lambda: defaultdict(set))
    seconds: dict[str, float] = field(default_factory=lambda: defaultdict(float))  # of each test
    boots: dict[str, float] = field(default_factory=lambda: defaultdict(float))  # with a test
    _first_tests: dict[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, records: list[gcov.Record]) -> "Coverage":
        shipped = _ask_gcov(next(record for record in records if record.kernel == "debian"))
        coverage = cls({place: [0] * len(count) for place, count in shipped.items()},
                       {str(path): (CHECKOUT / path).read_text() for path in driver_sources()})
        for record in records:
            coverage.note_time(record)
            for place, count in _lines_run(record).items():
                if place in coverage.total:
                    coverage.add(place, count, record.test)
        return coverage

    def add(self, place: Place, count: list[int], test: str) -> None:
        total = self.total[place]
        self.tests[place].add(test)
        # Where another kernel's macros expand differently, branches cannot be matched.
        if len(count) == len(total):
            total[:] = map(operator.add, total, count)
        else:
            total[0] += count[0]

    def note_time(self, record: gcov.Record) -> None:
        """Each guest has its record, so a test on two of them counts twice, as it costs twice."""
        boot = record.test.rpartition("@")[2]
        if self._first_tests.setdefault(boot, record.test) == record.test:
            self.boots[boot] += record.seconds
        else:
            self.seconds[record.test] += record.seconds

    def as_lcov(self) -> str:
        files: dict[str, list[str]] = defaultdict(list)
        for (file, line), (runs, *branches) in sorted(self.total.items()):
            files[file] += [f"DA:{line},{runs}",
                            *(f"BRDA:{line},0,{branch},{taken if runs else '-'}"
                              for branch, taken in enumerate(branches))]
        return "".join("\n".join([f"SF:{CHECKOUT / file}", *lines, "end_of_record\n"])
                       for file, lines in files.items())
