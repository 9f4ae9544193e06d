# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""One round of each kind of fault that `make soak` repeats."""

import os

import pytest

from lab import gcov
from soak.parts import PARTS
from soak.rig import CHECKED, Rig
from soak.services import PAIR

SEED = 1
ROUNDS = {
    "removal": [("load", 1), ("unbind", 1), ("sysfs-reset", 1), ("devlink-reload", 1),
                ("hot-removal", 1), ("surprise-removal", 1)],
    "power-and-bus": [("suspend", 1), ("pci-error", 1), ("pci-error", 2)],
    "fatal-errors": [("fatal-error", number) for number in (1, 2, 3, 4)] + [("new-device", 1)],
    "processes": [("kill", 1), ("regions", 1), ("exhaustion", 1), ("exhaustion", 2)],
    "commands": [("kernel-commands", 20), ("user-commands", 10), ("probe-commands", 30),
                 ("replay-commands", 40)],
    "allocations": [("kernel-allocations", 20), ("user-allocations", 5),
                    ("probe-allocations", 100), ("replay-allocations", 10)],
    "corruption": [("random-verbs", 1)],
    "restart": [("kexec", 1), ("shutdown", 1), ("shutdown", 2)],
}

# `make mutants` asks for tests by the names that they had in `make coverage`.
SCORING = gcov.VARIABLE in os.environ or "MTHCA_MUTANT" in os.environ


def play(cluster, *rounds):
    rig = PARTS[rounds[0][0]].subject(cluster)
    for name, number in rounds:
        PARTS[name].set_up(rig)
        assert PARTS[name].play(rig, number, SEED), "the fault did not strike"
    rig.audit()


@pytest.mark.lab(CHECKED.but(kernel="debian", iommu=False))
def test_bus_reset_after_a_suspend_finds_the_configuration_saved(cluster):
    """Waking uses the saved state up."""
    play(cluster, ("suspend", 1), ("pci-error", 1))


@pytest.mark.lab(CHECKED.but(kernel="debian", iommu=False))
@pytest.mark.parametrize("name, number", [("fatal-error", 3), ("sysfs-reset", 1),
                                          ("devlink-reload", 1), ("new-device", 1)])
def test_consumers_and_processes_get_over_a_reset(cluster, name, number):
    """Two cards fail together. They keep their names even as new devices."""
    PARTS[name].play(Rig(cluster), number, SEED)


@pytest.mark.lab(CHECKED.but(iommu=False))
def test_random_input_does_no_harm(cluster):
    play(cluster, ("random-packets", 1), ("random-driver-data", 1))


@pytest.mark.boot("outages")
@pytest.mark.lab(full=[PAIR])
def test_network_and_storage_come_through_outages(cluster):
    """Each kind strikes either end, with either family as the client."""
    play(cluster, *(("checked-outage", number) for number in range(1, 13)))


# The IOMMU makes the rounds several times slower, and leads through no other code of ours.
@pytest.mark.soak_round
@pytest.mark.lab(full=[CHECKED.but(iommu=not SCORING)])
@pytest.mark.parametrize("kind", ROUNDS)
def test_rounds(cluster, kind):
    play(cluster, *ROUNDS[kind])


@pytest.mark.lab(full=[CHECKED.but(kernel="kcsan", cpus=2, iommu=False)])
@pytest.mark.parametrize("kind", [kind for kind in ROUNDS if kind != "allocations"])
def test_rounds_have_no_data_race(cluster, kind):
    """That kernel cannot make allocations fail."""
    play(cluster, *ROUNDS[kind])


@pytest.mark.lab(full=[PARTS["kdump"].config])
def test_kdump_takes_over_running_cards(cluster):
    play(cluster, ("kdump", 1))
