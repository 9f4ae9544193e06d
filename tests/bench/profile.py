# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Which function runs each instruction of a guest's kernel, from QEMU's own log of them."""

import re
import time
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from lab import LabError, Node

PATIENCE = 120
LOG_BYTES = 200 << 20

# Leaf functions of the kernel, which count as part of whoever has called them
HELPERS = re.compile(r"_raw_(spin|read|write)_|__x86_|its_|mem(cpy|set|move)|io(read|write)|"
                     r"__rcu_read_|_find_\w+_bit|preempt_|__?radix_tree_lookup|xas?_")


class Function(NamedTuple):
    module: str
    name: str


class Symbols:
    def __init__(self, node: Node) -> None:
        text = sorted(re.findall(r"^(\w+) [tTwW] ([\w.]+)(?:\t\[(\w+)\])?$",
                                 node.output("grep -v ' __pfx_' /proc/kallsyms"), re.MULTILINE))
        self._starts = [int(address, 16) for address, _, _ in text]
        self._functions = [Function(module or "kernel", name.split(".")[0])
                           for _, name, module in text]

    def address(self, name: str) -> int:
        return self._starts[[function.name for function in self._functions].index(name)]

    def at(self, address: int) -> Function:
        return self._functions[bisect_right(self._starts, address) - 1]


def _record(node: Node, log: Path) -> None:
    def tell(*commands: str) -> None:
        for command in commands:
            if answer := node.qmp("human-monitor-command", **{"command-line": command}):
                raise LabError(f"QEMU answers '{command}' with: {answer}")

    deadline = time.monotonic() + PATIENCE
    tell(f"logfile {log}", "one-insn-per-tb on", "log exec,nochain")
    while log.stat().st_size < LOG_BYTES and time.monotonic() < deadline:
        time.sleep(0.1)
    tell("log none", "one-insn-per-tb off")


def _addresses(log: Path) -> Iterator[int]:
    """QEMU logs an instruction before it runs, and says so if it then has not."""
    logged = 0
    with log.open() as lines:
        for line in lines:
            if logged and line.startswith("Trace"):
                yield logged
            fields = line.split("/", 2)
            logged = int(fields[1], 16) if line.startswith("Trace") and len(fields) == 3 else 0


def profile_rounds(node: Node, marker: str) -> list[Counter[Function]]:
    """Watch traffic that is under way. A round lasts from one call of `marker` to the next."""
    symbols = Symbols(node)
    start = symbols.address(marker)
    rounds: list[Counter[Function]] = [Counter()]
    known: dict[int, tuple[Function, bool]] = {}
    caller = Function("kernel", "unknown")
    with TemporaryDirectory() as directory:
        log = Path(directory, "instructions")
        _record(node, log)
        for address in filter(lambda address: address >> 63, _addresses(log)):
            if address == start:
                rounds.append(Counter())
            if address not in known:
                function = symbols.at(address)
                known[address] = function, bool(HELPERS.match(function.name))
            function, is_helper = known[address]
            if not is_helper:
                caller = function
            rounds[-1][caller] += 1
    if len(rounds) < 20:
        raise LabError(f"{marker}() ran only {len(rounds) - 1} times while the guest was watched")
    return rounds[1:-1]
