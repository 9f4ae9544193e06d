# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Chapter 07's rules, broken one at a time."""

from rig.completions import Cq
from rig.host import MEM_FREE
from rig.queues import UD, Qp, Srq, connected
from rig.regions import LOCAL_READ, PD, Region
from rig.requests import READ, SEND, Request, remote
from rig.rules import breaks, each, excepted

MIGRATION_STATE = 1 << 10


def read_from(host, peer, changes):
    """The peer reads from a new QP of the host, which is returned."""
    near, far = connected(host, peer, changes=changes)
    far.execute(Request(READ, remote(host.buffer(8).address, host.key)
                        + peer.pointer(peer.buffer(8))))
    return near


@breaks("QP-1")
@each("command", {name: name for name in ("RST2INIT_QP", "SQD2SQD_QP")})
def test_transition_from_the_wrong_state(host, command):
    Qp(host).start().move(command)


@excepted("QP-1")
@each("command", {name: name for name in ("RTR2RTS_QP", "SQD2RTS_QP")})
def test_transition_to_rts_from_the_wrong_state(host, command):
    Qp(host).start().move(command)


@excepted("CMD-8")
@each("changes", {"retry count": {(0x70, 19, 19): 1}, "RNR timer": {(0x94, 29, 29): 1}})
def test_attribute_too_wide_for_its_field(host, changes):
    Qp(host).start().changed(changes).move("INIT2INIT_QP")


@breaks("QP-1")
def test_command_with_only_the_index(host):
    qp = Qp(host).start()
    qp.number &= 0x7FF
    qp.move("INIT2INIT_QP")


@breaks("QP-1")
def test_qp_whose_low_bits_are_reserved(host):
    Qp(host, number=0x550048).start()


@breaks("QP-2")
def test_qp_on_a_cq_that_software_owns(host):
    Qp(host, cq=Cq(host)).start()


@breaks("QP-2", MEM_FREE)
@each("table", {"context": ("qp", 256), "extension": ("eqp", 64)})
def test_icm_unmapped_under_a_qp(host, card, table):
    name, size = table
    size = 32 if (name, card) == ("eqp", "arbel") else size
    Qp(host, number=0x700).start()
    host.unmap_icm(host.tables[name] + 0x700 * size)


@breaks("QP-3")
@each("changes", {"RD": {(0x00, 18, 16): 2}, "MLX": {(0x00, 18, 16): 7},
                  "port 0": {(0x20, 25, 24): 0}, "port 3": {(0x20, 25, 24): 3},
                  "P_Key index": {(0x20, 6, 0): 64}, "migration": {(0x00, 12, 11): 2}})
def test_field_out_of_range(host, changes):
    Qp(host).changed(changes).start()


@breaks("QP-3")
def test_gid_index_with_a_port_offset(host):
    Qp(host).changed({(0x24, 23, 23): 1, (0x28, 21, 16): 32}).ready()


@breaks("QP-4")
@each("mtu", {"0": 0, "4096": 5})
def test_mtu_out_of_range(host, mtu):
    Qp(host).changed({(0x08, 31, 29): mtu}).ready()


@breaks("QP-4")
def test_datagram_mtu(host):
    Qp(host, UD).changed({(0x08, 31, 29): 3}).ready()


@excepted("QP-4")
def test_datagram_message_size(host):
    Qp(host, UD).changed({(0x08, 28, 24): 31}).ready()


@breaks("QP-5")
def test_wqe_region_of_another_pd(host):
    qp = Qp(host)
    qp.changed({0x6C: Region(host, qp.buffer, rights=LOCAL_READ, pd=PD + 1).start().key}).start()


@breaks("QP-6", MEM_FREE)
@each("changes", {"send stride": {(0x08, 10, 8): 1}, "receive stride": {(0x08, 18, 16): 1},
                  "counter": {0xB4: 1}})
def test_bad_queue_geometry(host, changes):
    Qp(host).changed(changes).start()


@breaks("QP-6", MEM_FREE)
@each("queue", {"send": "sq", "receive": "rq"})
def test_record_not_zero_at_first(host, queue):
    qp = Qp(host)
    getattr(qp, queue).record[0] = 1
    qp.start()


@breaks("QP-7")
def test_receives_not_signalled(host):
    Qp(host).changed({(0x90, 3, 3): 0}).ready()


@breaks("QP-7")
def test_srq_with_credits(host):
    Qp(host, srq=Srq(host).start()).changed({(0x90, 4, 4): 0}).ready()


@breaks("QP-8")
def test_rdb_address_without_the_base(host, peer):
    read_from(host, peer, {0x98: 0x80})


@breaks("QP-8")
def test_rdb_entries_shared(host, peer):
    read_from(host, peer, {0x98: read_from(host, peer, {}).context[0x98] + 32})


@excepted("QP-9")
def test_unsupported_static_rate(host):
    Qp(host).changed({(0x28, 10, 8): 7}).ready()


@breaks("QP-10")
@each("op", {"through ERR": 1, "no mailbox": 2})
def test_2rst_modifier(host, op):
    host.run("2RST_QP", Qp(host).start().number, op=op)


@breaks("QP-10")
def test_qp_reused_with_its_old_completions(host):
    old = Qp(host).start()
    old.receive()
    old.fail().stop()
    Qp(host, number=old.number, cq=old.cq).start()


@excepted("QP-11")
def test_leaving_sqd_before_the_queue_has_drained(host, peer):
    near, _ = connected(host, peer)
    near.send(Request(SEND))
    host.settle()
    host.run("RTS2SQD_QP", near.number)
    near.move("SQD2RTS_QP")


@excepted("QP-12")
def test_rearm_without_an_alternate_path(host):
    Qp(host).connect().changed({(0x00, 12, 11): 1}).move("RTS2RTS_QP", MIGRATION_STATE)
