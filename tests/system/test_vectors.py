# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""The kernel's consumers spread over the completion vectors of a guest with four CPUs."""

import re

import pytest

from lab.srp import srp_disk
from lab.traffic import tcp_transfer

from .setups import NEW

CPUS = 4

pytestmark = [pytest.mark.full, pytest.mark.lab(NEW.but(cpus=CPUS))]


def completion_interrupts(node):
    """For each vector, how often it has interrupted each CPU"""
    table = node.output("grep ib_mthca-comp /proc/interrupts")
    return {int(vector or 0): [int(count) for count in counts.split()] for counts, vector
            in re.findall(rf":((?: +\d+){{{CPUS}}}) .*ib_mthca-comp(\d*)@", table)}


def fired_since(node, before):
    """The pairs of a vector and a CPU that it has interrupted"""
    return {(vector, cpu) for vector, counts in completion_interrupts(node).items()
            for cpu in range(CPUS) if counts[cpu] > before[vector][cpu]}


def test_ipoib_sends_and_receives_on_neighbouring_vectors(cluster, node0, node1):
    before = {node: completion_interrupts(node) for node in cluster.nodes}

    sums = tcp_transfer(node0, node1, 1)

    assert sums.sent == sums.received
    for node in cluster.nodes:
        fired = fired_since(node, before[node])
        assert fired >= {(0, 0), (1, 1)} or fired >= {(2, 2), (3, 3)}


@pytest.mark.parametrize("client", [0, 1], ids=["mem-free", "tavor"])
def test_srp_completes_a_read_on_the_cpu_that_asked(cluster, client):
    initiator = cluster.nodes[client]
    with srp_disk(initiator, cluster.nodes[1 - client], 1) as disk:
        assert initiator.output("cat /sys/class/scsi_host/*/ch_count") == str(CPUS)
        for cpu in range(CPUS):
            before = completion_interrupts(initiator)
            initiator.run(f"taskset -c {cpu} dd if={disk} of=/dev/null bs=4k count=20 iflag=direct")
            assert (cpu, cpu) in fired_since(initiator, before)
