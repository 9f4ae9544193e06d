# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Requests that only a program without libmthca can make, and calls that fail halfway."""

import errno

import pytest

from ..admin import counting, marked_tasks_get_no_memory
from ..setups import DEBUG, NEW
from .abi import COMMANDS, PAGE, RECORDS, File, RawContext
from .constants import RC
from .host import Host, live_objects
from .marks import everywhere_checked, not_stock
from .puppet import refused, request

QUEUES = "create_cq", "create_qp", "create_srq"


@pytest.fixture
def raw(puppets, near_number):
    return RawContext(puppets[near_number])


@not_stock
def test_only_doorbell_indexes_inside_the_table_are_accepted(puppets):
    raw, tavor = map(RawContext, puppets)
    # The chip wants some kinds of record at the bottom; that is the process's own business.
    raw.puppet.node.model("set processes=untrusted")
    # Frees the table's last record.
    raw.destroy("create_cq", raw.cq)
    raw.cq = raw.create("create_cq", lkey=raw.new_ring().lkey, **raw.record("arm_db", 0),
                        **raw.record("set_db", -2))
    objects = live_objects(raw.puppet.node)
    for name, records in RECORDS.items():
        for prefix in records:
            last, beyond = raw.record(prefix, -1), raw.record(prefix, raw.record_count)
            for wrong in (beyond, last | {f"{prefix}_index": 2**32 - 1},
                          last | {f"{prefix}_page": last[f"{prefix}_page"] + 8},
                          last | {f"{prefix}_page": raw.replies}):
                with refused(errno.EINVAL):
                    raw.create(name, **wrong)
            raw.destroy(name, raw.create(name, **last))
            # Tavor has no records, and ignores the fields.
            tavor.destroy(name, tavor.create(name, **{f"{prefix}_index": 2**32 - 1}))
    assert live_objects(raw.puppet.node) == objects


@everywhere_checked
def test_huge_srq_sizes_are_refused(raw):
    objects = live_objects(raw.puppet.node)
    for size in 2**31 - 1, 2**31, 2**31 + 1, 2**32 - 2, 2**32 - 1:
        with refused(errno.EINVAL):
            raw.create("create_srq", max_wr=size)
    assert live_objects(raw.puppet.node) == objects
    assert raw.create("create_srq").max_wr == 7


@not_stock
def test_queue_needs_a_fitting_region_of_its_own_context_and_pd(raw):
    stranger, other_pd = RawContext(raw.puppet), raw.call("alloc_pd")
    unfit = [stranger.ring, raw.new_ring(pd=other_pd), raw.new_ring(length=64),
             raw.new_ring(iova=PAGE)]
    objects = live_objects(raw.puppet.node)
    for name in QUEUES:
        for lkey in [ring.lkey for ring in unfit] + [raw.ring.lkey ^ 0xFF000000]:
            with refused(errno.EINVAL):
                raw.create(name, lkey=lkey)
    for ring in unfit:
        with refused(errno.EINVAL):
            raw.call("resize_cq", handle=raw.cq.handle, cqe=7, lkey=ring.lkey)
    for lkey in raw.ring.lkey, stranger.ring.lkey:
        with refused(errno.EINVAL):
            raw.create("create_cq", pdn=stranger.pd.pdn, lkey=lkey)
    assert live_objects(raw.puppet.node) == objects


@not_stock
def test_the_key_of_a_queues_region_goes_to_nobody_else_while_the_queue_lives(raw):
    def entry(region):
        return region.lkey >> 8 & 0xFFFF if raw.record_count else region.lkey & 0xFFFF

    raw.puppet.node.model("set processes=untrusted")
    for name in QUEUES:
        ring = raw.new_ring()
        queue = raw.create(name, lkey=ring.lkey)
        raw.call("dereg_mr", handle=ring.handle)
        with refused(errno.EINVAL):
            raw.create(name, lkey=ring.lkey)
        assert entry(raw.new_ring()) != entry(ring)
        raw.destroy(name, queue)
        assert entry(raw.new_ring()) == entry(ring)


@not_stock
def test_each_context_maps_its_doorbells_at_an_offset_of_its_own(near):
    """Otherwise taking one context's page away would visit the mappings of all."""
    Host(near.puppet)
    lines = near.node.output("grep -h uverbs /proc/$(pgrep --newest verbs-puppet)/maps")
    assert len({line.split()[2] for line in lines.splitlines()}) == 2


@pytest.mark.lab(full=[NEW.but(params="catas_reset_disable=1", subnet=False)])
def test_a_doorbell_page_that_is_being_mapped_does_not_outlive_a_halt(cluster, sessions):
    for puppet in sessions:
        node, raw = puppet.node, RawContext(puppet)
        node.run(f"insmod {node.build('tests/system/modules/slow_mmap')}")
        mapping = puppet.start(request("map_doorbells", fd=raw.fd))
        node.run("""
            card=$(lab_pci)
            lab_wait lab_holds /sys/module/slow_mmap/parameters/waiting Y
            devlink health test pci/${card##*/} reporter fw_fatal
            halted() { [[ $(busybox dmesg) = *'No reset, as'* ]]; }
            lab_wait halted""")
        [page] = mapping()
        with counting(node) as grown:
            puppet.call("store", address=page.address + PAGE - 1, data=b"x")
        assert grown["mmio.write"] == 0
        node.run("rmmod slow_mmap")
        puppet.end_session()
    cluster.prepare(cluster.config.hardware)


