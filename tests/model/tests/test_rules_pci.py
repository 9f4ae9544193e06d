# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Chapter 01's rules, broken one at a time."""

from rig.commands import HCR
from rig.host import MEM_FREE, TAVOR_MODE
from rig.pci import (BUS_MASTER, CHIP_ID, CLEAR_ECR, CLEAR_INTERRUPT, COMMAND, DECODE, ECR, RESET,
                     SEMAPHORE)
from rig.rules import breaks, each, excepted, keys
from rig.vfio import BAR0, BAR2, BAR4, CONFIG

FOR_EVER = 600000


@breaks("PCI-1", MEM_FREE)
def test_reading_the_ecr_of_a_mem_free_card(host):
    host.pci.register(ECR + 4)


@breaks("PCI-1", TAVOR_MODE)
def test_arming_an_eq_through_bar0_in_tavor_mode(host):
    host.pci.set_register(0x61748 + 4, 1 << host.events.number)


@breaks("PCI-2")
def test_command_before_any_reset(attach):
    attach(0).start_firmware()


@breaks("PCI-3")
def test_register_read_during_the_quiet_time(cold):
    cold.ask(f"set reset-time={FOR_EVER}")
    cold.pci.set_register(RESET, 1)
    cold.pci.register(CHIP_ID)


@excepted("PCI-3")
def test_configuration_polled_during_the_quiet_time(cold):
    cold.ask(f"set reset-time={FOR_EVER}")
    cold.pci.set_register(RESET, 1)
    cold.pci.config(0)


@breaks("PCI-3")
def test_register_read_before_configuration_is_restored(cold):
    cold.pci.set_register(RESET, 1)
    cold.pci.register(CHIP_ID)


@excepted("PCI-4")
def test_command_register_restored_before_the_bars(cold):
    cold.pci.set_register(RESET, 1)
    cold.pci.set_config(COMMAND, DECODE | BUS_MASTER)
    cold.pci.place_bars()


@breaks("PCI-5")
@each("access", {"read 0x5C": lambda pci: pci.read(CONFIG, 0x5C, 4),
                 "write 0x58": lambda pci: pci.set_config(0x58, CHIP_ID)})
def test_touching_the_window_onto_bar0(cold, access):
    access(cold.pci)


@breaks("PCI-6")
@each("access", {"unlisted": lambda pci: pci.register(0x1000),
                 "narrow": lambda pci: pci.read(BAR0, CHIP_ID, 2),
                 "misaligned": lambda pci: pci.read(BAR0, HCR + 2, 4),
                 "read-only": lambda pci: pci.set_register(CHIP_ID, 0),
                 "write-only": lambda pci: pci.register(RESET)})
def test_improper_access_to_bar0(cold, access):
    access(cold.pci)


@excepted("PCI-6", TAVOR_MODE)
def test_64_bit_access_to_an_8_byte_register(host):
    host.pci.write(BAR0, CLEAR_ECR, bytes(8))


@breaks("PCI-7", MEM_FREE)
@keys(registers="moved")
def test_eq_arm_register_taken_for_fixed(host):
    host.pci.set_register(0x61748 + 4, 1 << host.events.number)


@breaks("PCI-7")
@keys(registers="moved")
def test_error_buffer_taken_for_fixed(host):
    host.pci.register(0x82A50)


@breaks("PCI-8")
@each("where", {"extra bit": (4, 3 << 16), "other half": (0, 1 << 16)})
def test_stray_bit_in_clear_interrupt(host, where):
    host.pci.set_register(CLEAR_INTERRUPT + where[0], where[1])


@breaks("PCI-9")
def test_command_without_bus_mastering(enabled):
    enabled.pci.set_config(COMMAND, DECODE, 2)
    enabled.firmware.post("QUERY_DEV_LIM", output=enabled.firmware.outbox.address)


def test_a_handler_may_finish_after_bus_mastering_is_off(host):
    """Its EQ's key is not stale for being out of the chip's reach."""
    host.events.provoke()
    host.events.ring.take(0)
    host.pci.set_config(COMMAND, DECODE, 2)
    host.events.set_index(1)
    assert host.ask("violations") == {}
    assert host.counter("tpt.stale") == 0


@breaks("PCI-10")
def test_reading_a_doorbell_page(cold):
    cold.pci.read(BAR2, 0x2010, 4)


@breaks("PCI-10", TAVOR_MODE)
def test_writing_the_firmware_area(enabled):
    enabled.write_table(enabled.fw[0x20, 63, 0], bytes(4))


@breaks("PCI-10", TAVOR_MODE)
def test_reading_the_firmware_area(enabled):
    enabled.pci.read(BAR4, enabled.fw[0x28, 63, 0] - 3 - enabled.ddr, 4)


@breaks("PCI-11")
def test_freeing_a_flash_tools_semaphore(cold):
    cold.ask("fault semaphore")
    assert cold.pci.register(SEMAPHORE) != 0
    cold.pci.set_register(SEMAPHORE, 0)


@breaks("PCI-11")
def test_resetting_with_the_semaphore_held(cold):
    assert cold.pci.register(SEMAPHORE) == 0
    cold.reset()
