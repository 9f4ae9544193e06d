# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""An owner who follows Documentation/user/first-link.md gets from lspci to a ping."""

import pytest

from lab.manual import listings

from .setups import NEW

STEPS = listings("user/first-link.md")
OWN_VALUES = """interface=$(lab_netdev || true)
address=10.0.0.$((NODE + 1)) peer=10.0.0.$((2 - NODE))"""


@pytest.mark.lab(NEW.but(subnet=False))
def test_the_page_leads_to_a_ping(cluster, node0):
    def step(title):
        return [job.stdout for job in cluster.run(f"{OWN_VALUES}\n{STEPS[title]}")]

    cluster.run("rmmod ib_mthca")
    sinai, arbel = step("Find the card")
    assert "[15b3:6274]" in sinai and "[15b3:6278]" in arbel
    assert all("CA 'mthca0'" in text for text in step("Load the modules"))

    cluster.run("lab_wait lab_holds /sys/class/infiniband/mthca0/ports/1/state '*INIT'")
    assert all("Initializing" in text for text in step("Look at the port"))
    node0.run(STEPS["Start a subnet manager"])
    cluster.run("lab_wait lab_holds /sys/class/infiniband/mthca0/ports/1/state '*ACTIVE'")
    assert all("Active" in text for text in step("Look at the port"))

    step("Give it an address")
    assert all(" 3 received" in text for text in step("Ping"))
    step("Connected mode")
    assert all("60008 bytes from" in text for text in step("Ping with large packets"))

    # The guest is the test's own, so the one OpenSM in it is too.
    node0.run("pkill -KILL -x opensm")
    cluster.run("lab-driver none")
