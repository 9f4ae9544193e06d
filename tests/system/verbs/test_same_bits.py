# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""The same verbs under the stock driver and under ours must hand the chip the same bits.

So must the same verbs through libmthca and through our provider.
"""

import re
from collections import defaultdict
from difflib import SequenceMatcher
from fnmatch import fnmatchcase
from itertools import groupby

import pytest

from lab.common import CHECKOUT

from .. import consumer
from ..admin import smp_set
from ..setups import NEW
from .constants import RC, UC, UD, Access, Event, Migration, SendFlag, State
from .host import Host
from .qp import Group, assert_delivers, connect, path_to
from .transcript import Label, Transcript
from .work import bad_send, compare_swap, fetch_add, read, send, write

LIST = CHECKOUT / "Documentation" / "design" / "unconfirmed.md"
PROVIDER_LIST = LIST.with_name("provider.md")

COMMAND_EQ = "0x3"

# No subnet, whose traffic would differ from run to run.
PAIRS = [NEW.but(driver="none", subnet=False),
         NEW.but(driver="none", subnet=False, cpus=2,
                 cards="arbel:checksum=on:ddr=visible,tavor")]

# When these come depends on what came before, and on timing. Stock must give their values at
# some time, not in the same step.
BACKGROUND = {"MAP_ICM", "UNMAP_ICM", "MAD_IFC", "ddr", "doorbell.eq", "register.eq-arm",
              "register.eq-consumer"}


def tour_of_a_process(host):
    def step(name):
        host.node.model(f"transcript mark process.{name}")

    for service, name in (RC, "rc"), (UC, "uc"), (UD, "ud"):
        step(f"{name}.create")
        qp = host.qp(service)
        qp.aim(qp, ah_attr=path_to(host, sl=2, static_rate=2,
                                   grh={"flow_label": 0x54321, "hop_limit": 9, "traffic_class": 8}))
        alternate = {} if service == UD else {
            "alt_ah_attr": path_to(host, sl=5), "alt_port_num": 1, "alt_pkey_index": 1,
            "alt_timeout": 15}
        again = {"qkey": 7} if service == UD else {"qp_access_flags": Access.REMOTE_WRITE}
        for state, attributes in [
                (State.INIT, {}), (State.INIT, {"pkey_index": 0, "port_num": 1}), (State.RTR, {}),
                (State.RTS, {}), (State.RTS, alternate and {**alternate,
                                                            "path_mig_state": Migration.REARM}),
                (State.SQD, {"en_sqd_async_notify": 1}), (State.SQD, again), (State.RTS, again),
                (State.ERR, {}), (State.RESET, {})]:
            step(f"{name}.{qp.state.name}-{state.name}")
            qp.enter(state, **attributes)
            qp.query()
        step(f"{name}.send")
        connect(qp, qp)
        assert_delivers(qp, qp)
        if service == RC:
            step("rc.change-of-depths")
            qp.enter(State.SQD)
            qp.enter(State.SQD, max_rd_atomic=0, max_dest_rd_atomic=0, timeout=9, retry_cnt=2,
                     rnr_retry=3, min_rnr_timer=4, port_num=1, ah_attr=path_to(host), **alternate)
        else:
            step(f"{name}.SQE-RTS")
            qp.post(bad_send(host.buffer(8)))
            qp.send_cq.poll(1)
            qp.modify(qp_state=State.RTS, cur_qp_state=State.SQE)
        if service == UD:
            for verb in qp.attach, qp.detach:
                for number in 1, 2:
                    step(f"group-{number}.{verb.__name__}")
                    verb(Group.numbered(number))
        step(f"{name}.destroy")
        qp.destroy()

    step("srq.create")
    srq = host.srq()
    srq.arm(1)
    srq.query()
    qp = host.qp(RC, srq=srq)
    connect(qp, qp)
    assert_delivers(qp, qp)
    while host.next_event()[0] != Event.SRQ_LIMIT_REACHED:
        pass
    step("srq.destroy")
    qp.destroy()
    srq.destroy()

    step("cq.resize")
    qp.send_cq.resize(1000)
    # Whole pages, so that the length of a run does not depend on where the process got them.
    for pages, access in (1, 0), (17, Access.LOCAL_WRITE | Access.REMOTE_READ), (33, 15):
        step(f"region.{pages}-pages")
        host.region(4096 * pages, access)
    step("exit")


def tour_of_requests(host):
    """Every kind of request, in rings that wrap"""
    def step(name):
        host.node.model(f"transcript mark requests.{name}")

    data, target = host.buffer(bytes(range(64))), host.buffer(256)
    inline, fence = SendFlag.SIGNALED | SendFlag.INLINE, SendFlag.SIGNALED | SendFlag.FENCE
    for service, name in (RC, "rc"), (UC, "uc"), (UD, "ud"), (RC, "shared"):
        step(f"{name}.create")
        srq = host.srq(max_wr=3, max_sge=2) if name == "shared" else None
        qp = host.qp(service, max_send_wr=3, max_recv_wr=3, max_send_sge=2, max_recv_sge=2,
                     max_inline_data=64, srq=srq)
        connect(qp, qp)
        # Inline data comes first, since its padding keeps what the WQE held before.
        lists = {"no-inline": [send([], flags=inline)],
                 "empty-inline": [send(data[:0], flags=inline)],
                 "inline": [send([data[:5], data[5:40]], flags=inline)],
                 "immediate": [send(data, 0x1020304)], "gather": [send(data.split(32))],
                 "nothing": [send([])],
                 "list": [send(data, flags=SendFlag.FENCE), send(data, flags=SendFlag.SOLICITED),
                          send(data, flags=fence)]}
        if service == UD:
            paths = {"rate": path_to(host, static_rate=2),
                     "global": path_to(host, sl=2, grh={"flow_label": 0x54321, "hop_limit": 9,
                                                        "traffic_class": 8})}
            lists |= {kind: [send(data, **qp.destination(path, qp.number))]
                      for kind, path in paths.items()}
        else:
            lists["write"] = [write(data, target, flags=0), write(data, target, 7, flags=inline)]
        if service == RC:
            lists["read"] = [read(target.split(128), target, flags=0), send(data, flags=fence)]
            lists["atomics"] = [fetch_add(data[:8], target, 3, flags=0),
                                compare_swap(data[:8], target, 4, 5, flags=0), send(data)]
        for number, (kind, works) in enumerate(lists.items()):
            step(f"{name}.{kind}")
            receives = len(works) if kind == "list" else 1
            qp.receive(*[target.split(128) if number % 2 else target] * receives)
            qp.post(*works)
            qp.send_cq.success()
            qp.recv_cq.successes(receives)

    step("arm")
    channel = host.channel()
    qp = host.idle_qp(State.INIT, channel=channel)
    qp.enter(State.ERR)
    for solicited in False, True, False:
        qp.send_cq.arm(solicited)
        qp.post(send([]))
        channel.next_woken()
        qp.send_cq.poll(1)


def end_transcript(node, name):
    lines = node.model("transcript read").values()
    node.model("transcript stop")
    (node.directory / f"transcript-{name}").write_text("\n".join(lines))
    return Transcript(lines, node.cards[0].type in ("arbel", "sinai"))


def transcribe(cluster, puppets, driver):
    def everywhere(request):
        for node in cluster.nodes:
            node.model(request)

    everywhere("transcript start")
    everywhere("transcript mark load")
    cluster.prepare(cluster.config.but(driver=driver))
    # Each guest stays in this step while the other's tour sends it queries.
    everywhere("transcript mark kernel.management")
    # With no manager's LID, firmware raises no traps to come at odd times.
    for node in cluster.nodes:
        smp_set(node, "0", "portinfo Lid=9")
    for node in cluster.nodes:
        consumer.start(node, "marked_tour").wait()
    everywhere("transcript mark process.start")
    for puppet in puppets:
        tour_of_a_process(Host(puppet))
        puppet.end_session()
    everywhere("transcript mark unload")
    cluster.prepare(cluster.config.but(driver="none"))
    return [end_transcript(node, driver) for node in cluster.nodes]


def transcribe_provider(cluster, puppets, provider, extended=False):
    cluster.prepare(cluster.config.but(provider=provider))
    for puppet in puppets:
        node, puppet.extended = puppet.node, extended
        puppet.begin_session()
        node.model("transcript start")
        node.model("transcript mark process.start")
        host = Host(puppet)
        tour_of_requests(host)
        tour_of_a_process(host)
        puppet.end_session()
        yield end_transcript(node, f"provider-{provider}{'-extended' if extended else ''}")


def over_all_steps(transcript):
    merged = defaultdict(lambda: defaultdict(set))
    for kinds in transcript.fields.values():
        for kind, fields in kinds.items():
            for field, values in fields.items():
                merged[kind][field] |= values
    return merged


def order_differences(stock, ours):
    theirs, mine = ([name for name, _ in groupby(name for name in names if name not in BACKGROUND)]
                    for names in (stock, ours))
    for change, a, b, c, d in SequenceMatcher(None, theirs, mine, autojunk=False).get_opcodes():
        if change != "equal":
            yield from ((f"-{name}", f"before {theirs[b:b + 1]}") for name in theirs[a:b])
            yield from ((f"+{name}", f"before {mine[d:d + 1]}") for name in mine[c:d])


def novelties(kind, stock, ours):
    for field, values in ours.items():
        if new := {value for value in values - stock[field] if not isinstance(value, Label)}:
            yield f"{kind}.{field}", f"stock never gives {sorted(new)[:8]}"


def step_differences(step, stock, ours, ever):
    if step != "proofs":
        yield from order_differences(stock.commands[step], ours.commands[step])
    for kind in sorted(stock.fields[step].keys() | ours.fields[step].keys()):
        theirs, mine = stock.fields[step][kind], ours.fields[step][kind]
        if step == "proofs" or kind in BACKGROUND:
            yield from novelties(kind, ever[kind], mine)
        elif bool(theirs) != bool(mine):
            yield f"{'+' if mine else '-'}{kind}", "in one transcript only"
        else:
            for field in sorted(theirs.keys() | mine.keys()):
                if theirs[field] != mine[field]:
                    yield f"{kind}.{field}", (f"{sorted(theirs[field] - mine[field])[:8]} -> "
                                              f"{sorted(mine[field] - theirs[field])[:8]}")


def differences(stock, ours):
    """Each is "STEP/KIND.FIELD", or "STEP/+KIND" and "STEP/-KIND" for what ours adds or omits."""
    ever = over_all_steps(stock)
    return {f"{step}/{name}": detail for step in [*(stock.fields | ours.fields)]
            for name, detail in step_differences(step, stock, ours, ever)}


def listed(page=LIST):
    """The patterns in the "Seen as" column, which is the last of the tables that have it"""
    tables = re.findall(r"\| Seen as \|\n((?:\|.*\n)+)", page.read_text())
    cells = re.findall(r"([^|]*)\|$", "".join(tables), re.MULTILINE)
    return re.findall("`([^`]+)`", " ".join(cells))


def test_a_record_that_is_read_again_is_no_difference():
    """The chip polls the records of failed QPs on a timer, so in any step."""
    made = [f"command.RST2INIT_QP 0 0 {qpn} 0 0 0 c00019 / {'0 ' * 128}"
            for qpn in ("81c", "81d")]
    polled = [f"record 4 3 / 0 {qpn}80" for qpn in ("81c", "81d")]
    lines = ["mark.make /", *made, *polled, "mark.wait /"]
    assert not differences(Transcript(lines, True), Transcript(lines + polled, True))
    assert differences(Transcript(lines, True), Transcript([*lines, "record 4 3 / 1 81c80"], True))


@pytest.mark.boot("same-bits")
@pytest.mark.lab(*PAIRS)
def test_every_difference_from_stock_is_listed(cluster, sessions):
    with_stock, with_ours = (transcribe(cluster, sessions, driver) for driver in ("stock", "new"))

    found = {(node.cards[0].type, name): detail
             for node, stock, ours in zip(cluster.nodes, with_stock, with_ours)
             for name, detail in differences(stock, ours).items()}
    patterns = listed()
    unlisted = [f"{card}: {name}: {detail}" for (card, name), detail in found.items()
                if not any(fnmatchcase(name, pattern) for pattern in patterns)]
    (cluster.logs / "unlisted").write_text("\n".join(unlisted))
    assert not unlisted, "\n".join([f"not in {LIST.name}:", *unlisted])
    # That the EQ for commands may serve a CQ too is nothing that stock shows.
    assert not any(COMMAND_EQ in ours.fields["proofs"]["SW2HW_CQ"]["eq"] for ours in with_ours)
    # One CPU gets no further vector, so only the larger guests show every difference.
    if cluster.config.cpus > 1:
        assert not [pattern for pattern in patterns
                    if not any(fnmatchcase(name, pattern) for _, name in found)]


@pytest.mark.boot("same-bits")
@pytest.mark.lab(PAIRS[0].but(driver="new"), full=[PAIRS[1].but(driver="new")])
def test_every_difference_from_libmthca_is_listed(cluster, sessions):
    for node in cluster.nodes:
        smp_set(node, "0", "portinfo Lid=9")
    theirs = list(transcribe_provider(cluster, sessions, "stock"))
    found = {}
    for extended in False, True:
        ours = list(transcribe_provider(cluster, sessions, "new", extended))
        found |= {(node.cards[0].type, name): detail
                  for node, *both in zip(cluster.nodes, theirs, ours)
                  for name, detail in differences(*both).items()}

    patterns = listed(PROVIDER_LIST)
    unlisted = [f"{card}: {name}: {detail}" for (card, name), detail in found.items()
                if not any(fnmatchcase(name, pattern) for pattern in patterns)]
    assert not unlisted, "\n".join([f"not in {PROVIDER_LIST.name}:", *unlisted])
    assert not [pattern for pattern in patterns
                if not any(fnmatchcase(name, pattern) for _, name in found)]
