# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""A program's context on one guest, with its memory and its events."""

from dataclasses import dataclass, replace
from functools import cached_property

from .constants import FULL_ACCESS, UC, Event, State
from .puppet import Puppet
from .qp import QP
from .queues import CQ, SRQ, Channel, Resource

ARENA_SIZE = 128 * 1024
PORT_EVENTS = {Event.PORT_ACTIVE, Event.PORT_ERR, Event.LID_CHANGE, Event.PKEY_CHANGE,
               Event.SM_CHANGE, Event.CLIENT_REREGISTER, Event.GID_CHANGE}


@dataclass(frozen=True)
class Buffer:
    """Registered memory. Slices are buffers too."""

    puppet: Puppet
    address: int
    length: int
    lkey: int
    rkey: int

    def __getitem__(self, part):
        start, stop, _ = part.indices(self.length)
        return replace(self, address=self.address + start, length=stop - start)

    def split(self, size):
        return [self[start:start + size] for start in range(0, self.length, size)]

    def read(self):
        return self.puppet.call("load", address=self.address, length=self.length).data

    def write(self, data):
        assert len(data) <= self.length
        self.puppet.call("store", address=self.address, data=data)


class Region(Resource):
    def __init__(self, host, length, access=FULL_ACCESS, huge=False):
        address = host.call("allocate", length=length, huge=huge).address
        keys = self.create(host, "reg_mr", pd=host.pd, address=address, iova=address,
                           length=length, access=access)
        self.buffer = Buffer(host.puppet, address, length, keys.lkey, keys.rkey)

    def reregister(self, changes, buffer=None, **values):
        buffer = buffer or self.buffer
        keys = self.call("rereg_mr", mr=self, changes=changes, address=buffer.address,
                         length=buffer.length, **values)
        self.buffer = replace(buffer, lkey=keys.lkey, rkey=keys.rkey)

    def destroy(self):
        self.release("dereg_mr", mr=self)


class Host:
    """Opens the device, or adopts the context of the rdma_cm identifier `cm`."""

    def __init__(self, puppet, cm=None):
        self.puppet, self.node, self.call = puppet, puppet.node, puppet.call
        self.card = self.node.cards[0].type
        self.mem_free = self.card in ("arbel", "sinai")
        self.resources = {}
        self.context, self.pd = puppet.new_id(), puppet.new_id()
        self.call("cm_context" if cm else "open_device", id=self.context, cm=cm)
        ours = self.call("alloc_pd", id=self.pd, context=self.context).ours
        assert ours == (self.node.provider == "new"), "the wrong provider is in use"
        self._arena_used = 0

    def __repr__(self):
        return f"{self.node.name} ({self.card})"

    @cached_property
    def device(self):
        return self.call("query_device", context=self.context)

    def port(self, number=1):
        return self.call("query_port", context=self.context, port=number)

    @cached_property
    def lid(self):
        return self.port().lid

    @cached_property
    def _arena(self):
        return Region(self, ARENA_SIZE).buffer

    def buffer(self, content):
        """A buffer with every access right, holding these bytes or this many zeros."""
        size = content if isinstance(content, int) else len(content)
        buffer = self._arena[self._arena_used:][:size]
        assert buffer.length == size, "the arena is used up"
        self._arena_used += -(-size // 8) * 8
        if not isinstance(content, int):
            buffer.write(content)
        return buffer

    def region(self, length, access=FULL_ACCESS, huge=False):
        return Region(self, length, access, huge)

    def channel(self):
        return Channel(self)

    def cq(self, size=127, **options):
        return CQ(self, size, **{"extended": self.puppet.extended} | options)

    def srq(self, max_wr=15, max_sge=1):
        return SRQ(self, max_wr, max_sge)

    def qp(self, service, **options):
        return QP(self, service, **{"extended": self.puppet.extended} | options)

    def idle_qp(self, state, **options):
        """A QP that is connected to itself and has one small CQ."""
        cq = self.cq(3, **options)
        qp = self.qp(UC, send_cq=cq, recv_cq=cq, max_send_wr=1, max_recv_wr=1)
        qp.aim(qp)
        qp.climb(state)
        return qp

    def next_event(self):
        """Wait for an asynchronous event; return its type, and its object or port number."""
        record = self.call("get_async_event", context=self.context)
        event = Event(record.type)
        if event in PORT_EVENTS or event == Event.DEVICE_FATAL:
            return event, record.subject
        return event, self.resources[record.subject]

    @cached_property
    def _marker(self):
        return self.idle_qp(State.INIT)

    def events(self, at_least=0):
        """All events of this context's objects so far, waiting until there are `at_least`.

        Events arrive in order, so one more that the model is asked for marks their end.
        """
        def next_of_objects():
            while (event := self.next_event())[0] in PORT_EVENTS:
                continue
            return event

        events = [next_of_objects() for _ in range(at_least)]
        self.node.model(f"fault event established {self._marker.number}")
        return events + list(iter(next_of_objects, (Event.COMM_EST, self._marker)))

    def set(self, **keys):
        """Set keys of the model until the test ends."""
        self.node.model("set " + " ".join(f"{name.replace('_', '-')}={value}"
                                          for name, value in keys.items()))

    def post_error(self, code):
        """What a post returns that is refused for this reason. libmthca tells none."""
        return code if self.node.provider == "new" else -1

    def counter(self, name):
        """Return a function that tells how far a counter of the model has risen since now."""
        before = self.node.counts()[name]
        return lambda: self.node.counts()[name] - before


def live_objects(node):
    """The chip's objects, without those that IPoIB changes by itself."""
    counts = node.counts("objects")
    return {name: counts[name] for name in ("qp", "cq", "srq", "mpt", "mtt")}
