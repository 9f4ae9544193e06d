# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""What a program sees of a driver that has just been loaded."""

import errno

import pytest

from lab.srp import srp_disk, write_and_read_back

from ..admin import counting
from ..setups import NEW
from .abi import File, RawContext
from .host import Host
from .puppet import refused, request

SMALL_TABLES = NEW.but(params="num_qp=2048 num_cq=512 num_mpt=1024")


def take_everything(host):
    raw = RawContext(host.puppet)
    host.set(processes="untrusted")
    # The raw context has a CQ and two regions already.
    for name, left in {"create_qp": host.device.max_qp, "create_cq": host.device.max_cq - 1,
                       "reg_mr": host.device.max_mr - 2}.items():
        create = raw.request(name, **raw.valid(name))
        host.puppet.run(create, rounds=left)
        with refused(errno.ENOMEM):
            host.puppet.run(create)


@pytest.mark.lab(SMALL_TABLES)
def test_a_process_gets_what_is_advertised_and_storage_still_reconnects(cluster, sessions):
    initiator, target = cluster.nodes
    with srp_disk(initiator, target) as disk:
        for puppet in sessions:
            take_everything(Host(puppet))
        with counting(initiator) as grown:
            initiator.run(f"sg_reset --no-esc --host {disk}")
        written, read = write_and_read_back(initiator, disk, 1)
    assert written == read and grown["cmd.RST2INIT_QP"] > 0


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
