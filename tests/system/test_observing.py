# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""What rdma, devlink and the tracepoints show, compared with what the chip saw."""

import json
import re
from contextlib import contextmanager

import pytest

from .admin import DEVICE, counting, files
from .consumer import play
from .other_kernels import OTHER_KERNELS
from .setups import DEBUG, NEW, OTHER_CARDS

QUIET, *ELSEWHERE = [config.but(subnet=False, params="recovery_window=0")
                     for config in (NEW, DEBUG, OTHER_CARDS, *OTHER_KERNELS)]

pytestmark = [pytest.mark.lab(QUIET, full=ELSEWHERE), pytest.mark.boot("failures")]

PRELUDE = """
    card=$(lab_pci) params=/sys/module/ib_mthca/parameters
    link=pci/${card##*/}
    reporter="$link reporter fw_fatal"
    shows() { [[ $(devlink health show $reporter) == *"$1"* ]]; }
"""
TRACING = "/sys/kernel/tracing"


def ask(node, command):
    return json.loads(node.output(PRELUDE + command))


def health(node):
    ((reporter,),) = ask(node, "devlink -j health show $reporter")["health"].values()
    return reporter["state"], reporter["error"], reporter["recover"]


def statistics(node):
    (counters,) = ask(node, "rdma -j statistic show link $(lab_device)/1")
    return counters


def resources(node, kind):
    """The objects of a kind, with the driver's details under their own names."""
    where = "link $(lab_device)/1" if kind == "qp" else "dev $(lab_device)"
    return [{name.removeprefix("drv_"): value for name, value in entry.items()}
            for entry in ask(node, f"rdma -j -dd resource show {kind} {where}")]


@contextmanager
def tracing(cluster):
    """Yield a list that, after the block, holds each guest's events as (name, text)."""
    traces = []
    cluster.run(f"""
        [ -e {TRACING}/trace ] || busybox mount -t tracefs tracefs {TRACING}
        : >{TRACING}/trace
        echo 1 >{TRACING}/events/ib_mthca/enable""")
    yield traces
    for job in cluster.run(f"""
            echo 0 >{TRACING}/events/ib_mthca/enable
            busybox cp {TRACING}/trace /tmp/trace
            busybox dd if=/tmp/trace bs=1M"""):
        traces.append(re.findall(r": mthca_(\w+): \S+ (.*)", job.stdout))


def test_devlink_names_the_card(cluster):
    for node in cluster.nodes:
        (info,) = ask(node, "devlink -j dev info $link")["info"].values()
        sysfs = files(node, DEVICE, "board_id hca_type")
        assert info["driver"] == "ib_mthca"
        assert info["versions"] == {
            "fixed": {"asic.id": sysfs["hca_type"], "board.id": sysfs["board_id"]},
            "running": {"fw": node.model("get")["firmware"]}}


def test_resource_details_match_the_chip(cluster):
    cluster.run("ibportstate --Direct 0 1 lid 9")
    holders = [node.start("exec ibv_rc_pingpong --port 18600 --rx-depth 64 --size 20000")
               for node in cluster.nodes]
    cluster.run("lab_wait lab_listening 18600")

    for node in cluster.nodes:
        qps, cqs, mrs = (resources(node, kind) for kind in ("qp", "cq", "mr"))
        (qp,) = (qp for qp in qps if qp["type"] == "RC")
        (cq,) = (cq for cq in cqs if "pid" in cq)
        chip = node.model(f"qp {qp['hw_qp']}")
        assert (qp["uar"], cq["hw_cq"]) == (int(chip["uar"]), int(chip["send_cq"]))
        assert qp["rq_slots"] == 64 and "rq_posted" not in qp and "consumer" not in cq
        assert cq["eq"] == int(node.model(f"cq {cq['hw_cq']}")["eq"])

        gsi = next(qp for qp in qps if qp["type"] == "GSI")
        waiting = int(node.model(f"qp {gsi['hw_qp']}")["receives"])
        assert gsi["rq_posted"] - gsi["rq_retired"] == waiting > 0

        (buffer,) = (mr for mr in mrs if mr["mrlen"] == 20000)
        assert (buffer["hw_pd"], buffer["queues"]) == (int(chip["pd"]), 0)
        assert buffer["page_size"] >= 4096 and buffer["mtt_segments"] == 1
        assert sum(mr["queues"] for mr in mrs) == 2

    for job in holders:
        job.stop()


