# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""The storage protocols that use fast registration, with each family as the client."""

import json
import re
import time

import pytest

from lab.agent import TIMEOUT
from lab.storage import Iser, Nfs, Nvme, Srp

from .acknowledged import BLOCK, Writer, reset_card
from .admin import counting
from .setups import DEBUG, NEW


def fast(config, params=""):
    """The resets here take the device away. soak/services.py has those that keep it."""
    return config.but(params=f"fast_reg=1 recovery_window=0 recover_in_place=0 {params}".strip())


FAST = fast(NEW)
# Tracking spreads small objects out: DMA debugging objects to NVMe's replies sharing cache lines.
STRICT = fast(DEBUG.but(iommu=True, kernel_args="slab_debug=U,kmalloc-16"))

TAGS = 256
AREA = 128 << 20
ISER_HEADER = 76

each_protocol = pytest.mark.parametrize("protocol", [Nvme, Nfs, Iser, Srp])
each_client = pytest.mark.parametrize("client", [0, 1], ids=["mem-free", "tavor-mode"])


def ends(cluster, client):
    return cluster.nodes[client], cluster.nodes[1 - client]


def verify(storage, small, large):
    """Write so many blocks, mostly of up to 12 KiB, and as many of each larger size; check all."""
    sizes = {"512/15:1536/10:4k/15:4608/50:12k/10": small, "64k/50:252k/50": 2 * large, "1M": large}
    jobs = [f"--name=job --stonewall --bssplit={split} --number_ios={count}"
            for split, count in sizes.items()]
    job = storage.client.run(f"""fio --thread --filename={storage.path} --size=380M --direct=1 \\
        --ioengine=libaio --iodepth=32 --rw=randwrite --iomem_align={512 + storage.alignment} \\
        --verify=crc32c --verify_fatal=1 --verify_state_save=0 --output-format=json \\
        --gtod_reduce=1 --disk_util=0 --iodepth_batch=16 --iodepth_batch_complete_min=16 \\
        --iodepth_batch_complete_max=32 {" ".join(jobs)}""", timeout=3600)
    done = [(result["write"]["total_ios"], result["read"]["total_ios"])
            for result in json.loads(job.stdout)["jobs"]]
    assert all(written >= asked and read > 0.9 * asked
               for (written, read), asked in zip(done, sizes.values(), strict=True))
    return sum(map(sum, done))


@pytest.mark.lab(FAST)
@each_client
def test_nvme_disk_keeps_its_data(cluster, client):
    with Nvme(*ends(cluster, client)) as storage, counting(storage.client) as grown:
        verify(storage, 200, 2)
    assert grown["wqe.nop"] > 400
    assert grown["tpt.stale"] == 0


@pytest.mark.lab(full=[FAST])
@each_client
def test_nvme_target_needs_no_fast_registration(cluster, client):
    host, target = ends(cluster, client)
    target.load_driver("new")
    cluster.start_subnet()
    with Nvme(host, target) as storage:
        verify(storage, 500, 2)
    assert target.output("cat /sys/module/ib_mthca/parameters/fast_reg") == "N"


@pytest.mark.lab(full=[FAST])
@each_client
def test_an_nvme_controller_outlives_a_reset_of_its_own_card(cluster, client):
    with Nvme(*ends(cluster, client)) as storage:
        host, read = storage.client, f"dd if={storage.path} bs=64k count=1 iflag=direct | cksum"
        host.run(f"dd if=/dev/urandom of={storage.path} bs=64k count=1 oflag=direct")
        before = host.output(read)
        reset_card(host, registers=False)
        cluster.start_subnet()
        assert host.output(read) == before


def start_writing(storage, offset):
    under_way = storage.client.counts()["wqe.nop"] + 400
    writer = Writer(storage.client, storage.path, f"--offset={offset} --size={AREA} --do_verify=0")
    deadline = time.monotonic() + TIMEOUT
    while storage.client.counts()["wqe.nop"] < under_way:
        assert writer.job.running and time.monotonic() < deadline, writer.job.stderr
        time.sleep(0.02)
    return writer


def tags(node):
    """The low byte of each region's key, which its consumer counts up at every use"""
    regions = json.loads(node.output("rdma --json resource show mr"))
    return {region["mrn"]: int(region["lkey"], 16) % TAGS for region in regions}


def verify_until_keys_wrap(storage):
    """Go on until there have been more registrations than the keys can have moved without."""
    before, start = tags(storage.client), storage.client.counts()
    for _ in range(4):
        assert verify(storage, 6250, 2) >= 12500
        steps = sum((tag - before[region]) % TAGS if region in before else TAGS - 1
                    for region, tag in tags(storage.client).items())
        now = storage.client.counts()
        assert now["tpt.stale"] == start["tpt.stale"]
        # A registration and its invalidation are a NOP each.
        if (now["wqe.nop"] - start["wqe.nop"]) // 2 >= steps + TAGS:
            return
    pytest.fail("no region went through all its keys")


