# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""CQs, completion channels and SRQs."""

from itertools import count

from .constants import SrqAttribute, State, Status
from .puppet import request
from .work import send

PLENTY = 1 << 20


class Resource:
    """An object of the puppet's, known there by `id`."""

    def create(self, host, verb, **arguments):
        self.host, self.call, self.id = host, host.call, host.puppet.new_id()
        record = self.call(verb, id=self, **arguments)
        host.resources[self.id] = self
        return record

    def release(self, verb, **arguments):
        self.call(verb, **arguments)
        del self.host.resources[self.id]
        self.host.puppet.free_ids.append(self.id)

    def __repr__(self):
        return f"{type(self).__name__} {self.id} of {self.host}"


def listing(add, wr_id, buffers, **fields):
    """The requests that add one work request to the puppet's list."""
    return [request(add, wr_id=wr_id, **fields),
            *(request("add_sge", addr=buffer.address, length=buffer.length, lkey=buffer.lkey)
              for buffer in buffers)]


class AddressHandle(Resource):
    def __init__(self, host, path):
        self.create(host, "create_ah", pd=host.pd, ah_attr=path)

    def destroy(self):
        self.release("destroy_ah", ah=self)


class Receiver(Resource):
    def post_receives(self, verb, receives, **queue):
        """Each receive is a buffer or a list of them. Return the wr_ids, which count from 0."""
        ids = [next(self.receive_ids) for _ in receives]
        lines = [line for wr_id, buffers in zip(ids, receives) for line in listing(
            "add_recv", wr_id, buffers if isinstance(buffers, list) else [buffers])]
        self.host.puppet.run(*lines, request(verb, **queue))
        return ids


class CQ(Resource):
    def __init__(self, host, size, **options):
        self.size = self.create(host, "create_cq", context=host.context, cqe=size, **options).cqe

    def poll(self, least=0, most=PLENTY):
        """Wait for `least` completions, and take whatever more is there, up to `most`."""
        completions = self.host.puppet.run(request("poll_cq", cq=self, least=least, most=most))
        for completion in completions:
            completion["status"] = Status(completion.status)
        return completions

    def outcomes(self, least):
        return [(completion.wr_id, completion.status) for completion in self.poll(least)]

    def successes(self, number):
        """Take exactly `number` completions, which must all be good."""
        completions = self.poll(number, number)
        assert [completion.status for completion in completions] == [Status.SUCCESS] * number
        return completions

    def success(self):
        return self.successes(1)[0]

    def arm(self, solicited_only=False):
        self.call("req_notify_cq", cq=self, solicited_only=solicited_only)

    def resize(self, size):
        self.size = self.call("resize_cq", cq=self, cqe=size).cqe

    def destroy(self, **options):
        self.release("destroy_cq", cq=self, **options)


class Channel(Resource):
    def __init__(self, host):
        self.create(host, "create_comp_channel", context=host.context)
        self._marker = host.idle_qp(State.INIT, channel=self)
        self._marker.enter(State.ERR)

    def next_woken(self):
        return self.host.resources[self.call("get_cq_event", channel=self).cq]

    def woken(self):
        """The CQs of vector 0 that have had events so far. A flush on another marks their end."""
        marker = self._marker.send_cq
        marker.arm()
        self._marker.post(send([]))
        woken = list(iter(self.next_woken, marker))
        marker.poll(1)
        return woken


class SRQ(Receiver):
    def __init__(self, host, max_wr, max_sge):
        self.receive_ids = count()
        self.create(host, "create_srq", pd=host.pd, max_wr=max_wr, max_sge=max_sge)

    def receive(self, *receives):
        return self.post_receives("post_srq_recv", receives, srq=self)

    def query(self):
        return self.call("query_srq", srq=self)

    def arm(self, limit):
        self.call("modify_srq", srq=self, mask=SrqAttribute.LIMIT, srq_limit=limit)

    def resize(self, max_wr):
        self.call("modify_srq", srq=self, mask=SrqAttribute.MAX_WR, max_wr=max_wr)

    def destroy(self, **options):
        self.release("destroy_srq", srq=self, **options)