class Holdings:
    """What a guest has given to its card. Traffic in the background varies the mappings a bit."""

    def __init__(self, node):
        self.objects = live_objects(node) | {"icm": node.counts("objects")["icm"]}
        lines = node.output("""
            echo >/proc/sys/vm/stat_refresh
            echo "$(</proc/vmstat)"
            cd /sys/kernel/debug/dma-api 2>/dev/null || exit 0
            echo dma_mappings $(($(<nr_total_entries) - $(<num_free_entries)))""").splitlines()
        counts = {name: int(value) for name, value in map(str.split, lines)}
        self.pinned = counts["nr_foll_pin_acquired"] - counts["nr_foll_pin_released"]
        self.mappings = counts.get("dma_mappings", 0)

    def assert_same(self, earlier, rounds):
        assert (self.objects, self.pinned) == (earlier.objects, earlier.pinned)
        assert self.mappings - earlier.mappings < rounds / 2


def unwritable_replies(raw, name):
    """Reply addresses at which ib_core's part, the driver's part or both cannot be written."""
    pages = raw.allocate(3 * PAGE)
    guard = pages + PAGE
    raw.puppet.call("write_protect", address=guard, length=PAGE)
    core_size = COMMANDS[name].core_reply.size
    if not COMMANDS[name].driver_reply.size:
        return [guard]
    return [guard, guard - core_size, guard + PAGE - core_size]


def check_unwritable_replies(puppets, rounds):
    def fail(rounds):
        waits = [raw.puppet.start(*requests, rounds=rounds) for raw, requests in work]
        for wait in waits:
            wait()

    work = []
    for raw in map(RawContext, puppets):
        unopened = File(raw.puppet)
        raw.puppet.run(unopened.opening)
        calls = [(unopened, "get_context")] + [(raw, name) for name in ("alloc_pd", "reg_mr",
                                                                        *QUEUES)]
        work.append((raw, [file.request(name, errno.EFAULT, response=address, **raw.valid(name))
                           for file, name in calls for address in unwritable_replies(raw, name)]))
    # The first round may map context memory that then stays.
    fail(1)
    before = [Holdings(puppet.node) for puppet in puppets]
    fail(rounds)
    for (raw, _), earlier in zip(work, before):
        Holdings(raw.puppet.node).assert_same(earlier, rounds)
        for name in QUEUES:
            raw.destroy(name, raw.create(name))


@pytest.mark.lab(NEW, full=[DEBUG])
def test_unwritable_reply_keeps_nothing(puppets):
    check_unwritable_replies(puppets, 20)


@pytest.mark.lab(full=[NEW])
def test_unwritable_reply_keeps_nothing_a_thousand_times(puppets):
    check_unwritable_replies(puppets, 1000)


def check_cq_churn(puppets, rounds):
    contexts = [RawContext(puppet) for puppet in puppets]
    cycles = []
    for raw in contexts:
        # Leaves the doorbell pages without a user between one CQ and the next.
        raw.destroy("create_cq", raw.cq)
        cq = raw.create("create_cq")
        raw.destroy("create_cq", cq)
        cycles.append([raw.request("create_cq", **raw.valid("create_cq")),
                       raw.request("destroy_cq", handle=cq.handle)])
    before = [Holdings(puppet.node) for puppet in puppets]
    for wait in [puppet.start(*cycle, rounds=rounds) for puppet, cycle in zip(puppets, cycles)]:
        wait()
    for puppet, earlier in zip(puppets, before):
        Holdings(puppet.node).assert_same(earlier, rounds)


@pytest.mark.lab(NEW, full=[DEBUG])
def test_cq_churn_pins_and_maps_nothing_more(puppets):
    check_cq_churn(puppets, 100)


@pytest.mark.lab(full=[NEW])
def test_cq_churn_pins_and_maps_nothing_more_in_ten_thousand_rounds(puppets):
    check_cq_churn(puppets, 10000)


@pytest.fixture
def failing_allocations(cluster):
    """Every allocation of a call with `starved` fails."""
    with marked_tasks_get_no_memory(cluster):
        yield


@pytest.mark.lab(full=[DEBUG])
def test_destroying_needs_no_memory(hosts, failing_allocations):
    for host in hosts:
        objects = live_objects(host.node)
        srq = host.srq()
        qp = host.qp(RC, srq=srq)
        qp.aim(qp)
        qp.climb()
        with refused(errno.ENOMEM):
            host.call("alloc_pd", id=host.puppet.new_id(), context=host.context, starved=1)
        for resource in qp, srq, qp.send_cq, qp.recv_cq:
            resource.destroy(starved=1)
        assert live_objects(host.node) == objects
