# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""The small faults that can be planted in the driver, each on one line."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from lab.build import driver_sources
from lab.common import CHECKOUT

Rule = tuple[str, str]  # a pattern, and what takes its place

LOGIC: list[Rule] = [
    (" < ", " <= "), (" <= ", " < "), (" > ", " >= "), (" >= ", " > "),
    (" == ", " != "), (" != ", " == "), (r" &&(?= |$)", " ||"), (r" \|\|(?= |$)", " &&"),
    (r" \+ ", " - "), (" - ", " + "), (r" \+= ", " -= "), (r" \|= ", " &= "),
    (r"(?<=[ (])!(?=[\w(])", ""), (r"\btrue\b", "false"), (r"\bfalse\b", "true"),
    (r"\bmin(?=\(|_t\()", "max"), (r"\bmax(?=\(|_t\()", "min"),
    # A whole statement: a call of the driver's own, or a store to a field
    (r"(?<=\t)(mthca_\w+|WRITE_ONCE)\(.*\);$", ";"),
    (r"(?<=\t)\w+(->|\.)[\w.>\[\]-]+ [|&+-]?= .*;$", ";"),
]

GUARDS: list[Rule] = [
    (r"(?<=\t)(dma_[rw]mb|smp_[rw]mb|wmb)\(\);", ";"),
    (r"\bsmp_store_release\(", "WRITE_ONCE(*"), (r"\bsmp_load_acquire\(", "READ_ONCE(*"),
    (r"\b(atomic64_\w+)_(acquire|release)\(", r"\1("),
    (r"\batomic64_inc_return\(", "atomic64_inc_return_relaxed("),
    (r"\bkfree_rcu\((\w+), \w+\)", r"kfree(\1)"),
    (r"(?<=\t)(synchronize_\w+|flush_(delayed_)?work|cancel_(delayed_)?work_sync|tasklet_kill|"
     r"destroy_workqueue|hrtimer_cancel|disable_irq|wait_for_completion|mthca_wait_halted|"
     r"mthca_eq_sync_handlers)\(.*\);", ";"),
    (r"\bwait_event_lock_irq\(\S+ ", r"\g<0>true || "),
]

# No test should depend on these.
REMARKS = re.compile(r"lockdep_|static_assert|trace_")


class Fault(NamedTuple):
    path: Path
    number: int  # of the line, from 1
    line: str
    faulty: str
    repeat: int = 0  # how many equal faults come before it in its file

    @property
    def identity(self) -> str:
        return f"{self.path} {self.line.strip()} => {self.faulty.strip()} {self.repeat}"

    def __str__(self) -> str:
        return f"{self.path}:{self.number}: {self.line.strip()}  =>  {self.faulty.strip()}"


def _without_text(source: str) -> str:
    """Blanks out comments and strings, and leaves all else in its place."""
    return re.sub(r'/\*.*?\*/|//[^\n]*|"(\\.|[^"\\])*"',
                  lambda match: re.sub(r"[^\n]", " ", match[0]), source, flags=re.DOTALL)


def faults_in(path: Path, source: str, rules: Sequence[Rule]) -> Iterator[Fault]:
    in_function = False
    seen: Counter[str] = Counter()
    for number, (line, code) in enumerate(zip(source.splitlines(),
                                              _without_text(source).splitlines()), 1):
        in_function = code == "{" or (in_function and code != "}")
        if not in_function or REMARKS.search(code):
            continue
        for pattern, replacement in rules:
            for match in re.finditer(pattern, code.rstrip()):
                fault = Fault(path, number, line,
                              line[:match.start()] + match.expand(replacement) + line[match.end():])
                yield fault._replace(repeat=seen[fault.identity])
                seen[fault.identity] += 1


def all_faults(rules: Sequence[Rule]) -> list[Fault]:
    return [fault for path in driver_sources()
            for fault in faults_in(path, (CHECKOUT / path).read_text(), rules)]
