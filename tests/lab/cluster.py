# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Guests, their cards and their cables, kept running for any number of scripts."""

import os
import tempfile
import time
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple, Self

from .agent import TIMEOUT, Job, wait_all
from .build import build_module
from .common import BUILD, LabError
from .config import Config
from .model import Model
from .node import Node


class State(NamedTuple):
    """What lab_state reports from a guest."""

    chosen: str = "none"
    loaded: str = "none"
    params: str = ""
    subnet: str = "down"


def new_log_directory() -> Path:
    parent = BUILD / "logs"
    parent.mkdir(parents=True, exist_ok=True)
    return Path(tempfile.mkdtemp(prefix=time.strftime("%Y%m%d-%H%M%S-"), dir=parent))


class Cluster:
    """A context manager: entering boots the guests and prepares them, leaving ends them."""

    def __init__(self, config: Config = Config()) -> None:
        if "LAB_TREE" not in os.environ:
            raise LabError("a cluster runs only inside the lab's tree: use tests/lab/enter")
        self.config = config
        self.logs = new_log_directory()
        self.nodes: list[Node] = []
        self._model: Model | None = None
        self._cleanup = ExitStack()
        self._checked: tuple[list[int], list[State]] | None = None

    def __enter__(self) -> Self:
        with ExitStack() as cleanup:
            self._boot(cleanup)
            self.prepare(self.config)
            self._cleanup = cleanup.pop_all()
        return self

    def __exit__(self, *exception: object) -> None:
        with self._cleanup, suppress(LabError):
            self._save_coverage()

    def _boot(self, cleanup: ExitStack) -> None:
        # A socket's path must be short, which the logs' need not be.
        sockets = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="mthca-lab-")))
        (self.logs / "sync").mkdir()
        if self.config.all_cards:
            self._model = Model(self.config, sockets, self.logs / "model.log")
            cleanup.callback(self._model.stop)
        self.nodes = [Node(number, self.config.of_guest(number), self.logs, sockets, self._model)
                      for number in range(self.config.guests)]
        for node, driver in zip(self.nodes, self.config.drivers):
            if driver == "new":
                build_module(node.kernel)
        for node in self.nodes:
            node.power_on(cleanup)
        for node in self.nodes:
            node.agent.wait_for_boot()

    @property
    def outsider_socket(self) -> Path:
        assert self._model and self.config.outsider
        return self._model.socket(self.config.all_cards[-1])

    def outsider(self, request: str) -> dict[str, str]:
        """The model's answer for that card"""
        assert self._model and self.config.outsider
        return self._model.request(self.config.all_cards[-1], request)

    def run(self, script: str, *, check: bool = True, timeout: float = TIMEOUT) -> list[Job]:
        """Run a script on all guests at once."""
        jobs = [node.start(script) for node in self.nodes]
        wait_all(jobs, check=check, timeout=timeout)
        return jobs

    def prepare(self, config: Config) -> None:
        """Load the drivers and start the subnet as `config` says, keeping what is so already."""
        if config.hardware != self.config.hardware:
            raise LabError("only driver, params, provider and subnet can change without a boot")
        self.config = config
        with self.explaining():
            self._prepare(config)

    def _prepare(self, config: Config) -> None:
        for node, provider in zip(self.nodes, config.providers):
            node.use_provider(provider)
        states = self._states()
        changes = []
        for node, driver, state in zip(self.nodes, config.drivers, states):
            params = "" if driver == "none" else " ".join(config.params.split())
            if (state.chosen, state.loaded, state.params) != (driver, driver, params):
                changes.append((node, driver, params))
        subnet_wanted = config.subnet and config.cabling and "none" not in config.drivers

        if (changes or not subnet_wanted) and any(state.subnet != "down" for state in states):
            self.stop_subnet()
        wait_all([node.start_loading(driver, params) for node, driver, params in changes])
        if subnet_wanted and (changes or any(state.subnet != "up" for state in states)):
            self.start_subnet()

    def start_subnet(self) -> None:
        """Start OpenSM, and wait until every cable carries IP."""
        self.run("lab-subnet up")

    def stop_subnet(self) -> None:
        self.run("lab-subnet leave")
        self.run("lab-subnet down")

    def check(self, *, allow_rules: Collection[str] = (), allow_log: Collection[str] = ()) -> None:
        """Fail on any kernel warning or broken rule since the last check, or a wrong driver.

        A test that provokes one names the rule, or a pattern for the warning's first line.
        """
        states = self._states()
        problems = [f"{node.name}: the wrong driver is loaded: {state.loaded}, not {state.chosen}"
                    for node, state in zip(self.nodes, states)
                    if state.chosen != "none" and state.loaded not in (state.chosen, "none")]
        problems += self.reports(allow_rules, allow_log)
        self._save_coverage()
        if problems:
            raise LabError("\n".join(problems))

    def _save_coverage(self) -> None:
        for node in self.nodes:
            node.save_coverage()

    def check_leaks(self) -> None:
        """Fail if kmemleak finds anything new, on the guests that have it. Takes a while."""
        self.run("lab-leaks")

    @contextmanager
    def explaining(self) -> Iterator[None]:
        """Add to a failure what the kernels and the model have reported: often its cause."""
        try:
            yield
        except Exception as error:
            try:
                reports = self.reports()
            except LabError as model_error:
                reports = [str(model_error)]
            for report in reports:
                error.add_note(report)
            raise

    def reports(self, allow_rules: Collection[str] = (),
                allow_log: Collection[str] = ()) -> list[str]:
        """The kernels' warnings and the broken rules since the last call."""
        reports = [line for node in self.nodes for line in node.new_complaints(allow_log)]
        return reports + (self._model.new_breaches(allow_rules) if self._model else [])

    def _states(self) -> list[State]:
        """Ask the guests, unless they have run nothing since they were last asked."""
        def job_counts() -> list[int]:
            return [len(node.agent.jobs) for node in self.nodes]

        if not self._checked or self._checked[0] != job_counts():
            states = [State(*job.stdout.splitlines()) for job in self.run("lab_state")]
            self._checked = (job_counts(), states)
        return self._checked[1]
