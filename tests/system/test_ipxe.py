# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""iPXE, a third driver that has run on cards, boots over IPoIB from a guest with ours."""

import json
import time

import pytest

from lab import Config
from lab.process import end, spawn
from lab.qemu import BARE

IPXE = "/usr/lib/ipxe/ipxe.lkrn"
PATIENCE = 300
LINES = 40000

# The file is a script, which says so only if it has arrived to its last line.
SERVE = f"""
    mkdir /tmp/www
    cd /tmp/www
    {{ echo '#!ipxe'; printf '# %048d\\n' $(seq {LINES}); echo 'echo arrived whole'; }} >boot
    exec busybox httpd -f -h /tmp/www"""

FETCH = """#!ipxe
set net0/ip 10.0.0.2
set net0/netmask 255.255.255.0
ifopen net0
:again
chain http://10.0.0.1/boot || goto again
"""


def boot_ipxe(cluster):
    script = cluster.logs / "script.ipxe"
    script.write_text(FETCH)
    card = json.dumps({"driver": "vfio-user-pci",
                       "socket": {"type": "unix", "path": str(cluster.outsider_socket)}})
    return spawn(["qemu-system-x86_64", *BARE, "-machine", "q35,memory-backend=ram,graphics=off",
                  "-m", "256M", "-object", "memory-backend-memfd,id=ram,size=256M,share=on",
                  "-serial", "stdio", "-kernel", IPXE, "-initrd", script, "-device", card],
                 cluster.logs / "ipxe.log")


# iPXE does not wait out the quiet second of a reset.
@pytest.mark.lab(full=[Config(cards="arbel-compat", outsider="sinai:exceptions=on:reset-time=0",
                              subnet=False)])
def test_ipxe_fetches_a_file(cluster, node0):
    machine = boot_ipxe(cluster)
    try:
        node0.run("lab-subnet up")
        # Only now, since iPXE takes the link down as soon as it has the file.
        server = node0.start(SERVE)
        deadline = time.monotonic() + PATIENCE
        while b"arrived whole" not in (shown := (cluster.logs / "ipxe.log").read_bytes()):
            assert time.monotonic() < deadline and machine.poll() is None, shown[-2000:]
            time.sleep(0.2)
    finally:
        end(machine)
    server.stop()
    cluster.stop_subnet()
    assert node0.counts()["bytes.ud"] > 50 * LINES
    assert cluster.outsider("counters")["tolerated.MR-1"]