def test_a_cqs_events_are_counted(cluster):
    cluster.run("smpquery --Direct nodeinfo 0,1")
    for node in cluster.nodes:
        assert sum(cq["events"] for cq in resources(node, "cq")) > 0


def test_counters_and_trace_agree_with_the_chip(cluster, node0, node1):
    before = [statistics(node) for node in cluster.nodes]
    with counting(node0) as chip0, counting(node1) as chip1, tracing(cluster) as traces:
        notes = play(cluster, "solicited_and_signalled")

    for node, old, chip, trace, noted in zip(cluster.nodes, before, (chip0, chip1), traces, notes):
        def seen(event, pattern=""):
            return sum(name == event and bool(re.search(pattern, text)) for name, text in trace)

        # Management traffic may come at any time, so only the scenario's own QPs count exactly.
        made = [re.search(r"modifier=(\w+)", text)[1] for _, text in trace if "RST2INIT" in text]
        own = f"qp=({'|'.join(made)}) "
        grown = {name: count - old[name] for name, count in statistics(node).items()
                 if isinstance(count, int)}

        assert (seen("command", r"^RST2INIT_QP .* status=0x0 error=0 ns=[1-9]")
                == chip["cmd.RST2INIT_QP"] > 0)
        assert (seen("post_send", own + r".*asked=\S*solicited")
                == seen("post_send", own + r".*wqe=\S*solicited") == noted["solicited"])
        assert (seen("post_recv", own) == seen("completion", own + ".* receive ")
                == seen("arm", " solicited ") > 0)
        assert seen("completion", own + ".*flushed") == grown["flush_errors"] == 6
        assert noted["solicited"] < seen("event", " completion ") <= grown["completion_events"]
        assert len(made) < seen("command") <= grown["commands"]


@pytest.mark.lab(full=[QUIET])
def test_a_lost_wake_up_shows_in_the_trace(cluster):
    with tracing(cluster) as traces:
        play(cluster, "arm_over_announced_entries")
    for trace in traces:
        cq = next(text.split()[0] for name, text in trace if "missed=1" in text)
        story = [(name, text) for name, text in trace
                 if {cq, cq.replace("cq", "object")} & set(text.split())]
        names = [name for name, _ in story]
        # An arm is traced when it ends, and the chip's event may be quicker than that.
        assert sorted(names[:2]) + names[2:5] == ["arm", "event", "arm", "completion", "arm"]
        assert "report-missed consumer=0 missed=1" in story[2][1]


def test_health_reporter_keeps_the_failure_and_counts_the_recovery(cluster):
    before = [health(node) for node in cluster.nodes]
    cluster.run(PRELUDE + """
        devlink health dump clear $reporter
        lab-ctl fault catastrophic answering type=5""")
    for node, (_, errors, recoveries) in zip(cluster.nodes, before):
        node.run(PRELUDE + f"lab_wait shows 'healthy error {errors + 1} recover {recoveries + 1}'")
        diagnosis = ask(node, "devlink -j health diagnose $reporter")
        assert diagnosis["card"] == "up"
        assert diagnosis["last_failure"] == "Catastrophic error detected: internal parity error"
        assert diagnosis["error_buffer"][0].startswith("05")
        dump = ask(node, "devlink -j health dump show $reporter")
        assert dump["error_buffer"] == diagnosis["error_buffer"]


def test_a_card_that_stays_down_is_recovered_by_hand(cluster):
    before = [health(node) for node in cluster.nodes]
    jobs = cluster.run(PRELUDE + """
        echo 1 >$params/catas_reset_disable
        devlink health test $reporter
        lab_wait shows 'state error'
        ! devlink health test $reporter || lab_fail 'a dead card was tested'
        lab-ctl fault command fail opcode=INIT_HCA
        ! devlink health recover $reporter || lab_fail 'a failed bring-up passed'
        shows 'state error'
        echo 0 >$params/catas_reset_disable
        devlink health recover $reporter
        ibv_devinfo -d $(lab_device)""")
    for node, job, (_, errors, recoveries) in zip(cluster.nodes, jobs, before):
        assert "The card is down already" in job.stderr
        assert "The card did not come up" in job.stderr
        assert health(node) == ("healthy", errors + 1, recoveries + 1)
        assert "devlink" in ask(node, "devlink -j health diagnose $reporter")["last_failure"]
