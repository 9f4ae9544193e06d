# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""The driver on other machines (node1), cabled to an x86-64 guest (node0) that manages the subnet.

Card 0 of the other machine is mem-free and card 1 is in Tavor mode; each faces the other family.
"""

import random
import re
import shlex
import shutil
from collections import Counter

import pytest

from lab import Config
from lab.kunit import run_kunit
from lab.traffic import pingpong
from provider import unit

from .remote_qp import MEMORY_SIZE, Access, Completion, Done, End, Request, Status, connect

BIG_ENDIAN = Config(kernel="debian,ppc64", cards="arbel-compat+arbel,arbel+tavor")
NARROW = Config(kernel="debian,i386", cards="tavor+arbel,sinai+arbel-compat")
LARGE_PAGES = Config(kernel="debian,arm64", cards="arbel-compat+sinai,arbel+tavor")
MACHINES = [BIG_ENDIAN, NARROW, LARGE_PAGES]

# No two bytes alike, so that any wrong order shows. Their sum carries between the halves.
WORD = 0x01020304_F5F6F7F8
ADDEND = 0x10203040_50607080
SWAP = 0x8899AABB_CCDDEEFF
IMMEDIATE = 0xA1B2C3D4

pytestmark = pytest.mark.full


@pytest.fixture(params=[0, 1], ids=["mem-free", "tavor-mode"])
def card(request):
    return request.param


@pytest.fixture
def directions(cluster, card):
    """Both ways to choose (requester, responder) on the card's cable."""
    for node in cluster.nodes:
        node.run(shlex.join(["insmod", str(node.build("tests/system/modules/remote_qp"))]))
    ends = [End(node, card) for node in cluster.nodes]
    yield [ends, ends[::-1]]
    cluster.run("rmmod remote_qp")


@pytest.mark.parametrize("kernel", [config.kernels[1] for config in MACHINES])
def test_kunit_passes(kernel, record_property):
    cases = Counter()
    run_kunit(cases, kernel)
    record_property("cases", dict(cases))


@pytest.mark.lab(BIG_ENDIAN)
def test_machine_is_big_endian(cluster):
    orders = [job.stdout for job in cluster.run("cat /sys/kernel/cpu_byteorder")]
    assert orders == ["little\n", "big\n"]


@pytest.mark.lab(NARROW)
def test_32_bit_machine_splits_its_doorbells(node0, node1, card):
    before = node1.counts(card=card)["doorbell.split"]
    node1.run(f"busybox ping -c 1 10.0.{card}.1")
    assert node1.counts(card=card)["doorbell.split"] > before
    assert node0.counts(card=card)["doorbell.split"] == 0


@pytest.mark.lab(LARGE_PAGES)
def test_machine_has_64_kib_pages(node1):
    assert re.search(r"AT_PAGESZ: +65536\n", node1.output("LD_SHOW_AUXV=1 env true"))


@pytest.mark.lab(*MACHINES)
def test_atomics_give_the_right_values(directions):
    for requester, responder in directions:
        connect(requester, responder)
        responder.store_word(WORD)

        def words():
            return requester.load_word(), responder.load_word()

        done = requester.post(Request.FETCH_AND_ADD, operand=ADDEND)
        assert done == Completion(Status.SUCCESS, Done.FETCH_AND_ADD, 8)
        total = WORD + ADDEND
        assert words() == (WORD, total)

        done = requester.post(Request.COMPARE_AND_SWAP, operand=WORD, swap=SWAP)
        assert done == Completion(Status.SUCCESS, Done.COMPARE_AND_SWAP, 8)
        assert words() == (total, total)

        requester.post(Request.COMPARE_AND_SWAP, operand=total, swap=SWAP)
        assert words() == (total, SWAP)

        # Often enough to go round the send queue and the CQ.
        requester.post(Request.FETCH_AND_ADD, operand=1, times=70)
        assert words() == (SWAP + 69, SWAP + 70)


@pytest.mark.lab(BIG_ENDIAN)
def test_refused_atomics_end_in_error_completions(directions):
    no_atomics = Access.ALL & ~Access.REMOTE_ATOMIC
    refusals = {
        "misaligned target": (4, {}, Status.INVALID_REQUEST),
        "region without rights": (0, {"region_access": no_atomics}, Status.ACCESS_ERROR),
        "QP without rights": (0, {"qp_access": no_atomics}, Status.INVALID_REQUEST),
        "zero responder depth": (0, {"depth": 0}, Status.INVALID_REQUEST),
    }
    # Either would change a zeroed target. Each direction tries one.
    atomics = [(Request.FETCH_AND_ADD, ADDEND), (Request.COMPARE_AND_SWAP, 0)]
    for (requester, responder), (request, operand) in zip(directions, atomics):
        responder.store(bytes(16))
        for cause, (target, limits, status) in refusals.items():
            connect(requester, responder, **limits)
            done = requester.post(request, target=target, operand=operand, swap=SWAP)
            assert done.status == status, f"{cause}, from {requester.node.name}"
        assert requester.post(Request.SEND).status == Status.FLUSHED
        assert responder.load()[:16] == bytes(16)


