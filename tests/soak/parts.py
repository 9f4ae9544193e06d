# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""The parts of the soak, and how many rounds each has."""

import itertools
import math
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from random import Random
from typing import Any

from lab import Cluster, Config, LabError

from . import fatal, inputs, outages, removal, restart, sweeps, workloads
from .rig import CHECKED, PLAIN, Rig, Subject
from .services import CHECKED_PAIR, PAIR, Services


@dataclass(frozen=True)
class Part:
    """With neither `rounds` nor `seconds`, a part goes on until its round returns False."""

    round: Callable[[Any, int, Random], bool | None]
    rounds: int = 0
    seconds: int = 0
    config: Config = CHECKED
    set_up: Callable[[Any], None] = lambda rig: None
    subject: Callable[[Cluster], Subject] = Rig

    @property
    def name(self) -> str:
        return self.round.__name__.replace("_", "-")

    def numbers(self, scale: float, first: int = 1) -> Iterator[int]:
        """Below a scale of 1, a sweep leaves rounds out evenly."""
        if self.rounds:
            return iter(range(first, max(first, math.ceil(self.rounds * scale)) + 1))
        if self.seconds:
            end = time.monotonic() + self.seconds * scale
            return itertools.takewhile(lambda number: number == first or time.monotonic() < end,
                                       itertools.count(first))
        return itertools.count(first, math.ceil(1 / scale))

    def play(self, rig: Subject, number: int, seed: int) -> bool:
        """Play one round, whose choices depend on no other. Return whether more can follow."""
        try:
            more = self.round(rig, number, Random(f"{seed} {self.name} {number}"))
            rig.check()
        except LabError as error:
            error.add_note(f"to replay: make soak PARTS={self.name} "
                           f"OPTIONS='--seed {seed} --first {number}'")
            raise
        return more is not False


PARTS = {part.name: part for part in (
    Part(removal.load, 100),
    Part(removal.unbind, 100),
    Part(fatal.fatal_error, 200),
    Part(fatal.new_device, 20),
    Part(removal.sysfs_reset, 5),
    Part(removal.devlink_reload, 5),
    Part(removal.suspend, 20),
    Part(removal.pci_error, 20),
    Part(removal.hot_removal, 5),
    Part(removal.surprise_removal, 20),
    Part(workloads.kill, 1000 // workloads.KILLS_PER_ROUND),
    Part(workloads.regions, 10000 // workloads.REGIONS_PER_ROUND),
    Part(workloads.exhaustion, 2),
    Part(sweeps.probe_commands),
    Part(sweeps.kernel_commands),
    Part(sweeps.user_commands),
    Part(sweeps.replay_commands),
    Part(sweeps.replay_allocations, set_up=sweeps.aim_at_probe),
    Part(sweeps.probe_allocations, set_up=sweeps.aim_at_probe),
    Part(sweeps.kernel_allocations, set_up=sweeps.aim_at_verbs),
    Part(sweeps.user_allocations, set_up=sweeps.aim_at_verbs),
    Part(workloads.random_verbs, seconds=30 * 60),
    Part(inputs.random_packets, 100),
    Part(inputs.random_driver_data, 100),
    Part(restart.kexec, 5),
    Part(restart.shutdown, 2),
    Part(outages.checked_outage, 12, config=CHECKED_PAIR, subject=Services),
    Part(outages.fatal_outage, 100, config=PAIR, subject=Services),
    Part(outages.pci_outage, 20, config=PAIR, subject=Services),
    Part(outages.suspend_outage, 20, config=PAIR, subject=Services),
    Part(fatal.deadlines, 5, config=PLAIN),
    Part(restart.kdump, 1, config=PLAIN.but(kernel_args="crashkernel=320M")),
)}
