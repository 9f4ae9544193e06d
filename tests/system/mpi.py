# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""An MPI job with a rank on each guest."""

import re
from contextlib import ExitStack

from lab.agent import wait_all

from .admin import counting


def exchange_by_mpi(cluster):
    """Each rank must get its data whole, and by RC."""
    first, *others = nodes = cluster.nodes
    program = first.build("tests/system/programs/mpi-exchange")
    # The guests have no sshd, so mpirun leaves the command for each in a file.
    # The daemons there also want to find the remote shell.
    cluster.run(r"""
        printf '#!/bin/sh\nhost=$1; shift; echo "$*" >/lab/$host/mpi-daemon\n' >/tmp/remote-shell
        chmod +x /tmp/remote-shell""")

    with ExitStack() as stack:
        counts = [stack.enter_context(counting(node)) for node in nodes]
        daemons = [node.start("cd /lab/node$NODE; lab_wait test -s mpi-daemon; bash mpi-daemon; "
                              "rm mpi-daemon") for node in others]
        job = first.start(f"mpirun --allow-run-as-root --host {','.join(n.name for n in nodes)} "
                          "--prtemca plm_ssh_agent /tmp/remote-shell "
                          "--mca pml ucx --mca pml_ucx_tls any --mca pml_ucx_devices any "
                          "--mca btl self --mca osc ^ucx -x UCX_MODULES=ib "
                          f"-x UCX_TLS=rc_v,ud_v,self -x UCX_NET_DEVICES=mthca0:1 {program}")
        wait_all([*daemons, job])
    # Open MPI's hwloc reads all of each device's configuration space.
    cluster.check(allow_rules=["PCI-5"])

    size = sum(4 << shift for shift in range(0, 21, 2))
    assert sorted(re.findall("rank.*", job.stdout)) == [
        f"rank {node.number} on {node.name}: {size} bytes, 0 wrong" for node in nodes]
    # IPoIB is in datagram mode, so whatever it carries counts as UD.
    for grown in counts:
        assert grown["bytes.rc"] > 0.9 * size and grown["bytes.ud"] < 0.1 * size
