# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Seeded random verbs, valid and invalid, against a record of what should exist.

    RandomVerbs(Host(puppet), seed).run(steps=500)      # or seconds=3600

Each QP is connected to itself, so one guest with an active port is enough. The same seed gives the
same requests on the same card, however fast it runs.
"""

import errno
import itertools
import random
import time
from collections import Counter, deque
from contextlib import contextmanager

from .abi import PAGE, RawContext
from .constants import FLUSHED, RC, UC, UD, Mtu, State, Status
from .host import live_objects
from .invalid import invalid_creations, invalid_modifications
from .puppet import refused
from .qp import NEXT_STATES, Group
from .work import bad_send, compare_swap, fetch_add, read, send, write

MOST = {"cq": 4, "srq": 2, "qp": 6, "region": 3}
MESSAGE_SIZE = 300
TOWARDS_RTS = {State.ERR: State.RESET, State.RESET: State.INIT, State.INIT: State.RTR}


class RandomVerbs:
    def __init__(self, host, seed):
        self.host, self.seed, self.chance = host, seed, random.Random(seed)
        self.raw, self.stranger = RawContext(host.puppet), RawContext(host.puppet)
        self.source, self.target = host.buffer(MESSAGE_SIZE), host.buffer(2 * MESSAGE_SIZE)
        self.baseline = live_objects(host.node)
        self.cqs, self.srqs, self.qps, self.regions = [], [], [], []
        # By QP or SRQ, the wr_ids of the receives that wait; by UD QP, its groups.
        self.receives, self.groups = {}, {}
        self.done = Counter()

    def run(self, steps=None, seconds=None):
        """Take this many steps, or go on for this long; destroy everything; return the tally."""
        weights = {self.create_cq: 2, self.create_srq: 1, self.create_qp: 4, self.register: 1,
                   self.advance: 10, self.jump: 3, self.post_receives: 3, self.transfer: 8,
                   self.fail_a_send: 1, self.resize_cq: 1, self.arm_srq: 1, self.join_or_leave: 2,
                   self.destroy: 4, self.invalid_creation: 5, self.invalid_modification: 7}
        deadline = time.monotonic() + seconds if seconds else None
        recent = deque(maxlen=10)
        for step in itertools.islice(itertools.count(), steps):
            if deadline and time.monotonic() > deadline:
                break
            [action] = self.chance.choices(list(weights), weights.values())
            recent.append(action.__name__)
            try:
                self.done[action.__name__] += bool(action())
            except Exception as error:
                error.add_note(f"{self.host}, seed {self.seed}, step {step}: {', '.join(recent)}")
                raise
        for resource in self.qps + self.srqs + self.cqs + self.regions:
            self.remove(resource)
        assert live_objects(self.host.node) == self.baseline
        return self.done

    # Each action returns whether there was anything to apply it to.

    def pick(self, candidates, suitable=lambda candidate: True):
        candidates = list(filter(suitable, candidates))
        return self.chance.choice(candidates) if candidates else None

    @contextmanager
    def refusal(self, code, qp=None):
        """The block's request must fail with this errno, and change nothing."""
        def everything():
            return live_objects(self.host.node), qp and qp.query()

        before = everything()
        with refused(code):
            yield
        assert everything() == before

    def create_cq(self):
        if len(self.cqs) == MOST["cq"]:
            return False
        vector = self.chance.getrandbits(8) % self.host.device.num_comp_vectors
        self.cqs.append(self.host.cq(self.chance.randint(64, 600), vector=vector))
        return True

    def create_srq(self):
        if len(self.srqs) == MOST["srq"]:
            return False
        srq = self.host.srq(self.chance.randint(1, 20), self.chance.randint(1, 8))
        srq.depth = srq.query().max_wr
        self.srqs.append(srq)
        self.receives[srq] = deque()
        return True

    def create_qp(self):
        if len(self.qps) == MOST["qp"] or not self.cqs:
            return False
        randint = self.chance.randint
        qp = self.host.qp(self.pick([RC, UC, UD]), send_cq=self.pick(self.cqs),
                          recv_cq=self.pick(self.cqs), srq=self.pick([None, None, *self.srqs]),
                          max_send_wr=randint(1, 20), max_recv_wr=randint(1, 20),
                          max_send_sge=randint(1, 8), max_recv_sge=randint(1, 8),
                          max_inline_data=self.pick([0, randint(1, 300)]))
        qp.aim(qp, path_mtu=self.pick([Mtu.MTU_256, Mtu.MTU_2048]))
        qp.depth = qp.capacity.max_recv_wr
        self.qps.append(qp)
        self.receives[qp], self.groups[qp] = deque(), set()
        return True

    def register(self):
        if len(self.regions) == MOST["region"]:
            return False
        self.regions.append(self.host.region(self.chance.randint(MESSAGE_SIZE, 40 * PAGE)))
        return True

    def advance(self):
        if qp := self.pick(self.qps, lambda qp: qp.state != State.RTS):
            self.move(qp, TOWARDS_RTS.get(qp.state, State.RTS))
        return qp

    def jump(self):
        if qp := self.pick(self.qps):
            self.move(qp, self.pick(sorted(NEXT_STATES[qp.state])))
        return qp

    def move(self, qp, state):
        qp.enter(state)
        assert qp.true_state() == state
        if state == State.ERR:
            self.expect_flushed_receives(qp)
        elif state == State.RESET:
            self.receives[qp].clear()

    def expect_flushed_receives(self, qp):
        waiting = self.receives[qp]
        assert qp.recv_cq.outcomes(len(waiting)) == [(wr_id, FLUSHED) for wr_id in waiting]
        waiting.clear()

    def post_receives(self):
        qp = self.pick(self.qps, lambda qp: qp.srq or qp.state not in (State.RESET, State.ERR))
        if not qp:
            return False
        queue = qp.srq or qp
        if room := queue.depth - len(self.receives[queue]):
            self.receives[queue] += qp.receive(*[self.target] * self.chance.randint(1, room))
        else:
            with self.refusal(self.host.post_error(errno.ENOMEM), qp):
                qp.receive(self.target)
        return True

    def transfer(self):
        qp = self.pick(self.qps, lambda qp: qp.state == State.RTS)
        if not qp:
            return False
        message = self.chance.randbytes(self.chance.randint(1, MESSAGE_SIZE))
        source = self.source[:len(message)]
        source.write(message)
        pieces = source.split(-(-len(message) // qp.capacity.max_send_sge))
        arrived = self.pick([self.target, *(region.buffer for region in self.regions)])
        operation = self.pick({RC: [send, write, read, fetch_add, compare_swap],
                               UC: [send, write], UD: [send]}[qp.service])
        if operation == send:
            self.complete_with_receive(qp, send(pieces))
            arrived = self.target[qp.header_size:]
        elif operation == write:
            # Only the receive tells that a UC write has landed.
            self.complete_with_receive(qp, write(pieces, arrived, 1))
        elif operation == read:
            self.complete(qp, read(arrived[:len(message)], source))
        else:
            message = self.source[:8].read()
            self.complete(qp, operation(arrived[:8], self.source))
        assert arrived[:len(message)].read() == message
        return True

    def complete(self, qp, work):
        assert qp.post(work) == [qp.send_cq.success().wr_id]

    def complete_with_receive(self, qp, work):
        waiting = self.receives[qp.srq or qp]
        if not waiting:
            waiting += qp.receive(self.target)
        ids = qp.post(work)
        completions = qp.send_cq.successes(1) + qp.recv_cq.successes(1)
        assert sorted((done.qp_num, done.wr_id) for done in completions) == sorted(
            (qp.number, wr_id) for wr_id in (*ids, waiting.popleft()))

    def fail_a_send(self):
        qp = self.pick(self.qps, lambda qp: qp.state == State.RTS)
        if not qp:
            return False
        qp.post(bad_send(self.source))
        qp.state = State.ERR if qp.service == RC else State.SQE
        flushed = len(self.receives[qp]) if qp.state == State.ERR else 0
        statuses = [done.status for done in qp.send_cq.poll(1, 1) + qp.recv_cq.poll(flushed)]
        assert Counter(statuses) == +Counter({Status.LOC_PROT_ERR: 1, FLUSHED: flushed})
        if flushed:
            self.receives[qp].clear()
        assert qp.true_state() == qp.state
        return True

    def resize_cq(self):
        if cq := self.pick(self.cqs):
            size = self.chance.randint(64, 600)
            cq.resize(size)
            assert size <= cq.size < 2 * size
        return cq

    def arm_srq(self):
        if srq := self.pick(self.srqs):
            limit = self.chance.randint(0, srq.depth)
            srq.arm(limit)
            with self.refusal(errno.EINVAL):
                srq.arm(srq.depth + self.pick([2, 2**16, 2**31]))
            assert srq.query().srq_limit == limit
        return srq

    def join_or_leave(self):
        qp = self.pick(self.qps)
        if not qp:
            return False
        group = Group.numbered(self.chance.randrange(5))
        if group in self.groups[qp]:
            qp.detach(group)
            self.groups[qp].remove(group)
            return True
        with self.refusal(errno.EINVAL, qp):
            (qp.detach if qp.service == UD else qp.attach)(group)
        if qp.service == UD:
            qp.attach(group)
            self.groups[qp].add(group)
        return True

    def destroy(self):
        resource = self.pick(self.qps + self.srqs + self.cqs + self.regions)
        if not resource:
            return False
        if self.groups.get(resource) or any(resource in (qp.send_cq, qp.recv_cq, qp.srq)
                                            for qp in self.qps):
            with self.refusal(errno.EBUSY):
                resource.destroy()
        else:
            self.remove(resource)
        return True

    def remove(self, resource):
        for group in sorted(self.groups.pop(resource, ())):
            resource.detach(group)
        resource.destroy()
        self.receives.pop(resource, None)
        for kind in self.qps, self.srqs, self.cqs, self.regions:
            if resource in kind:
                kind.remove(resource)

    def invalid_creation(self):
        name, values, code = self.pick(invalid_creations(self.raw, self.stranger, self.host.device,
                                                         self.chance))
        with self.refusal(code):
            self.raw.create(name, **values)
        return True

    def invalid_modification(self):
        qp = self.pick(self.qps)
        if not qp:
            return False
        attributes = self.pick(invalid_modifications(qp, self.chance))
        with self.refusal(errno.EINVAL, qp):
            qp.modify(**attributes)
        return True
