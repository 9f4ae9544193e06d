# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""An MPI job with a rank on each guest."""

import re
import shlex
from contextlib import ExitStack

from lab.agent import wait_all

from .admin import counting

# These settings spare an emulated guest the search for all else that UCX could use.
QUICK_OPEN_MPI = """mpirun.openmpi --mca pml ucx --mca pml_ucx_tls any --mca pml_ucx_devices any \\
    --mca btl self --mca osc ^ucx -x UCX_MODULES=ib -x UCX_TLS=rc_v,ud_v,self \\
    -x UCX_NET_DEVICES=mthca0:1 --host $hosts $program"""

# The guests have no sshd, so this leaves each one's command in a file, and waits for its end.
FAKE_SSH = """#!/bin/bash
while [[ $1 == -* ]]; do shift; done
note=/lab/$1/mpi-daemon
shift
echo "$*" >$note
lab_wait test ! -e $note
"""


def exchange_by_mpi(cluster, command=QUICK_OPEN_MPI, program="mpi-exchange"):
    """Each rank must get its data whole, and by RC."""
    first, *others = nodes = cluster.nodes
    program = first.build(f"tests/system/programs/{program}")
    # The daemons also want to find it.
    cluster.run(f"printf %s {shlex.quote(FAKE_SSH)} >/usr/bin/ssh; chmod +x /usr/bin/ssh")

    with ExitStack() as stack:
        counts = [stack.enter_context(counting(node)) for node in nodes]
        daemons = [node.start("cd /lab/node$NODE; lab_wait test -s mpi-daemon; bash mpi-daemon; "
                              "rm mpi-daemon") for node in others]
        job = first.start("export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1\n"
                          f"hosts={','.join(node.name for node in nodes)} program={program}\n"
                          + command)
        wait_all([*daemons, job])
    # hwloc reads all of each device's configuration space.
    cluster.check(allow_rules=["PCI-5"])

    size = sum(4 << shift for shift in range(0, 21, 2))
    assert sorted(re.findall("rank . on.*", job.stdout)) == [
        f"rank {node.number} on {node.name}: {size} bytes, 0 wrong" for node in nodes]
    # IPoIB is in datagram mode, so whatever it carries counts as UD.
    for grown in counts:
        assert grown["bytes.rc"] > 0.9 * size and grown["bytes.ud"] < 0.1 * size
