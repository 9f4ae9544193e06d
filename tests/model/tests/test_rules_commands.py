# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Chapter 02's rules, broken one at a time."""

from rig.commands import GO, HCR, hcr_words, page_list
from rig.events import COMMAND_EVENTS, Eq
from rig.host import MEM_FREE, TAVOR_MODE
from rig.management import Port, SpecialQps, SPECIAL, port_parameters
from rig.queues import MLX, Qp
from rig.regions import Region
from rig.rules import breaks, each, excepted, keys, on
from rig.vfio import BAR0, BAR2
from rig.words import PAGE, WORD, Words, pack

NOW = 0x1F


def stall(host):
    """From here on commands stay outstanding, on a chip that is healthy but slow."""
    host.ask("set command-delay=60000")


def ring_command(host, words):
    for index, word in enumerate(words):
        host.pci.write(BAR2, 4 * (index % 4), pack(word))


@breaks("CMD-1")
def test_hcr_written_while_go_is_set(host):
    stall(host)
    host.firmware.post("NOP", NOW)
    host.pci.set_register(HCR, 0)


@breaks("CMD-1")
def test_last_word_without_go(host):
    words = hcr_words("NOP", NOW)
    host.firmware.write(words[:6] + [words[6] & ~GO])


@breaks("CMD-1")
def test_narrow_write_to_the_hcr(host):
    host.pci.write(BAR0, HCR + 8, bytes(2))


@breaks("CMD-2")
def test_result_read_while_go_is_set(host):
    stall(host)
    host.firmware.post("MGID_HASH", 0, bytes(16))
    host.pci.register(HCR + 0x10)


@breaks("CMD-2")
def test_event_commands_result_read_from_the_hcr(host):
    host.firmware.submit("MGID_HASH", 0, bytes(16), token=1)
    host.replies.expect()
    host.pci.register(HCR + 0x10)


@breaks("CMD-3")
def test_event_command_after_its_type_was_unmapped(host):
    host.run("MAP_EQ", 1 << 31 | host.replies.number, COMMAND_EVENTS)
    host.firmware.submit("NOP", NOW, token=1)


@breaks("CMD-3")
def test_event_command_with_a_full_eq(host):
    Eq(host, entries=4, mask=COMMAND_EVENTS).start()
    for token in range(3):
        host.firmware.submit("NOP", NOW, token=token)
    stall(host)
    host.firmware.submit("NOP", NOW, token=3)


@breaks("CMD-4")
def test_one_command_more_than_the_limit(host):
    stall(host)
    for token in range(1 + (1 << host.fw[0x0C, 7, 0])):
        assert not host.ask("violations")
        host.firmware.submit("NOP", NOW, token=token)


@breaks("CMD-4")
def test_token_used_twice(host):
    stall(host)
    for _ in range(2):
        host.firmware.submit("NOP", NOW, token=7)


@breaks("CMD-5")
def test_polled_command_among_event_commands(host):
    stall(host)
    host.firmware.submit("NOP", NOW, token=7)
    host.firmware.post("NOP", NOW)


@breaks("CMD-6")
@keys(command_doorbells="off")
def test_command_doorbell_that_is_not_offered(host):
    ring_command(host, hcr_words("NOP", NOW, token=1) + [0])


@breaks("CMD-6", MEM_FREE)
def test_polled_command_through_the_doorbell(host):
    ring_command(host, hcr_words("NOP", NOW) + [0])


@breaks("CMD-6", MEM_FREE)
def test_command_doorbell_words_out_of_order(host):
    host.pci.write(BAR2, 4, pack(0))


@breaks("CMD-7")
def test_misaligned_mailbox(host):
    host.run("QUERY_DEV_LIM", output=host.firmware.outbox.address + 0x100)


@breaks("CMD-7")
def test_unmapped_mailbox(host):
    mailbox = host.memory.allocate(loose=True)
    host.memory.unmap(mailbox)
    host.run("QUERY_DEV_LIM", output=mailbox.address)


@breaks("CMD-8")
@each("arguments", {"modifier": {"modifier": 1}, "input": {"source": 1}, "output": {"output": 1}})
def test_unused_parameter_is_not_zero(host, arguments):
    host.run("SYNC_TPT", **arguments)


