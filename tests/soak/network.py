# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""All that an administrator may have set up on IPoIB and on the device, on both guests."""

from lab import Cluster, LabError, wait_all

GROUP = "239.1.2.3"
PARTITIONS = "Default=0x7fff, ipoib: ALL=full; A=0x11, ipoib: ALL=full; B=0x12, ipoib: ALL=full;"

SET_UP = """
    parent=$(lab_netdev) me=$((NODE + 1)) peer=$((2 - NODE))
    echo connected >/sys/class/net/$parent/mode
    ip route add 192.0.2.0/24 via 10.0.0.$peer
    ip route add 224.0.0.0/4 dev $parent
    ip netns add inner
    ip link add link $parent name child type ipoib pkey 0x8011
    ip link set child netns inner
    ip -n inner address add 10.1.0.$me/24 dev child
    ip -n inner link set child up
    echo "host number $NODE" >/sys/class/infiniband/$(lab_device)/node_desc
    rdma dev set $(lab_device) name fabric$NODE
"""
# Only Debian's kernels have these.
SET_UP_MORE = """
    modprobe bonding max_bonds=0
    ip link add link $parent name member type ipoib pkey 0x8012
    ip link add bond type bond mode active-backup miimon 100
    ip link set member master bond
    ip address add 10.2.0.$me/24 dev bond
    ip link set bond up
    mountpoint -q /sys/fs/cgroup || mount -t cgroup2 none /sys/fs/cgroup
    echo +rdma >/sys/fs/cgroup/cgroup.subtree_control
    mkdir /sys/fs/cgroup/limited
    echo "fabric$NODE hca_handle=3 hca_object=77" >/sys/fs/cgroup/limited/rdma.max
"""
DESCRIBE = """
    ip -brief -4 address | busybox awk '{ $2 = ""; print }'
    ip -n inner -oneline -4 address
    ip route | busybox sed 's/ *linkdown//; s/ *$//'
    ip -4 maddress
    cd /sys/class
    busybox grep -s '' net/*/{ifindex,mode,bonding/slaves} infiniband/*/node_desc \\
        /sys/fs/cgroup/limited/rdma.max /run/lab/opensm0.pid || :
    [ $NODE = 1 ] || kill -0 $(</run/lab/opensm0.pid)
"""


class Network:
    def __init__(self, cluster: Cluster) -> None:
        self.cluster = cluster
        self._bonded = cluster.config.kernel != "debug"
        cluster.nodes[0].run(f"""
            mkdir -p /etc/opensm
            echo '{PARTITIONS}' >/etc/opensm/partitions.conf
            kill -HUP $(</run/lab/opensm0.pid)""")
        cluster.run(SET_UP + (SET_UP_MORE if self._bonded else ""))
        self._listeners = [node.start(
            f"exec socat -u UDP-RECV:5002,ip-add-membership={GROUP}:$(lab_netdev) - "
            f">>/lab/{node.name}/heard") for node in cluster.nodes]
        self._calls = 0
        self._wait_until_it_works()
        self._description = self._describe()

    def _describe(self) -> list[str]:
        return [job.stdout for job in self.cluster.run(DESCRIBE)]

    def _wait_until_it_works(self) -> None:
        self._calls += 1
        wait_all([node.start(f"""
            reaches() {{ $2 busybox ping -c 1 -W 1 $1.$((2 - NODE)) &>/dev/null; }}
            lab_wait reaches 10.0.0
            lab_wait reaches 10.1.0 'ip netns exec inner'
            {"lab_wait reaches 10.2.0" if self._bonded else ""}
            is_heard() {{
                echo {node.name} {self._calls}. >/dev/udp/{GROUP}/5002
                busybox grep -qsF '{node.name} {self._calls}.' /lab/node$((1 - NODE))/heard
            }}
            lab_wait is_heard""") for node in self.cluster.nodes])

    def check(self) -> None:
        """Wait until each path carries packets again. No setting may have changed."""
        self._wait_until_it_works()
        for before, after in zip(self._description, self._describe()):
            if before != after:
                raise LabError(f"the network was\n{before}\nand now is\n{after}")
