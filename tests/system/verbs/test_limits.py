# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""What a program sees of a driver that has just been loaded."""

import errno

import pytest

from ..setups import NEW
from .abi import File, RawContext
from .host import Host
from .puppet import refused, request

SMALL_QP_TABLE = NEW.but(params="num_qp=2048", subnet=False)


@pytest.mark.lab(full=[SMALL_QP_TABLE])
def test_advertised_qp_count_can_be_created(near):
    raw = RawContext(near.puppet)
    # IPoIB has one for each port.
    available = near.device.max_qp - near.device.phys_port_cnt
    create = raw.request("create_qp", **raw.valid("create_qp"))
    near.puppet.run(create, rounds=available)
    with refused(errno.ENOMEM):
        near.puppet.run(create)


@pytest.mark.lab(full=[NEW.but(driver="none", subnet=False)])
def test_device_opens_as_soon_as_it_appears_and_admits_to_having_no_srqs(cluster, sessions):
    files, waits = [File(puppet) for puppet in sessions], []
    for file in files:
        # Slow commands stretch the time between the file's appearing and the end of the probe.
        file.puppet.node.model("set srq=off command-delay=2")
        waits.append(file.puppet.start(file.opening, file.request("get_context"),
                                       request("close_file", fd=file.fd)))
    cluster.prepare(cluster.config.but(driver="new"))
    for wait in waits:
        wait()

    for host in map(Host, sessions):
        assert host.device.max_srq == 0
        with refused(errno.EOPNOTSUPP):
            host.srq()
        host.puppet.end_session()
    cluster.prepare(cluster.config.hardware)
