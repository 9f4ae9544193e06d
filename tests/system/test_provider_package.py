# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""The provider's package on an owner's machine, and which provider a program then gets."""

import re
import subprocess

import pytest

from lab.common import CHECKOUT
from lab.manual import listings
from lab.traffic import pingpong
from lab.tree import find_tree

from .admin import counting
from .setups import NEW, STOCK

pytestmark = pytest.mark.boot("package")

STEPS = listings("user/provider.md")
LIBRARIES = "/usr/lib/x86_64-linux-gnu"


@pytest.fixture(scope="session")
def deb(tmp_path_factory):
    directory = tmp_path_factory.mktemp("deb")
    subprocess.run([CHECKOUT / "packaging/make-provider-deb", directory], check=True)
    (package,) = directory.iterdir()
    return package


@pytest.fixture
def installed(cluster, deb):
    (cluster.logs / deb.name).write_bytes(deb.read_bytes())
    cluster.nodes[0].build("tests/system/programs/which-provider")
    cluster.run(f"dpkg --install /lab/{deb.name}")
    yield
    cluster.run("dpkg --remove mthca-provider")


def choice(node, settings=""):
    job = node.run(f"cd /; {settings} which-provider $(lab_device)")
    return job.stdout.strip(), job.stderr.strip()


def test_package_serves_with_no_setting_and_goes_away_cleanly(cluster, installed, deb):
    node0, node1 = cluster.nodes
    assert re.fullmatch(r"mthca-provider_[\d.]+_amd64\.deb", deb.name)
    assert [choice(node) for node in cluster.nodes] == [("new", "")] * 2
    # libmthca has no ibv_wr_*() calls, which -N asks for.
    with counting(node1) as grown:
        pingpong(node0, node1, "rc", "-N -c -n 20")
    assert grown["messages.rc"] >= 20
    assert "hca_id" in node0.output(STEPS["One program with libmthca"])

    for value in "stock", " Stock\r", "libmthca":
        assert choice(node0, f"MTHCA_PROVIDER='{value}'") == ("stock", "")
    for value in "NEW", "":
        assert choice(node0, f"MTHCA_PROVIDER='{value}'") == ("new", "")
    provider, message = choice(node0, "MTHCA_PROVIDER='new one'")
    assert provider == "stock" and "MTHCA_PROVIDER is 'new one'" in message

    node0.run(f"mkdir /tmp/other; cd /tmp/other; cp {LIBRARIES}/libibverbs.so.1 "
              "libibverbs.so.1.14.44.0; ln -s libibverbs.so.1.14.44.0 libibverbs.so.1")
    provider, message = choice(node0, "LD_LIBRARY_PATH=/tmp/other")
    assert provider == "stock" and re.search(r"built for rdma-core \d+, but .*\.44\.0", message)

    files = node0.output("dpkg --listfiles mthca-provider | grep 'infinihost\\|mthca'").split()
    cluster.run("dpkg --remove mthca-provider")
    assert not node0.output(f"ls -d {' '.join(files)} 2>/dev/null || :")
    assert [choice(node) for node in cluster.nodes] == [("stock", "")] * 2
    pingpong(node0, node1, "rc", "-c -n 20")


@pytest.mark.lab(full=[STOCK])
def test_on_the_stock_driver_it_serves_only_if_named(node0, installed):
    assert choice(node0) == ("stock", "")
    assert choice(node0, "RDMAV_DRIVERS=infinihost") == ("new", "")


@pytest.mark.lab(full=[NEW])
def test_selftest_names_the_provider(node0, installed):
    for settings, name in ("", "libinfinihost"), ("MTHCA_PROVIDER=stock", "libmthca"):
        shown = node0.output(f"{settings} {CHECKOUT}/tools/mthca-selftest --report /tmp/report "
                             "--timeout 120 rc_sends; cat /tmp/report")
        assert len(re.findall(rf"(?i)^provider: {name}\b", shown, re.MULTILINE)) == 2


@pytest.mark.full
def test_lintian_has_nothing_to_say(deb):
    result = subprocess.run(find_tree("lintian").command(
        ["lintian", "--allow-root", "--display-info", "--fail-on=error,warning,info", deb]),
        text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    assert result.returncode == 0, result.stdout
