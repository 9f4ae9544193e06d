# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""One round of each kind of fault that `make soak` repeats."""

import pytest

from soak.parts import PARTS
from soak.rig import CHECKED, Rig

SEED = 1
ROUNDS = {
    "removal": [("load", 1), ("unbind", 1), ("sysfs-reset", 1), ("hot-removal", 1),
                ("surprise-removal", 1)],
    "power-and-bus": [("suspend", 1), ("pci-error", 1), ("pci-error", 2)],
    "fatal-errors": [("fatal-error", number) for number in (1, 2, 3, 4)],
    "processes": [("kill", 1), ("regions", 1), ("exhaustion", 1), ("exhaustion", 2)],
    "commands": [("kernel-commands", 20), ("user-commands", 10), ("probe-commands", 30)],
    "allocations": [("kernel-allocations", 20), ("user-allocations", 5),
                    ("probe-allocations", 100)],
    "corruption": [("random-verbs", 1)],
    "restart": [("kexec", 1), ("shutdown", 1), ("shutdown", 2)],
}


def play(cluster, *rounds):
    rig = Rig(cluster)
    for name, number in rounds:
        PARTS[name].set_up(rig)
        assert PARTS[name].play(rig, number, SEED), "the fault did not strike"
    rig.audit()


@pytest.mark.lab(CHECKED.but(kernel="debian", iommu=False))
def test_bus_reset_after_a_suspend_finds_the_configuration_saved(cluster):
    """Waking uses the saved state up."""
    play(cluster, ("suspend", 1), ("pci-error", 1))


@pytest.mark.lab(full=[CHECKED])
@pytest.mark.parametrize("kind", ROUNDS)
def test_rounds(cluster, kind):
    play(cluster, *ROUNDS[kind])


@pytest.mark.lab(full=[PARTS["kdump"].config])
def test_kdump_takes_over_running_cards(cluster):
    play(cluster, ("kdump", 1))
