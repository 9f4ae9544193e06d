# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Two guests that go on using a network and four kinds of storage while their cards are reset."""

import time
from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack

from lab import Cluster, Config, LabError, Node
from lab.agent import TIMEOUT
from lab.manual import listings
from lab.storage import HOW_TO, Iser, Nfs, Nvme, Srp, Storage
from lab.traffic import Stream

from .network import Network
from .rig import POLL_SECONDS, Subject

# In Tavor mode the default keys do not suffice for four clients.
PAIR = Config(params="fast_reg=1 recovery_window=0 num_mpt=262144", memory=1024)
CHECKED_PAIR = PAIR.but(kernel="debug", iommu=True, memory=None,
                        kernel_args="slab_debug=U,kmalloc-16")

# More than the requests that are under way at any time
PROGRESS_KIB = 256
# Of a line of fio's terse output
ERROR, READ_KIB, WRITTEN_KIB = 4, 5, 46


class PatientSrp(Srp):
    prepare_client = f"""mkdir -p /etc/modprobe.d
        echo '{listings("user/failures.md")["/etc/modprobe.d/ib_srp.conf"]}' \\
            >/etc/modprobe.d/ib_srp.conf
        {Srp.prepare_client}"""


class SecondIser(Iser):
    """With the time-outs that a user has. SRP has the first store and the first disk."""

    prepare_client = Iser.prepare_client.replace("noop_out_timeout = 120", "noop_out_timeout = 5")
    served = "/dev/loop1"
    serve = Iser.serve.replace("iblock_0", "iblock_1")
    withdraw = Iser.withdraw.replace("iblock_0", "iblock_1")
    log_in = Iser.log_in.replace("/dev/sd?", "/dev/sd[b]")


class DefaultNvme(Nvme):
    """With the time-outs that a user has."""

    served = "/dev/loop2"
    log_in = f"{HOW_TO['NVMe client']}\nlab_wait test -b /dev/nvme0n1\necho /dev/nvme0n1"


class FourthNfs(Nfs):
    served = "/dev/loop3"


class Verifier:
    """fio, writing to a file and reading each block back. A disk gets ext4 first."""

    def __init__(self, storage: Storage) -> None:
        self.name = type(storage).__name__
        self.node = storage.client
        self._disk = None if isinstance(storage, Nfs) else storage.path
        path = f"/run/{self.name}/file" if self._disk else storage.path
        if self._disk:
            self.node.run(f"""
                mkfs.ext4 -q -F -b 4096 -E nodiscard {self._disk} 32M
                mkdir -p /run/{self.name}
                mount -o errors=remount-ro {self._disk} /run/{self.name}""")
        self.job = self.node.start(f"""exec fio --name=verifier --thread --filename={path} \\
            --size=8M --rw=randwrite --bs=16k --direct=1 --ioengine=libaio --iodepth=8 \\
            --fsync=32 --verify=crc32c --verify_backlog=8 --verify_fatal=1 --verify_state_save=0 \\
            --time_based --runtime=7d --thinktime=400ms --thinktime_blocks=8 --disk_util=0 \\
            --gtod_reduce=1 --output-format=terse --status-interval=1""")

    def _report(self, field: int) -> int:
        lines = [line for line in self.job.stdout.split("\n")[:-1] if line.startswith("3;")]
        return int(lines[-1].split(";")[field]) if lines else 0

    def verified_kib(self) -> int:
        if not self.job.running or self._report(ERROR):
            raise LabError(f"fio over {self.name} has failed: {self.job.stderr}")
        return self._report(READ_KIB)

    def finish(self) -> None:
        self.verified_kib()
        self.node.run(f"lab_signal_job {self.job.number} INT")
        self.job.wait(check=False)
        if self._report(ERROR):
            raise LabError(f"fio over {self.name} has failed: {self.job.stderr}")
        if self._disk:
            self.node.run(f"umount {self._disk}; e2fsck -f -n {self._disk}")


class Services(Subject):
    """node0 runs OpenSM. Storage starts with the first outage, and ends with an audit."""

    def __init__(self, cluster: Cluster) -> None:
        super().__init__(cluster)
        self.tallies = {f"{node.name}, {node.cards[0].type}": Counter() for node in cluster.nodes}
        self.network = Network(cluster)
        self._client: Node | None = None
        self._undo = ExitStack()
        self._verifiers: list[Verifier] = []

    def use_as_client(self, client: Node) -> None:
        if client is self._client:
            return
        self._stop()
        self._client, server = client, self.cluster.nodes[1 - client.number]
        protocols: list[type[Storage]] = [PatientSrp, SecondIser, DefaultNvme, FourthNfs]
        # iSER's own faults would end the checking of locks and DMA with their first report.
        if "debug" in self.cluster.config.kernels:
            protocols.remove(SecondIser)
        storages = [self._undo.enter_context(protocol(client, server)) for protocol in protocols]
        self._verifiers = [Verifier(storage) for storage in storages]
        self._stream = Stream(client, server)
        self._wait_for_progress()

    def _stop(self) -> None:
        if not self._client:
            return
        self._stream.finish()
        if self._stream.sent.read_bytes() != self._stream.received.read_bytes():
            raise LabError("the TCP stream has been damaged")
        for verifier in self._verifiers:
            verifier.finish()
        self.check()
        self._undo.close()
        # Linux 6.12's NVMe target misorders two of its locks when a port is removed.
        self.check(allow_log=["circular locking"])
        self._client = None

    def _wait_for_progress(self) -> None:
        def progress() -> dict[str, int]:
            return {"TCP": self._stream.received.stat().st_size,
                    **{verifier.name: verifier.verified_kib() for verifier in self._verifiers}}

        goals = {name: done + PROGRESS_KIB for name, done in progress().items()}
        goals["TCP"] = self._stream.sent.stat().st_size + 1
        deadline = time.monotonic() + TIMEOUT
        while stalled := [name for name, done in progress().items() if done < goals[name]]:
            if time.monotonic() > deadline or not all(job.running for job in self._stream.jobs):
                raise LabError(f"no progress over {', '.join(stalled)}")
            for node in self.cluster.nodes:
                node.agent.receive(POLL_SECONDS)

    def outage(self, victim: Node, what: str, strike: Callable[[], object]) -> None:
        """After `strike` has reset the victim's card, all must go on with no command."""
        counter = "/sys/class/infiniband/$(lab_device)/ports/1/hw_counters/replays"
        replays = int(victim.output(f"echo $(<{counter})"))
        started = time.monotonic()
        strike()
        victim.run(f"replayed() {{ (($(<{counter}) > {replays})); }}; lab_wait replayed")
        self.network.check()
        self._wait_for_progress()

        tally = [*self.tallies.values()][victim.number]
        tally[f"{what} as {'client' if victim is self._client else 'server'}"] += 1
        longest = "s at most until all went on"
        tally[longest] = max(tally[longest], round(time.monotonic() - started))

    def audit(self) -> None:
        self._stop()
        self.network.check()
        self.cluster.check()
