# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""A context that speaks the kernel's user ABI directly, and so can say what libmthca never would.

The layouts are those of rdma/ib_user_verbs.h and rdma/mthca-abi.h, on a little-endian guest.
"""

import struct
from typing import NamedTuple

from .constants import RC, Access
from .puppet import Record, request

PAGE = 4096
RECORD_SIZE = 8
CQE_SIZE = 32
EMPTY_CQE = bytes(CQE_SIZE - 1) + b"\x80"


class Layout:
    """A structure, written as "name:type" with the type codes of the struct module."""

    def __init__(self, text=""):
        members = [word.split(":") for word in text.split()]
        self.names = [name for name, _ in members]
        self.codec = struct.Struct("<" + "".join(code for _, code in members))
        self.size = self.codec.size


class Command(NamedTuple):
    number: int
    body: Layout
    core_reply: Layout = Layout()
    driver_reply: Layout = Layout()


def _command(number, *layouts):
    return Command(number, *map(Layout, layouts))


_CAPACITIES = "max_send_wr:I max_recv_wr:I max_send_sge:I max_recv_sge:I max_inline_data:I"
COMMANDS = {
    "get_context": _command(0, "response:Q", "async_fd:I vectors:I", "qp_tab_size:I uarc_size:I"),
    "alloc_pd": _command(3, "response:Q", "handle:I", "pdn:I _:I"),
    "dealloc_pd": _command(4, "handle:I"),
    "reg_mr": _command(9, "response:Q start:Q length:Q iova:Q pd:I access:I mr_attrs:I _:I",
                       "handle:I lkey:I rkey:I"),
    "dereg_mr": _command(13, "handle:I"),
    "create_cq": _command(18, "response:Q _:Q cqe:I vector:I channel:i _:I lkey:I pdn:I "
                          "arm_db_page:Q set_db_page:Q arm_db_index:I set_db_index:I",
                          "handle:I cqe:I", "cqn:I _:I"),
    "resize_cq": _command(19, "response:Q handle:I cqe:I lkey:I _:I", "cqe:I _:I"),
    "destroy_cq": _command(20, "response:Q handle:I _:I", "_:Q"),
    "create_qp": _command(24, f"response:Q _:Q pd:I send_cq:I recv_cq:I srq:I {_CAPACITIES} "
                          "sq_sig_all:B qp_type:B is_srq:B _:B lkey:I _:I "
                          "sq_db_page:Q rq_db_page:Q sq_db_index:I rq_db_index:I",
                          f"handle:I qpn:I {_CAPACITIES} _:I"),
    "destroy_qp": _command(27, "response:Q handle:I _:I", "_:I"),
    "create_srq": _command(32, "response:Q _:Q pd:I max_wr:I max_sge:I srq_limit:I "
                           "lkey:I db_index:I db_page:Q", "handle:I max_wr:I max_sge:I _:I",
                           "srqn:I _:I"),
    "destroy_srq": _command(35, "response:Q handle:I _:I", "_:I"),
}

# For each call that takes doorbell records: the fields' prefixes, and the records used by default.
# Those of CQ arming and of send queues belong at the bottom of the table, the others at its top.
RECORDS = {"create_cq": {"arm_db": 2, "set_db": -3}, "create_qp": {"sq_db": 3, "rq_db": -4},
           "create_srq": {"db": -5}}


class File:
    """The card's file in /dev/infiniband, once the request `opening` has run."""

    def __init__(self, puppet):
        self.puppet = puppet
        # Far above the descriptors that the process opens by itself.
        self.fd = 500 + puppet.new_id() % 500
        self.opening = request("open_uverbs", fd=self.fd)
        self.replies = self.allocate(PAGE)

    def allocate(self, length):
        return self.puppet.call("allocate", length=length).address

    def request(self, name, expect=None, **values):
        command = COMMANDS[name]
        assert values.keys() <= set(command.body.names)
        values = {"response": self.replies} | values
        body = command.body.codec.pack(*(values.get(field, 0) for field in command.body.names))
        header = struct.pack("<IHH", command.number, (8 + len(body)) // 4,
                             (command.core_reply.size + command.driver_reply.size) // 4)
        return request("write_command", fd=self.fd, data=header + body, expect=expect)

    def call(self, name, **values):
        core, driver = COMMANDS[name][2:]
        reply = self.puppet.run(self.request(name, **values), request(
            "load", address=self.replies, length=core.size + driver.size))[0].data
        return Record(zip(core.names + driver.names,
                          core.codec.unpack_from(reply) + driver.codec.unpack(reply[core.size:])))


class RawContext(File):
    """Has a PD and a CQ, and valid values for whatever a call to create() leaves out."""

    def __init__(self, puppet):
        super().__init__(puppet)
        puppet.run(self.opening)
        self.info = self.call("get_context")
        self.record_count = self.info.uarc_size // RECORD_SIZE
        self.record_pages = self.allocate(self.info.uarc_size + PAGE)
        self.pd = self.call("alloc_pd")
        self.ring = self.new_ring()
        self.cq = self.create("create_cq", lkey=self.new_ring().lkey,
                              **self.record("arm_db", 0), **self.record("set_db", -1))

    def new_ring(self, length=PAGE, pd=None, iova=0):
        """A region that will do for any small queue."""
        start = self.allocate(length)
        self.puppet.call("store", address=start, data=EMPTY_CQE * 16)
        return self.call("reg_mr", start=start, length=length, iova=iova,
                         pd=(pd or self.pd).handle, access=Access.LOCAL_WRITE)

    def record(self, prefix, index):
        """The fields that name a doorbell record; a negative index counts from the top."""
        if not self.record_count:
            return {}
        if index < 0:
            index += self.record_count
        return {f"{prefix}_index": index,
                f"{prefix}_page": self.record_pages + index * RECORD_SIZE // PAGE * PAGE}

    def valid(self, name):
        if name == "create_cq":
            values = {"cqe": 15, "channel": -1, "lkey": self.ring.lkey, "pdn": self.pd.pdn}
        elif name == "create_qp":
            values = {"pd": self.pd.handle, "send_cq": self.cq.handle, "recv_cq": self.cq.handle,
                      "qp_type": RC, "max_send_wr": 4, "max_recv_wr": 4, "max_send_sge": 1,
                      "max_recv_sge": 1, "lkey": self.ring.lkey}
        elif name == "create_srq":
            values = {"pd": self.pd.handle, "max_wr": 7, "max_sge": 1, "lkey": self.ring.lkey}
        elif name == "reg_mr":
            values = {"start": self.replies, "length": PAGE, "pd": self.pd.handle}
        else:
            values = {}
        for prefix, index in RECORDS.get(name, {}).items():
            values |= self.record(prefix, index)
        return values

    def create(self, name, **values):
        return self.call(name, **self.valid(name) | values)

    def destroy(self, name, created):
        """Undo create(name)."""
        self.call(name.replace("create", "destroy"), handle=created.handle)
