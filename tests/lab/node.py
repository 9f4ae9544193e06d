# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""One guest."""

import re
import shlex
import socket
import subprocess
import time
from collections.abc import Collection
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from . import gcov, qemu
from .agent import POLL_SECONDS, TIMEOUT, Agent, Job
from .build import (PROGRAMS, build_module, build_program, build_provider, kernel_workspace,
                    source_directory)
from .common import CHECKOUT, LAB, LabError, tail
from .config import Config
from .kernel import find_kernel
from .model import Model
from .process import Follower, end, spawn
from .tree import find_tree

KERNEL_COMPLAINT = re.compile(
    r"WARNING:|BUG:|kernel BUG|Oops|Kernel panic|UBSAN:|general protection fault"
    r"|INFO: (task .* blocked|trying to register non-static key|rcu\w* .*stall)"
    r"|DMA-API: .*device driver|DMAR: \[DMA|page allocation failure|invoked oom-killer"
    r"|irq \d+: nobody cared|pagealloc: (memory corruption|single bit error)")


class Node:
    def __init__(self, number: int, config: Config, logs: Path, sockets: Path,
                 model: Model | None) -> None:
        self.number = number
        self.name = f"node{number}"
        self.kernel = find_kernel(config.kernels[number])
        self.cards = [card for card in config.all_cards if card.node == number]
        self.devices: list[dict[str, Any]] = []
        self.provider = "stock"
        self.directory = logs / self.name
        self.console = self.directory / "console.log"
        self.terminal = sockets / f"{self.name}.terminal"
        self._config = config
        self._model = model
        self._channel = sockets / f"{self.name}.agent"
        self._monitor = sockets / f"{self.name}.monitor"
        self._console_lines = Follower(self.console)
        self._covered_until = time.monotonic()

    def start(self, script: str) -> Job:
        """Start a script under `bash -e -o pipefail`."""
        return self.agent.start(script)

    def run(self, script: str, *, check: bool = True, timeout: float = TIMEOUT) -> Job:
        return self.start(script).wait(check=check, timeout=timeout)

    def output(self, script: str) -> str:
        return self.run(script).stdout.strip()

    def build(self, directory: str | Path) -> Path:
        """Build a directory of the checkout for this guest; return the module or program."""
        source = source_directory(directory)
        if (source / "Kbuild").exists():
            return build_module(self.kernel, source)
        return build_program(source)

    def model(self, request: str, card: int = 0) -> dict[str, str]:
        if not self._model or card >= len(self.cards):
            raise LabError(f"{self.name} has no card {card}")
        return self._model.request(self.cards[card], request)

    def counts(self, request: str = "counters", card: int = 0) -> dict[str, int]:
        """Like model(), for the requests whose values are numbers."""
        return {name: int(value, 0) for name, value in self.model(request, card).items()}

    def qmp(self, command: str, **arguments: Any) -> Any:
        return qemu.monitor_command(self._monitor, command, arguments)

    def start_loading(self, driver: str, params: str = "") -> Job:
        if driver == "new":
            build_module(self.kernel)
        return self.start(shlex.join(["lab-driver", driver, *params.split()]))

    def load_driver(self, driver: str, params: str = "") -> None:
        """Replace the loaded driver by "new", "stock" or "none". This takes the subnet down."""
        self.start_loading(driver, params).wait()

    def use_provider(self, provider: str) -> None:
        """Have the scripts that start from now on use "new" or "stock"."""
        if provider == self.provider:
            return
        name = ""
        if provider == "new":
            name = str(build_provider(self.kernel.root)).rpartition("-rdmav")[0]
        self.run(f"echo {shlex.quote(name)} >/run/lab/provider")
        self.provider = provider

    def new_complaints(self, allowed: Collection[str] = ()) -> list[str]:
        """The kernel's warnings since the last call, but for those that match a pattern."""
        return [f"{self.name}: the kernel warned: {line} (see {self.console})"
                for line in self._console_lines.new_lines()
                if KERNEL_COMPLAINT.search(line)
                and not any(re.search(pattern, line) for pattern in allowed)]

    def save_coverage(self) -> None:
        if gcov.is_on(self.kernel) and gcov.is_due():
            self.run(gcov.FETCH, timeout=60)
            since, self._covered_until = self._covered_until, time.monotonic()
            gcov.keep(self.directory / "counts", self.kernel, self._covered_until - since)

    def power_on(self, cleanup: ExitStack) -> None:
        (self.directory / "jobs").mkdir(parents=True)
        self.console.touch()
        self._write_settings()
        with socket.socket(socket.AF_UNIX) as listener:
            listener.bind(str(self._channel))
            listener.listen()
            process = spawn(self._command_line().words, self.directory / "qemu.log")
            cleanup.callback(end, process)
            connection = cleanup.enter_context(self._accept(listener, process))
        self.agent = Agent(self.name, self.directory / "jobs", connection, self._last_words)

    def _accept(self, listener: socket.socket, process: subprocess.Popen[bytes]) -> socket.socket:
        listener.settimeout(POLL_SECONDS)
        while process.poll() is None:
            try:
                return listener.accept()[0]
            except TimeoutError:
                continue
        raise LabError(f"QEMU did not start; {self._last_words()}")

    def _last_words(self) -> str:
        logs = (self.directory / "qemu.log", self.console)
        return "\n".join(f"{log} ends with:\n{tail(log, 40)}" for log in logs if tail(log))

    def _exports(self) -> list[qemu.Export]:
        """What the guest mounts at the host's own path, outer directories first."""
        exports = [qemu.Export("checkout", CHECKOUT)]
        if self.kernel.home != find_tree(self.kernel.root).path():
            exports.append(qemu.Export("kernel", self.kernel.home))
        exports += [qemu.Export(f"share{number}", path.resolve(), writable=True)
                    for number, path in enumerate(self._config.shares)]
        return sorted(exports, key=lambda export: export.path)

    def _command_line(self) -> qemu.CommandLine:
        line = qemu.CommandLine(self._config, self.kernel, self.name)
        line.add_console(self.console)
        line.add_monitor(self._monitor)
        line.add_terminal(self.terminal)
        line.add_channel("agent", self._channel)
        for export in (qemu.Export("root", find_tree(self.kernel.root).path()),
                       qemu.Export("lab", self.directory.parent, writable=True),
                       *self._exports()):
            line.add_export(export)
        if self._model:
            line.add_channel("model", self._model.control_socket)
            self.devices = [line.add_card(card, self._model.socket(card)) for card in self.cards]
        line.words += self._config.qemu_args
        return line

    def _write_settings(self) -> None:
        """Write the shell fragment from which guest/init learns who it is."""
        links = [f"{subnet}:{side}:{plug.card.slot}:{plug.port}"
                 for subnet, cable in enumerate(self._config.cabling)
                 for side, plug in enumerate(cable) if plug.card.node == self.number]
        variables = {
            "NODE": self.number,
            "LAB_NODES": self._config.guests,
            "LAB_CHECKOUT": CHECKOUT,
            "LAB_CARDS": " ".join(str(card.number) for card in self.cards),
            "LAB_LINKS": " ".join(links),
            "LAB_KERNEL_MODULES": self.kernel.modules,
            "LAB_MODULES": kernel_workspace(self.kernel),
            "PATH": f"/usr/sbin:/usr/bin:{LAB}/guest/bin:{PROGRAMS}",
        }
        lines = [f"export {name}={shlex.quote(str(value))}" for name, value in variables.items()]
        lines += [shlex.join(["mount_export", export.tag, str(export.path),
                              "rw" if export.writable else "ro"]) for export in self._exports()]
        if gcov.is_on(self.kernel):
            lines.append(shlex.join(["/busybox", "insmod",
                                     f"/root{build_module(self.kernel, gcov.RUNTIME)}"]))
        (self.directory / "settings").write_text("\n".join(lines) + "\n")
