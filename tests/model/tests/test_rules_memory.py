# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Chapter 06's rules, broken one at a time."""

from rig.completions import Cq
from rig.host import MEM_FREE, MPTS, PROCESS_UAR, TAVOR_MODE, Uar
from rig.queues import Qp, Srq, connected
from rig.regions import LOCAL_READ, REMOTE_ATOMIC, REMOTE_WRITE, Region
from rig.requests import SEND, Request
from rig.rules import breaks, each, excepted, keys
from rig.vfio import BAR4
from rig.words import PAGE, pack

KEY_OPTIMISATION = {0x0C: 1}


def two_pages(host):
    return Region(host, host.buffer(2 * PAGE))


def sender(host, peer):
    """Returns a function that sends the first bytes of whatever a key maps."""
    near, far = connected(host, peer)

    def send(key):
        far.receive()
        return near.execute(Request(SEND, pack(8, key, 0, 0)))
    return send


@breaks("MR-1")
@each("number", {"in use": 0x40, "not the key's": 0x3F, "beyond the table": MPTS + 0x3F})
def test_mpt_index(host, number):
    region = Region(host)
    region.number = number
    region.changed({0x08: 0x3E if number == 0x3F else number}).start()


@excepted("MR-1", MEM_FREE)
def test_mpt_entry_left_from_an_earlier_start(enabled):
    enabled.init_hca()
    Region(enabled, key=0x7000).start()
    enabled.run("CLOSE_HCA")
    enabled.run("INIT_HCA", 0, enabled.hca_parameters())
    Region(enabled, key=0x7000).start()


@breaks("MR-2")
@each("changes", {"page size": {0x04: 20}, "region key": {0x20: 1}, "windows": {0x24: 1}})
def test_bad_mpt_entry(host, changes):
    Region(host).changed(changes).start()


@breaks("MR-2", TAVOR_MODE)
def test_memory_cycles_bit_clear(host):
    Region(host).changed({(0x00, 17, 17): 0}).start()


@excepted("MR-2", MEM_FREE)
@each("changes", {"no bit 17": {(0x00, 17, 17): 0}, "remote access": {(0x0C, 28, 28): 1}})
def test_mpt_entry_as_existing_drivers_write_it(host, changes):
    Region(host).changed(changes).start()


@breaks("MR-3", ["sinai"])
@each("bit", {"bit 3": 3, "bit 23": 23})
def test_key_that_defeats_the_optimisation(attach, bit):
    host = attach(0).bring_up(KEY_OPTIMISATION)
    Region(host, key=(0x100 | 1 << bit) << 8).start()


@breaks("MR-4")
def test_run_outside_the_mtt(host):
    region = two_pages(host)
    region.changed({(0x2C, 63, 0): region.run - host.tables["mtt"]}).start()


@breaks("MR-4")
def test_run_in_the_reserved_part(host):
    two_pages(host).changed({(0x2C, 63, 0): host.tables["mtt"] + 64}).start()


@breaks("MR-4")
def test_misaligned_run(host):
    region = two_pages(host)
    region.changed({(0x2C, 63, 0): region.run + (4 if host.mem_free else 8), 0x1C: 8}).start()


@breaks("MR-5")
def test_range_needs_a_page_that_is_not_present(host):
    two_pages(host).changed({0x14: 1}).start()


@breaks("MR-5")
def test_page_not_aligned_to_the_page_size(host):
    region = Region(host, host.buffer(2 * PAGE), page=2 * PAGE)
    region.write_mtt((host.buffer(2 * PAGE).address + PAGE | 1).to_bytes(8))
    region.start()


@breaks("MR-6", MEM_FREE)
@each("what", {"entry": "entry", "run": "run"})
def test_icm_unmapped_under_a_valid_region(host, what):
    host.mtt_used = 1024
    host.unmap_icm(getattr(Region(host, host.buffer(PAGE), key=0x20000).start(), what))


@breaks("MR-7", TAVOR_MODE)
@each("what", {"entry": "entry", "run": "run"})
def test_table_written_under_a_valid_entry(host, what):
    host.write_table(getattr(two_pages(host).start(), what) + 12, pack(1))


@breaks("MR-7", MEM_FREE)
def test_page_swapped_under_a_valid_entry(host, peer):
    send, region = sender(host, peer), two_pages(host).start()
    send(region.key)
    host.write_table(region.run, region.page_entries(host.buffer(PAGE)))
    send(region.key)


@breaks("MR-8")
def test_direct_map_forgets_the_second_key(host, peer):
    send, region = sender(host, peer), two_pages(host).start()
    region.invalidate()
    region.rewrite(host.buffer(PAGE))
    host.write_table(region.entry + 0x20, pack(1))
    region.validate()
    send(region.key)


@breaks("MR-9")
def test_key_reused_without_sync_tpt(host, peer):
    send, region = sender(host, peer), two_pages(host).start()
    send(region.key)
    region.remap(host.buffer(PAGE), step=0)
    send(region.key)


@breaks("MR-10")
def test_invalidated_key_used_before_sync_tpt(host, peer):
    send, region = sender(host, peer), two_pages(host).start()
    send(region.key)
    region.invalidate()
    send(region.key)


@breaks("MR-10")
def test_page_of_a_valid_region_loses_its_dma_mapping(host, peer):
    page = host.memory.allocate(loose=True)
    send, region = sender(host, peer), Region(host, page).start()
    host.memory.unmap(page)
    send(region.key)


@breaks("MR-11")
@each("command", {"take back": "HW2SW_MPT", "query": "QUERY_MPT"})
def test_entry_that_software_owns(host, command):
    host.query(command, 0x200)


@breaks("MR-11")
@each("region", {"EQ": lambda host: host.events.ring.region,
                 "CQ": lambda host: Cq(host).start().ring.region,
                 "QP": lambda host: Qp(host).start().region,
                 "SRQ": lambda host: Srq(host).start().region})
def test_ring_deregistered_while_in_use(host, region):
    region(host).stop()


def test_a_process_may_deregister_its_own_ring(host):
    Cq(host).start()
    Cq(host, uar=Uar(host, PROCESS_UAR)).start().ring.region.stop()
    assert host.ask("violations") == {}


@breaks("MR-12")
@each("count", {"none": 0, "too many": 511})
def test_length_of_write_mtt(host, count):
    mailbox = host.buffer((host.tables["mtt"] + 8 * 1024).to_bytes(8) + bytes(2 * PAGE - 8))
    host.run("WRITE_MTT", count, mailbox.address)


@breaks("MR-12")
def test_write_mtt_on_reserved_entries(host):
    two_pages(host).write_mtt(bytes(16), host.tables["mtt"])


@breaks("MR-12")
def test_write_mtt_padding_reaches_a_valid_region(host):
    first = two_pages(host)
    two_pages(host).start()
    first.write_mtt(bytes(9 * 8))


@breaks("MR-13", TAVOR_MODE)
@keys(ddr="hidden")
def test_hidden_ddr_used(host):
    host.pci.write(BAR4, 0x200000, bytes(4))


@breaks("MR-14")
@each("right", {"write": REMOTE_WRITE, "atomic": REMOTE_ATOMIC})
def test_remote_right_without_local_write(host, right):
    Region(host, rights=LOCAL_READ | right).start()
