# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Chapter 03's rules, broken one at a time."""

from rig.commands import page_list
from rig.completions import Cq
from rig.host import ICM_SIZE, MEM_FREE, PROCESS_UAR, TABLES, TAVOR_MODE, Uar
from rig.management import Port, port_parameters
from rig.regions import Region
from rig.rules import breaks, each, excepted
from rig.words import PAGE

SPARE_ICM = 0x180000


@breaks("INIT-1")
def test_limits_asked_of_a_chip_in_reset(cold):
    cold.query("QUERY_DEV_LIM")


@breaks("INIT-1")
def test_object_command_before_init_hca(enabled):
    enabled.run("SYNC_TPT")


@breaks("INIT-1")
def test_init_hca_twice(host):
    host.run("INIT_HCA", 0, host.hca_parameters())


@breaks("INIT-2", MEM_FREE)
def test_firmware_one_page_short(cold):
    cold.lend("MAP_FA", cold.query("QUERY_FW")[0x00, 31, 16] - 1)
    cold.run("RUN_FW")


@breaks("INIT-2", MEM_FREE)
def test_auxiliary_area_one_page_short(cold):
    cold.start_firmware()
    cold.lend("MAP_ICM_AUX", cold.firmware.value("SET_ICM_SIZE", 0, ICM_SIZE) - 1)
    cold.map_icm(0, PAGE)


@breaks("INIT-3")
def test_table_not_aligned_to_its_size(enabled):
    enabled.init_hca({(0x50, 63, 0): enabled.ddr + SPARE_ICM + PAGE | 8})


@breaks("INIT-3")
def test_overlapping_tables(enabled):
    enabled.init_hca({(0x50, 63, 0): enabled.tables["mpt"] | 8})


@breaks("INIT-3")
def test_table_smaller_than_its_reserved_part(enabled):
    enabled.init_hca({(0x34, 4, 0): 9})


@breaks("INIT-4", TAVOR_MODE)
def test_table_in_the_firmware_area(enabled):
    enabled.init_hca({(0x50, 63, 0): enabled.fw[0x20, 63, 0] | 8})


@breaks("INIT-4", TAVOR_MODE)
def test_table_below_the_ddr(enabled):
    enabled.init_hca({(0x50, 63, 0): enabled.ddr - TABLES["cq"] | 8})


@breaks("INIT-4", MEM_FREE)
def test_mapping_beyond_the_declared_size(enabled):
    enabled.map_icm(2 * ICM_SIZE, PAGE)


@breaks("INIT-4", MEM_FREE)
def test_icm_larger_than_the_maximum(cold):
    cold.start_firmware()
    cold.run("SET_ICM_SIZE", 0, cold.limits[0xA0, 63, 0] + PAGE)


@excepted("INIT-4", MEM_FREE)
def test_mapping_just_past_the_declared_size(cold):
    cold.start_firmware()
    cold.lend("MAP_ICM_AUX", cold.firmware.value("SET_ICM_SIZE", 0, SPARE_ICM))
    cold.map_icm(SPARE_ICM, PAGE)


@excepted("INIT-5", MEM_FREE)
def test_firmware_page_not_cleared(cold):
    cold.run("MAP_FA", 1, page_list(cold.buffer(bytes(PAGE - 1) + b"\1")))


@excepted("INIT-5", MEM_FREE)
def test_eq_table_not_cleared(cold):
    cold.start_firmware()
    cold.icm[cold.tables["eq"] + 0x100] = 1
    cold.back_tables()
    cold.init_hca()


@breaks("INIT-6", MEM_FREE)
@each("table", {name: name for name in ("qp", "eqp", "cq", "srq", "mpt", "mtt", "eq", "group")})
def test_reserved_entries_not_mapped(enabled, table):
    enabled.unmap_icm(enabled.tables[table])
    enabled.init_hca()


@breaks("INIT-6", MEM_FREE)
def test_table_page_mapped_twice(host):
    host.run("MAP_ICM", 1, page_list(host.memory.allocate(), host.tables["cq"]))


@excepted("INIT-6", MEM_FREE)
def test_record_page_mapped_twice(host):
    host.run("MAP_ICM", 1, page_list(host.memory.allocate(), Uar(host, PROCESS_UAR).icm))


@excepted("INIT-7", MEM_FREE)
def test_unmapping_a_hole_after_close_hca(host):
    host.close_hca()
    host.unmap_icm(SPARE_ICM)


@breaks("INIT-8", MEM_FREE)
@each("command", {"firmware": "MAP_FA", "auxiliary": "MAP_ICM_AUX", "table": "MAP_ICM"})
def test_lent_page_loses_its_dma_mapping(cold, command):
    if command != "MAP_FA":
        cold.start_firmware()
        cold.back_tables()
    page = cold.memory.allocate(loose=True)
    cold.run(command, 1, page_list(page, SPARE_ICM * (command == "MAP_ICM")))
    cold.memory.unmap(page)


@breaks("INIT-9", TAVOR_MODE)
def test_sys_dis_before_close_hca(host):
    host.run("SYS_DIS")


@breaks("INIT-9", MEM_FREE)
@each("command", {"auxiliary": "UNMAP_ICM_AUX", "firmware": "UNMAP_FA"})
def test_area_released_before_the_icm(enabled, command):
    enabled.run(command)


@breaks("INIT-10", MEM_FREE)
def test_reserved_pd(host):
    Region(host, pd=1).start()


@breaks("INIT-10", TAVOR_MODE)
@each("table", {"MPT": "mpt", "MTT": "mtt"})
def test_reserved_entry_written_through_bar4(host, table):
    host.write_table(host.tables[table] + 64, bytes(4))


@breaks("INIT-11")
@each("number", {"firmware's": 0, "privileged": 1})
def test_process_given_a_low_uar(host, number):
    Cq(host).start()
    Cq(host, uar=Uar(host, number)).start()


@breaks("INIT-11", TAVOR_MODE)
def test_uar_beyond_the_area(host):
    Cq(host, uar=Uar(host, 2048)).start()


@breaks("INIT-12", TAVOR_MODE)
@each("table", {name: name for name in ("qp", "cq", "group")})
def test_context_table_written_through_bar4(host, table):
    host.write_table(host.tables[table] + TABLES[table] - 4, b"mine")


@breaks("INIT-12", MEM_FREE)
def test_context_table_written_in_its_icm_page(host):
    last = host.tables["qp"] + TABLES["qp"] - 4
    host.write_table(last, b"mine")
    host.unmap_icm(last)


@breaks("INIT-13", MEM_FREE)
def test_arm_record_above_a_consumer_record(host):
    host.uar.low, host.uar.high = host.uar.high, host.uar.low
    Cq(host).start().arm()


@breaks("INIT-14")
def test_opening_an_open_port(host):
    Port(host)
    host.run("INIT_IB", 1, port_parameters())


@excepted("INIT-14", ["sinai"])
def test_opening_port_2_of_a_sinai(host):
    host.run("INIT_IB", 2, port_parameters())
