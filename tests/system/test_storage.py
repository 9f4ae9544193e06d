# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Storage protocols that need fast registration, with each family as the client."""

from contextlib import contextmanager

import pytest

from lab.srp import srp_disk

from .setups import NEW

FAST = NEW.but(params="fast_reg=1")

pytestmark = pytest.mark.lab(FAST)

DISK = "/tmp/disk"
NVME_NAME = "nqn.2014-08.org.nvmexpress:uuid:00000000-0000-4000-8000-000000000001"
ISCSI_NAME = "iqn.2003-01.org.linux-iscsi.lab:disk"


@contextmanager
def nvme_disk(client, server):
    server.run(f"""
        modprobe -a loop nvmet nvmet_rdma
        truncate -s 32M {DISK}
        losetup /dev/loop0 {DISK}
        cd /sys/kernel/config/nvmet
        mkdir -p subsystems/{NVME_NAME}/namespaces/1 ports/1
        echo 1 >subsystems/{NVME_NAME}/attr_allow_any_host
        echo -n /dev/loop0 >subsystems/{NVME_NAME}/namespaces/1/device_path
        echo 1 >subsystems/{NVME_NAME}/namespaces/1/enable
        echo rdma >ports/1/addr_trtype
        echo ipv4 >ports/1/addr_adrfam
        echo 10.0.0.{server.number + 1} >ports/1/addr_traddr
        echo 4420 >ports/1/addr_trsvcid
        ln -s $PWD/subsystems/{NVME_NAME} ports/1/subsystems/""")
    client.run(f"""
        modprobe nvme_rdma
        nvme connect --transport rdma --traddr 10.0.0.{server.number + 1} --trsvcid 4420 \\
            --nqn {NVME_NAME} --queue-size 64 --keep-alive-tmo 120
        lab_wait test -b /dev/nvme0n1""")
    yield "/dev/nvme0n1"
    client.run(f"nvme disconnect --nqn {NVME_NAME}; rmmod nvme_rdma")
    server.run(f"""
        cd /sys/kernel/config/nvmet
        rm ports/1/subsystems/{NVME_NAME}
        rmdir ports/1 subsystems/{NVME_NAME}/namespaces/1 subsystems/{NVME_NAME}
        rmmod nvmet_rdma
        losetup -d /dev/loop0
        rm {DISK}""")


@contextmanager
def nfs_file(client, server):
    server.run("""
        modprobe -a nfsd rpcrdma
        mkdir -p /run/export
        mount -t tmpfs export /run/export
        mountpoint -q /proc/fs/nfsd || mount -t nfsd nfsd /proc/fs/nfsd
        exportfs -o rw,fsid=0,insecure,no_root_squash 10.0.0.0/24:/run/export
        setsid rpc.mountd --foreground --no-nfs-version 3 --no-udp --no-tcp &>/dev/null &
        echo $! >/run/mountd.pid
        rpc.nfsd --no-nfs-version 3 --grace-time 10 --lease-time 10 --rdma=20049 4""")
    client.run(f"""
        modprobe -a rpcrdma nfsv4
        mount -t nfs -o vers=4.2,proto=rdma,port=20049 10.0.0.{server.number + 1}:/ /mnt""")
    yield "/mnt/file"
    client.run("umount /mnt; lab_wait rmmod rpcrdma")
    server.run("""
        rpc.nfsd 0
        exportfs -ua
        kill $(</run/mountd.pid)
        lab_wait umount /run/export
        lab_wait rmmod rpcrdma""")


@contextmanager
def iser_disk(client, server):
    address = f"10.0.0.{server.number + 1}"
    store = "/sys/kernel/config/target/core/fileio_1/disk"
    group = f"/sys/kernel/config/target/iscsi/{ISCSI_NAME}/tpgt_1"
    server.run(f"""
        modprobe -a target_core_file iscsi_target_mod ib_isert
        mkdir -p {store} {group}/lun/lun_0 {group}/np/{address}:3260
        echo fd_dev_name={DISK},fd_dev_size={32 << 20} >{store}/control
        echo 1 >{store}/enable
        cd {group}
        ln -s {store} lun/lun_0/disk
        echo 1 >np/{address}:3260/iser
        echo 0 | tee attrib/authentication attrib/demo_mode_write_protect
        echo 1 | tee attrib/generate_node_acls enable""")
    node = f"iscsiadm --mode node --targetname {ISCSI_NAME} --portal {address}"
    client.run(f"""
        modprobe -a ib_iser sd_mod
        echo InitiatorName={ISCSI_NAME}-client >/etc/iscsi/initiatorname.iscsi
        setsid iscsid --foreground &>/dev/null &
        echo $! >/run/iscsid.job
        {node} --interface iser --op new
        {node} --op update --name 'node.conn[0].timeo.noop_out_interval' --value 0
        lab_wait {node} --login
        lab_wait test -b /dev/sda""")
    yield "/dev/sda"
    client.run(f"{node} --logout; kill $(</run/iscsid.job); lab_wait rmmod ib_iser")
    server.run(f"""
        cd {group}
        echo 0 >enable
        rm lun/lun_0/disk
        rmdir lun/lun_0 np/* {group} $(dirname {group}) {store} $(dirname {store})
        rmmod ib_isert
        rm {DISK}""")


def verify(node, path):
    node.run(f"""fio --name=verify --filename={path} --size=4M --rw=randwrite --direct=1 \\
        --bssplit=512/30:4k/40:12k/25:64k/4:1M/1 --ioengine=libaio --iodepth=32 --iomem_align=512 \\
        --verify=crc32c --verify_fatal=1 --verify_state_save=0 --thread""")


@pytest.mark.parametrize("client_number", [0, 1], ids=["mem-free", "tavor-mode"])
@pytest.mark.parametrize("storage", [
    nvme_disk, *(pytest.param(storage, marks=pytest.mark.full)
                 for storage in (srp_disk, nfs_file, iser_disk))])
def test_data_survives_per_io_registration(cluster, storage, client_number):
    client, server = cluster.nodes[client_number], cluster.nodes[1 - client_number]
    with storage(client, server) as path:
        before = client.counts()
        verify(client, path)
        after = client.counts()

    assert after["wqe.nop"] > before["wqe.nop"] + 100
    assert after["cmd.SYNC_TPT"] > before["cmd.SYNC_TPT"]
    assert after["tpt.stale"] == before["tpt.stale"]


@pytest.mark.full
def test_nvme_target_needs_no_fast_registration(cluster, node0, node1):
    node1.load_driver("new")
    cluster.start_subnet()
    with nvme_disk(node0, node1) as path:
        verify(node0, path)
    assert node1.output("cat /sys/module/ib_mthca/parameters/fast_reg") == "N"