def write_through_reset(cluster, storage, victim, offset):
    writer = start_writing(storage, offset)
    reset_card(victim, registers=victim is storage.client)
    writer.interrupt()
    cluster.start_subnet()
    if victim is storage.server:
        storage.restore_server()
    offsets = writer.acknowledged()

    storage.disconnect()
    storage.connect()
    assert 50 < len(offsets) < AREA // BLOCK
    assert not writer.damaged(storage.path, offsets)


@pytest.mark.boot("wrapping-keys")
@pytest.mark.lab(full=[FAST])
@each_protocol
@each_client
def test_data_outlives_keys_and_resets(cluster, protocol, client):
    with protocol(*ends(cluster, client)) as storage:
        verify_until_keys_wrap(storage)
        write_through_reset(cluster, storage, storage.client, 0)
        write_through_reset(cluster, storage, storage.server, AREA)


def survive_resets(cluster, protocol, client, targets_warnings=()):
    with protocol(*ends(cluster, client)) as storage:
        verify(storage, 200, 1)
        write_through_reset(cluster, storage, storage.client, 0)
        write_through_reset(cluster, storage, storage.server, AREA)

    assert not storage.client.new_complaints()
    assert "[ib_mthca]" not in storage.server.console.read_text(errors="replace")
    cluster.check(allow_log=targets_warnings)


# NVMe comes last, because a report ends lock checking: Linux 6.12's target takes
# nvmet_config_sem and rdma_cm's handler_mutex in either order.
@pytest.mark.lab(full=[STRICT])
@pytest.mark.parametrize("protocol, client", [(Srp, 1), (Nfs, 1), (Nvme, 0)])
def test_data_survives_behind_an_iommu(cluster, protocol, client):
    survive_resets(cluster, protocol, client, ["circular locking"] if protocol is Nvme else [])


@pytest.mark.lab(full=[STRICT.but(cards="arbel-compat,sinai")])
def test_iser_data_survives_behind_an_iommu(cluster, node1):
    """In a boot of its own, since Linux 6.12's iSER has faults that would hide the others'."""
    # The target syncs a descriptor before it maps it, and misorders its session_lock.
    survive_resets(cluster, Iser, 1, [r"not allocated \[device address=0x0+\]", r" check_sync\+",
                                      "irq lock inversion"])

    # The initiator leaves its tasks' headers mapped when their device goes.
    cluster.prepare(cluster.config.hardware)
    leaks = re.findall(r"leaked entries details: .*size=(\d+)", node1.console.read_text("latin-1"))
    assert leaks in ([], [str(ISER_HEADER)])
    cluster.check(allow_log=["pending DMA allocations", r" dma_debug_device_change\+"])


@pytest.mark.parametrize("node", [0, 1], ids=["mem-free", "tavor-mode"])
@pytest.mark.lab(FAST, NEW)
def test_srp_has_a_key_to_all_memory_only_without_fast_registration(cluster, node):
    listing = cluster.nodes[node].output(
        "modprobe ib_srp; rdma --json resource show pd; rmmod ib_srp")
    [domain] = [pd for pd in json.loads(listing) if pd["comm"] == "ib_srp"]
    assert ("unsafe_global_rkey" in domain) == ("fast_reg" not in cluster.config.params)


@pytest.mark.lab(full=[FAST])
@each_client
def test_swapping_over_nvme_makes_progress(cluster, client):
    with Nvme(*ends(cluster, client)) as storage, counting(storage.client) as grown:
        written, read = storage.client.output(f"""
            mkswap {storage.path} >/dev/null
            swapon {storage.path}
            mount -t tmpfs -o size=100% swapped /mnt
            head -c 1M /dev/urandom >/tmp/block
            available() {{ busybox awk '/MemAvailable/ {{ print int($2 / 1024) }}' /proc/meminfo; }}

            # Huge pages cannot be reclaimed. They take all but 48 MiB, unless memory is fragmented.
            echo $(($(available) / 2 - 24)) >/proc/sys/vm/nr_hugepages
            blocks=$(seq $(($(available) + 64)))
            fill() {{ for block in $blocks; do echo $block; busybox cat /tmp/block; done; }}
            fill | cksum
            fill >/mnt/file
            cksum </mnt/file

            echo 0 >/proc/sys/vm/nr_hugepages
            umount /mnt
            swapoff {storage.path}
            rm /tmp/block""").splitlines()
    assert written == read
    assert grown["cmd.SYNC_TPT"] > 0
    assert grown["wqe.nop"] > 1000
