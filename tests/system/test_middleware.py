# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""The commands of Documentation/user/programs.md move their bytes by RDMA, with Debian's defaults.

IPoIB is in datagram mode, so the bytes that go by RC are not TCP's.
"""

import pytest

from lab.manual import listings
from lab.traffic import serve_and_connect

from .admin import counting
from .mpi import exchange_by_mpi
from .setups import NEW, PROVIDER

pytestmark = [pytest.mark.lab(full=[NEW, PROVIDER]), pytest.mark.boot("middleware")]

STEPS = listings("user/programs.md")


@pytest.mark.parametrize("name, program", [("Open MPI", "mpi-exchange"),
                                           ("MPICH", "mpich-exchange")])
def test_mpi(cluster, name, program):
    exchange_by_mpi(cluster, STEPS[name], program)


@pytest.mark.parametrize("name, port", [("UCX", 13337), ("libfabric", 47592)])
def test_server_and_client(cluster, node0, node1, name, port):
    with counting(node1) as grown:
        serve_and_connect(node0, STEPS[f"{name}, on the server"], port,
                          node1, "server=node0\n" + STEPS[f"{name}, on the client"])
    cluster.check(allow_rules=["PCI-5"])
    size = 100 * 65536
    assert grown["bytes.rc"] >= size > 10 * grown["bytes.ud"]