@breaks("CMD-8")
def test_reserved_word_of_init_hca(enabled):
    enabled.init_hca({0x20: 1})


@excepted("CMD-8")
def test_undefined_tail_of_init_ib(host):
    SpecialQps(host)
    Qp(host, MLX, SPECIAL).connect()
    parameters = port_parameters()
    parameters[0x80] = WORD
    host.run("INIT_IB", 1, parameters)


@excepted("CMD-8")
def test_undefined_guid_in_set_ib(host):
    host.run("SET_IB", 1, Words(0x40, {0x04: 0x02500A68, 0x08: WORD}))


def test_any_qp_command_may_carry_a_mailbox(host):
    Qp(host).start().move("2ERR_QP")


@breaks("CMD-9")
def test_the_other_familys_command(enabled):
    enabled.query("QUERY_DDR") if enabled.mem_free else enabled.run("UNMAP_FA")


@breaks("CMD-9")
@each("command", {"opcode": (0x123, 0), "modifier": ("SYNC_TPT", 1)})
def test_command_that_is_not_listed(host, command):
    host.run(command[0], op=command[1])


@breaks("CMD-9", MEM_FREE)
def test_sys_dis_without_card_memory(cold):
    cold.run("SYS_DIS")


@on("arbel")
@keys(ddr="visible")
def test_sys_dis_may_stand_for_disable_lam(cold):
    cold.enable_memory()
    cold.run("SYS_DIS")


@breaks("CMD-10")
@keys(patience=60000)
def test_giving_up_on_a_slow_command(host):
    stall(host)
    host.firmware.submit("SYNC_TPT", token=1)
    host.reset()


@breaks("CMD-11")
def test_two_commands_for_one_object(host):
    region = Region(host).start()
    stall(host)
    for token in range(2):
        host.firmware.submit("QUERY_MPT", region.number, token=token,
                             output=host.memory.allocate().address)


@breaks("CMD-12", MEM_FREE)
@each("entries", {"none": 0, "too many": 257})
def test_length_of_a_page_list(cold, entries):
    pages = b"".join(bytes(page_list(cold.memory.allocate())) for _ in range(entries))
    cold.run("MAP_FA", entries, cold.buffer(pages or 16).address)


@breaks("CMD-12", MEM_FREE)
def test_block_not_aligned_to_its_size(cold):
    block = cold.memory.allocate(4 * PAGE)
    cold.run("MAP_FA", 1, page_list(cold.memory.at(block.address + PAGE, 2 * PAGE)))


@excepted("CMD-12", MEM_FREE)
def test_icm_address_not_aligned_to_the_blocks_size(enabled):
    enabled.run("MAP_ICM", 1, page_list(enabled.memory.allocate(2 * PAGE), 0x181000))


@breaks("CMD-13")
@each("changes", {"SRQs": {(0x4C, 4, 0): 11}, "EQs": {(0x84, 3, 0): 7}, "groups": {0xD8: 14}})
def test_init_hca_beyond_the_limits(enabled, changes):
    enabled.init_hca(changes)


@breaks("CMD-13")
@keys(checksum="off")
def test_checksums_that_are_not_flagged(enabled):
    enabled.init_hca({(0x14, 5, 3): 7})


@breaks("CMD-13", ["tavor", "arbel"])
def test_key_optimisation_on_another_chip_than_sinai(enabled):
    enabled.init_hca({0x0C: 1})


@breaks("CMD-13")
@each("changes", {"MTU": {(0x00, 15, 12): 5}, "GIDs": {0x04: 33}, "P_Keys": {0x08: 65}})
def test_init_ib_beyond_the_limits(host, changes):
    Port(host).stop()
    parameters = port_parameters()
    parameters.update(changes)
    host.run("INIT_IB", 1, parameters)


@breaks("CMD-14", TAVOR_MODE)
def test_rdb_base_outside_the_cards_memory(enabled):
    enabled.init_hca({0x90: 0x77, 0x94: 0x1000})


@on(*TAVOR_MODE)
def test_the_rdb_base_may_be_the_true_address(enabled):
    enabled.init_hca({0x94: enabled.tables["rdb"] & WORD})
