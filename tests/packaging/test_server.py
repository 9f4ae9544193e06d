# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Installing, rebooting and going back, as Documentation/user/installing.md says to."""

import shutil

import pytest

from .server import Server

pytestmark = pytest.mark.full

# An emulator takes many times as long over the usual build, which the linters do.
QUICK = "export MTHCA_ONE_UNIT=1 KCFLAGS=-g0"
BUILD_SECONDS = 3600

SIGN = """
    openssl req -new -x509 -newkey rsa:2048 -nodes -days 36500 -subj /CN=ib_mthca/ \\
        -keyout /root/mok.key -outform DER -out /root/mok.der
    /lib/modules/$(uname -r)/build/scripts/sign-file sha256 /root/mok.key /root/mok.der \\
        $(modinfo -F filename ib_mthca)
    [ "$(modinfo -F signer ib_mthca)" = ib_mthca ]"""

# One interface moves to another namespace, or the packets would never leave the kernel.
PING = """
    lab-subnet up
    far=$(lab_netdev 1)
    ip netns add far
    ip link set $far netns far
    ip -n far address replace 10.0.0.2/24 dev $far
    ip -n far link set $far up
    lab_wait busybox ping -c 1 -W 1 -s 1900 10.0.0.2
"""


@pytest.fixture
def server(tmp_path):
    server = Server(tmp_path)
    server.install_debian()
    yield server
    server.disk.unlink()


def assert_booted_with(node, driver):
    assert node.output("lab_loaded_driver") == driver
    log = node.output("busybox dmesg")
    assert log.index("ib_mthca: Initializing") < log.index("EXT4-fs (vda): mounted")
    node.run("lab_wait test -d /sys/module/ib_ipoib -a -d /sys/module/ib_umad")
    if driver == "new":
        version = node.output("modinfo -F version ib_mthca")
        assert f"ib_mthca: Mellanox InfiniBand HCA driver v{version}\n" in log
        before = node.counts(card=1)["bytes.ud"]
        node.run(PING)
        assert node.counts(card=1)["bytes.ud"] >= before + 1900


def reload(node):
    return node.output("modprobe -r ib_mthca; modprobe ib_mthca; lab_loaded_driver")


def install(server, commands):
    with server.booted() as node:
        assert_booted_with(node, "stock")
        node.run(f"{QUICK}; {commands}", timeout=BUILD_SECONDS)
        assert reload(node) == "new"


def use_and_remove(server, commands):
    with server.booted() as node:
        assert_booted_with(node, "new")
        node.run("PATH+=:/usr/local/sbin; mthca-selftest --help")
        node.run(commands, timeout=BUILD_SECONDS)
        assert reload(node) == "stock"
        assert "/kernel/" in node.output("lsinitramfs /boot/initrd.img-* | grep /ib_mthca.ko")
        assert node.output("find /usr/{src,share,sbin} /usr/local/{share,sbin} /var/lib/dkms "
                           "-maxdepth 1 -name 'mthca*'") == ""


def test_the_package(server, deb):
    install(server, f"""
        apt-get -y install {shutil.copy(deb, server.directory)}
        [ "$(modinfo -F signer ib_mthca)" ] && [ -s /var/lib/dkms/mok.pub ] || lab_fail unsigned""")
    use_and_remove(server, "apt-get -y remove mthca-dkms")


def test_a_clone(server, origin):
    install(server, f"""
        git config --global safe.directory '*'
        git clone file://{shutil.copytree(origin, server.directory / "origin.git")} /root/ib_mthca
        cd /root/ib_mthca
        make
        make install""")
    use_and_remove(server, f"{SIGN}; make -C /root/ib_mthca uninstall")