@pytest.mark.lab(*MACHINES)
def test_sends_and_rdma_keep_bytes_and_immediate_data(directions):
    # Odd places and a length of many packets, but room for four copies.
    length = 30001
    sent, written, announced, read = (1 + copy * (length + 2) for copy in range(4))
    for seed, (requester, responder) in enumerate(directions):
        connect(requester, responder)
        data = random.Random(seed).randbytes(length)
        requester.store(data.ljust(MEMORY_SIZE, b"\0"))
        responder.store(bytes(MEMORY_SIZE))

        responder.expect(sent, length)
        done = requester.post(Request.SEND_WITH_IMMEDIATE, 0, length, operand=IMMEDIATE)
        assert (done.status, done.opcode) == (Status.SUCCESS, Done.SEND)
        assert responder.wait() == Completion(Status.SUCCESS, Done.RECEIVE, length, IMMEDIATE)

        done = requester.post(Request.WRITE, 0, length, target=written)
        assert (done.status, done.opcode) == (Status.SUCCESS, Done.WRITE)

        responder.expect(0, 1)
        requester.post(Request.WRITE_WITH_IMMEDIATE, 0, length, target=announced, operand=IMMEDIATE)
        assert responder.wait() == Completion(Status.SUCCESS, Done.RECEIVE_WRITE, length, IMMEDIATE)
        assert responder.load()[:read] == (b"\0" + data + b"\0") * 3 + b"\0"

        done = requester.post(Request.READ, read, length, target=sent)
        assert done == Completion(Status.SUCCESS, Done.READ, length)
        assert requester.load()[read - 1:read + length + 1] == b"\0" + data + b"\0"


@pytest.mark.lab(*MACHINES)
def test_ipoib_carries_fragmented_datagrams(cluster, card):
    for job in cluster.run(f"busybox ping -A -c 20 -s 20000 10.0.{card}.$((2 - NODE))"):
        assert " 20 packets received" in job.stdout


@pytest.mark.lab(NARROW, LARGE_PAGES)
@pytest.mark.parametrize("kind, options", [("rc", "-s 200000 -n 20"), ("rc", "-e -n 600"),
                                           ("uc", "-n 50"), ("ud", "-n 50"), ("srq", "-n 100")])
def test_libmthca_moves_data(node0, node1, card, kind, options):
    """A process's doorbell page and doorbell records depend on the sizes of pages and words."""
    counter = "messages." + ("rc" if kind == "srq" else kind)
    before = node1.counts(card=card)[counter]
    _, client = pingpong(node0, node1, kind, f"-c -d $(lab_device {card}) {options}")
    iterations = int(re.search(r"(\d+) iters in", client.stdout)[1])
    assert node1.counts(card=card)[counter] - before >= iterations > 0


@pytest.mark.lab(NARROW.but(provider="new"), LARGE_PAGES.but(provider="new"))
@pytest.mark.parametrize("kind, options", [("rc", "-N -s 200000 -n 20"), ("rc", "-N -e -n 600"),
                                           ("uc", "-n 50"), ("ud", "-n 50"), ("srq", "-n 100")])
def test_our_provider_moves_data(node0, node1, card, kind, options):
    """libmthca would refuse -N."""
    test_libmthca_moves_data(node0, node1, card, kind, options)


@pytest.mark.lab(*MACHINES)
def test_the_providers_unit_tests_pass(cluster, node1, tmp_path):
    """For the big-endian machine, which has no libibverbs, this is all that can be tried."""
    compiler = {"ppc64": "powerpc64", "i386": "i686", "arm64": "aarch64"}[node1.kernel.name]
    shutil.copy(unit.build(tmp_path, "-O2", "-static", cross=f"{compiler}-linux-gnu-gcc"),
                cluster.logs)
    assert unit.passed(node1.output("/lab/unit")) == sorted(unit.CASES)


@pytest.mark.lab(NARROW, LARGE_PAGES)
def test_rping_validates_reads_and_writes(node0, node1, card):
    """Registered memory here starts and ends in the middle of pages."""
    rping = f"rping -V -C 5 -S 65000 -a 10.0.{card}.1"
    server = node0.start(f"{rping} -s")
    node0.run("listens() { [[ $(rdma resource show cm_id) = *LISTEN* ]]; }; lab_wait listens")
    before = node0.counts(card=card)
    node1.run(f"{rping} -c")
    server.wait()
    after = node0.counts(card=card)
    assert [after[name] - before[name] for name in ("wqe.read", "wqe.write")] == [5, 5]
