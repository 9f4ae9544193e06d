# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Keys, translation and the translation caches (chapter 06)."""

import pytest

from rig.completions import Syndrome
from rig.events import Event
from rig.queues import ERR, RTS, connected
from rig.regions import (ALL_RIGHTS, LOCAL_READ, LOCAL_WRITE, PD, REMOTE_ATOMIC, REMOTE_READ,
                         REMOTE_WRITE, Region)
from rig.requests import ADD, READ, SEND, WRITE, Request, atomic, inline, remote
from rig.rules import each
from rig.words import PAGE, pack

AT = 0x7F0000001000

# What is wrong: how the region is made, where the 8 bytes start, what is added to the key.
FLAWS = {
    "other PD": ({"pd": PD + 1}, AT, 0),
    "before the start": ({}, AT - 8, 0),
    "past the end": ({}, AT + PAGE, 0),
    "wrapping": ({}, 2**64 - 8, 0),
    "same index": ({}, AT, 1 << 30),
    "free index": ({}, AT, 0x200 | 0x200 << 8),
}


@pytest.fixture
def pair(host, peer):
    return connected(host, peer)


def access(qp, opcode, address, key):
    operand = atomic(1) if opcode == ADD else b""
    local = qp.host.buffer(b"intruder")
    syndrome = qp.execute(Request(opcode, remote(address, key) + operand
                                  + qp.host.pointer(local))).syndrome
    return syndrome, bytes(local)


def assert_refused(pair, opcode, address, key, target):
    near, far = pair
    assert access(near, opcode, address, key) == (Syndrome.REMOTE_ACCESS, b"intruder")
    assert (near.state(), far.state(), set(bytes(target))) == (ERR, ERR, {0})
    assert (Event.ACCESS_VIOLATION, far.number) in [e[:2] for e in far.host.events.service()]


@each("flaw", FLAWS)
def test_remote_access_is_checked(pair, peer, flaw):
    options, address, twist = flaw
    target = peer.buffer(PAGE)
    region = Region(peer, target, AT, ALL_RIGHTS, **options).start()
    assert_refused(pair, WRITE, address, region.key ^ twist, target)


@each("need", {"read": (READ, REMOTE_READ), "write": (WRITE, REMOTE_WRITE),
               "atomic": (ADD, REMOTE_ATOMIC)})
def test_each_operation_needs_its_own_right(pair, peer, need):
    opcode, right = need
    granted = Region(peer, peer.buffer(PAGE), AT, LOCAL_WRITE | right).start()
    assert access(pair[0], opcode, AT + PAGE - 8, granted.key)[0] == Syndrome.OK
    target = peer.buffer(PAGE)
    assert_refused(pair, opcode, AT, Region(peer, target, AT, ALL_RIGHTS ^ right).start().key,
                   target)


@each("flaw", {**FLAWS, "one byte over": ({}, AT + PAGE - 7, 0),
               "no local read": ({"rights": LOCAL_WRITE}, AT, 0)})
def test_a_gather_is_checked(pair, host, flaw):
    options, address, twist = flaw
    key = Region(host, host.buffer(PAGE), AT, **options).start().key ^ twist
    pair[1].receive()
    assert pair[0].execute(Request(SEND, pack(8, key) + address.to_bytes(8))).syndrome \
        == Syndrome.PROTECTION
    assert pair[1].cq.drain() == []


def test_a_scatter_needs_local_write(pair, peer):
    near, far = pair
    target = peer.buffer(PAGE)
    far.post_receives(Region(peer, target, rights=LOCAL_READ).start().segment(0, 8))
    assert near.execute(Request(SEND, inline(b"intruder"))).syndrome == Syndrome.REMOTE_OPERATION
    assert (far.cq.poll().syndrome, set(bytes(target))) == (Syndrome.PROTECTION, {0})


def test_a_read_needs_local_write(pair, host, peer):
    landing = Region(host, host.buffer(PAGE), rights=LOCAL_READ).start().segment(0, 8)
    request = Request(READ, remote(peer.buffer(8).address, peer.key) + landing)
    assert pair[0].execute(request).syndrome == Syndrome.PROTECTION


def test_empty_rdma_is_not_checked(pair):
    assert pair[0].execute(Request(WRITE, remote(0, 0x333))).syndrome == Syndrome.OK
    assert pair[1].state() == RTS


@each("page", {"4 KiB": PAGE, "64 KiB": 16 * PAGE})
def test_translation_follows_the_page_entries(pair, peer, page):
    low, high = peer.buffer(page), peer.buffer(page)
    region = Region(peer, peer.buffer(2 * page), 7 * page + 100, ALL_RIGHTS, page=page)
    region.write_mtt(region.page_entries(high) + region.page_entries(low))
    region.changed({0x1C: page}).start()
    assert access(pair[0], WRITE, 8 * page - 3, region.key)[0] == Syndrome.OK
    assert (high.read(page - 3, 3), low.read(0, 5)) == (b"int", b"ruder")


@pytest.fixture
def cached(pair, peer):
    """A region that the chip has used."""
    region = Region(peer, peer.buffer(b"old page"), rights=ALL_RIGHTS).start()
    assert access(pair[0], READ, 0, region.key) == (Syndrome.OK, b"old page")
    return region


@each("change", {"invalidated": Region.invalidate,
                 "remapped": lambda region: region.remap(region.host.buffer(b"new page"))})
def test_a_stale_key_works_until_sync_tpt(pair, peer, cached, change):
    key = cached.key
    change(cached)
    Region(peer, peer.buffer(PAGE)).start().stop()
    assert access(pair[0], READ, 0, key) == (Syndrome.OK, b"old page")
    assert peer.counter("tpt.stale") > 0
    assert set(peer.ask("violations")) == {"MR-10"}
    peer.ask("violations clear")
    peer.run("SYNC_TPT")
    assert access(pair[0], READ, 0, key)[0] == Syndrome.REMOTE_ACCESS


def test_a_new_key_needs_no_command(pair, peer, cached):
    for text in (b"2nd page", b"3rd page"):
        cached.remap(peer.buffer(text))
        assert access(pair[0], READ, 0, cached.key) == (Syndrome.OK, text)
    assert peer.counter("tpt.stale") == 0


def test_the_same_key_may_return_after_sync_tpt(pair, peer, cached):
    cached.invalidate()
    peer.run("SYNC_TPT")
    cached.remap(peer.buffer(b"new page"), step=0)
    assert access(pair[0], READ, 0, cached.key) == (Syndrome.OK, b"new page")


def test_hw2sw_mpt_kills_a_cached_key(pair, cached):
    cached.stop()
    assert access(pair[0], READ, 0, cached.key)[0] == Syndrome.REMOTE_ACCESS
