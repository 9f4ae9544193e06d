# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Regions of huge pages, and zero-based ones."""

import errno
from dataclasses import replace

import pytest

from ..setups import NEW
from ..test_firmware import flashed
from .constants import FULL_ACCESS, RC, Access
from .host import Host
from .marks import not_stock
from .puppet import refused
from .qp import connect
from .work import pattern, write

HUGE_PAGE = 2 << 20


def write_to_itself(host, content, target):
    qp = host.qp(RC)
    connect(qp, qp)
    qp.post(write(host.buffer(content), target))
    qp.send_cq.success()


@pytest.mark.lab(NEW.but(subnet=False))
@pytest.mark.parametrize("page_sizes, entries", [("all", 2), ("small", 1024)])
def test_huge_pages_are_used_only_on_a_card_that_has_them(cluster, sessions, page_sizes, entries):
    with flashed(cluster, page_sizes=page_sizes):
        cluster.run("echo 2 >/proc/sys/vm/nr_hugepages; ibportstate --Direct 0 1 lid 9")
        for host in map(Host, sessions):
            before, content = host.node.counts("objects")["mtt"], pattern(64)
            end = host.region(2 * HUGE_PAGE, huge=True).buffer[-64:]
            assert host.node.counts("objects")["mtt"] - before == entries
            write_to_itself(host, content, end)
            assert end.read() == content
            host.puppet.end_session()
        cluster.run("echo 0 >/proc/sys/vm/nr_hugepages")


@not_stock
def test_a_zero_based_region_is_reached_by_offset(near):
    access, content = FULL_ACCESS | Access.ZERO_BASED, pattern(64)
    place = near.region(8192, access).buffer[5000:5064]
    write_to_itself(near, content, replace(place, address=5000))
    assert place.read() == content

    # The chip finds a byte's place in its page by the I/O address.
    with refused(errno.EINVAL):
        near.call("reg_mr", id=near.puppet.new_id(), pd=near.pd, address=place.address,
                  iova=place.address, length=64, access=access)
