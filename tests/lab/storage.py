# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Storage that one guest serves to the other, by the commands of Documentation/user/storage.md.

Each class adds what a real system's services would do, time-outs that suit emulation, and the
undoing. After a failure, the guests are left as they are.
"""

from typing import Self
from uuid import uuid4

from .agent import wait_all
from .manual import listings
from .node import Node

HOW_TO = listings("user/storage.md")
MEBIBYTES = 400

PORT_GUID = "busybox cut -c 21- /sys/class/infiniband/$(lab_device)/ports/1/gids/0"

# The guests have no other.
SCSI_DISK = "lab_wait compgen -G '/dev/sd?'"


class Storage:
    """A context manager, within which the client has the disk or file at `path`."""

    served = "/dev/loop0"
    prepare_client: str
    serve: str
    log_in: str  # its last line of output is the path
    log_out: str
    withdraw: str
    leave: str
    # What the server must do once its card has been reset
    serve_again = ""
    # The buffers of direct I/O must start at a multiple of this.
    alignment = 4

    def __init__(self, client: Node, server: Node) -> None:
        self.client, self.server = client, server
        self._settings = (f"disk={self.served} serial={uuid4()} directory=/run/export "
                          f"network=10.0.0.0/24 server={server.name} "
                          f"initiator={client.output(PORT_GUID)}\n")

    def __enter__(self) -> Self:
        wait_all([self.client.start(self.prepare_client), self.server.start(f"""{self._settings}
            modprobe loop
            truncate -s {MEBIBYTES}M /tmp/${{disk##*/}}
            losetup $disk /tmp/${{disk##*/}}
            {self.serve}""")])
        self.connect()
        return self

    def __exit__(self, error: object, *details: object) -> None:
        if error:
            return
        self.disconnect()
        wait_all([self.client.start(self.leave), self.server.start(f"""{self._settings}
            {self.withdraw}
            losetup -d $disk
            rm /tmp/${{disk##*/}}""")])

    def connect(self) -> None:
        self.path = self.client.output(self._settings + self.log_in).splitlines()[-1]

    def disconnect(self) -> None:
        self.client.run(self._settings + self.log_out)

    def restore_server(self) -> None:
        self.server.run(self._settings + self.serve_again)


class Nvme(Storage):
    prepare_client = "modprobe nvme_rdma"
    serve = HOW_TO["NVMe server"]
    log_in = f"""{HOW_TO["NVMe client"]} --keep-alive-tmo 120 --reconnect-delay 2
        lab_wait test -b /dev/nvme0n1
        echo /dev/nvme0n1"""
    log_out = "nvme disconnect-all"
    leave = "lab_wait rmmod nvme_rdma"
    withdraw = """
        cd /sys/kernel/config/nvmet
        rm ports/1/subsystems/*
        rmdir ports/1 subsystems/*/namespaces/1 subsystems/*
        rmmod nvmet_rdma"""


class Nfs(Storage):
    alignment = 1
    prepare_client = "modprobe -a rpcrdma nfsv4"
    serve = f"""
        modprobe nfsd
        mkdir -p $directory
        mount -t tmpfs export $directory
        mountpoint -q /proc/fs/nfsd || mount -t nfsd nfsd /proc/fs/nfsd
        setsid rpc.mountd --foreground --no-nfs-version 3 --no-udp --no-tcp &>/dev/null &
        echo $! >/run/mountd.job
        rpc.nfsd --no-nfs-version 3 --grace-time 10 --lease-time 10 4
        {HOW_TO["NFS server"]}"""
    log_in = f"""{HOW_TO["NFS client"]} -o timeo=300
        [ -e /mnt/file ] || truncate -s {MEBIBYTES}M /mnt/file
        echo /mnt/file"""
    log_out = "umount /mnt"
    leave = "lab_wait rmmod rpcrdma"
    withdraw = """
        rpc.nfsd 0
        exportfs -ua
        kill $(</run/mountd.job)
        lab_wait umount $directory
        lab_wait rmmod rpcrdma"""


class Iser(Storage):
    prepare_client = """
        modprobe -a ib_iser sd_mod
        echo InitiatorName=iqn.2003-01.org.example:client >/etc/iscsi/initiatorname.iscsi
        echo 'node.conn[0].timeo.noop_out_timeout = 120' >/etc/iscsi/iscsid.conf
        setsid iscsid --foreground &>/dev/null &
        echo $! >/run/iscsid.job
        lab_wait grep -q ISCSIADM_ABSTRACT_NAMESPACE /proc/net/unix"""
    serve = f"{HOW_TO['SCSI disk']}\n{HOW_TO['iSER server']}"
    # On a busy host the target may time the first login out, and a second one scans for no disks.
    log_in = f"{HOW_TO['iSER client']}\niscsiadm --mode session --rescan\n{SCSI_DISK}"
    log_out = "iscsiadm --mode node --logout; iscsiadm --mode node --op delete"
    leave = "kill $(</run/iscsid.job); lab_wait rmmod ib_iser"
    withdraw = """
        cd /sys/kernel/config/target/iscsi/iqn*/tpgt_1
        echo 0 >enable
        rm lun/lun_0/disk
        rmdir lun/lun_0 np/* $PWD ${PWD%/*} /sys/kernel/config/target/core/iblock_0/{disk,}
        rmmod ib_isert"""


class Srp(Storage):
    prepare_client = "modprobe -a ib_srp sd_mod"
    serve = f"{HOW_TO['SCSI disk']}\n{HOW_TO['SRP server']}"
    serve_again = f"{HOW_TO['SRP server, undone']}\n{HOW_TO['SRP server']}"
    log_in = f"""
        offered() {{ [ -n "$(ibsrpdm -c)" ]; }}
        lab_wait offered
        {HOW_TO["SRP client"]}
        {SCSI_DISK}"""
    log_out = "lab_wait rmmod ib_srp"
    leave = ""
    withdraw = f"""{HOW_TO["SRP server, undone"]}
        rmdir /sys/kernel/config/target/{{srpt,core/iblock_0/disk,core/iblock_0}}
        rmmod ib_srpt"""
