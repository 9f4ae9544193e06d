# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Other people's programs, unmodified. node0 serves, and node1 is the client."""

import json
import re
import subprocess
from pathlib import Path

import pytest

from lab.agent import wait_all
from lab.srp import srp_disk
from lab.traffic import PINGPONG_PORT, pingpong, serve_and_connect

from .admin import counting
from .mpi import exchange_by_mpi
from .setups import NEW, PROVIDER, STOCK

pytestmark = pytest.mark.lab(NEW, full=[STOCK, PROVIDER])

COUNT = 10
QPERF_PORT = 19765


def rarely(value):
    return pytest.param(value, marks=pytest.mark.full)


def serve_and_connect_by_cm(server, serve, client, connect):
    serving = server.start(serve)
    server.run("listens() { [[ $(rdma resource show cm_id) = *LISTEN*' pid '* ]]; }; "
               "lab_wait listens")
    jobs = serving, client.start(connect)
    wait_all(jobs)
    return jobs


# The server, the client, what the client prints at the end, and what it must have posted.
CM_EXAMPLES = {
    "rping": (f"rping -s -V -C {COUNT}", f"rping -c -V -v -C {COUNT} -a node0",
              f"ping data: rdma-ping-{COUNT - 1}", "messages.rc"),
    "ucmatose": (f"ucmatose -c 2 -C {COUNT}", f"ucmatose -c 2 -C {COUNT} -s node0",
                 "return status 0", "messages.rc"),
    "udaddy": (f"udaddy -C {COUNT}", f"udaddy -C {COUNT} -s node0",
               "return status 0", "messages.ud"),
    "rdma_client": ("rdma_server", "rdma_client -s node0", "rdma_client: end 0", "messages.rc"),
    "rstream": (f"rstream -T b -T v -S 4096 -I 2 -C {COUNT}",
                f"rstream -T b -T v -S 4096 -I 2 -C {COUNT} -s node0", "custom", "wqe.write"),
    "riostream": (f"riostream -T b -T v -S 4096 -I 2 -C {COUNT}",
                  f"riostream -T b -T v -S 4096 -I 2 -C {COUNT} -s node0", "custom", "wqe.write"),
}


@pytest.mark.parametrize("name", ["rping", "udaddy", *map(rarely, sorted(
    CM_EXAMPLES.keys() - {"rping", "udaddy"}))])
def test_librdmacm_example(node0, node1, name):
    serve, connect, last_words, counter = CM_EXAMPLES[name]

    with counting(node1) as grown:
        _, client = serve_and_connect_by_cm(node0, serve, node1, connect)

    assert last_words in client.stdout
    assert grown[counter]


@pytest.mark.full
def test_mckey(node0, node1):
    command = f"mckey -m 239.1.1.1 -C {COUNT} -b 10.0.0.$((NODE + 1))"
    receiver = node0.start(f"stdbuf -oL {command} | tee /tmp/mckey")
    node0.run("lab_wait grep -qs joined /tmp/mckey; rm /tmp/mckey")

    with counting(node1) as grown:
        wait_all([receiver, node1.start(f"{command} -s")])

    assert "return status 0" in receiver.stdout
    assert grown["packets.multicast"] >= COUNT


@pytest.mark.lab(NEW, PROVIDER, full=[STOCK])
@pytest.mark.parametrize("command", [
    "send_bw -e --use-srq", "write_bw -R", "read_lat -e", "atomic_bw",
    *map(rarely, ["send_lat", "send_bw -c UC", "send_bw -c UD -e", "send_lat -c UD -R",
                  "write_lat", "write_bw -c UC -b", "read_bw", "atomic_lat -A CMP_AND_SWAP"])])
def test_perftest(node0, node1, command):
    run_perftest(node0, node1, command)


@pytest.mark.lab(PROVIDER)
@pytest.mark.parametrize("command", [
    "send_bw -l 5", *map(rarely, ["send_lat -c UD", "write_lat", "read_bw", "atomic_bw"])])
def test_perftest_with_extended_verbs(cluster, node0, node1, command):
    subprocess.run(["gcc", "-shared", "-fPIC", "-Wall", "-Werror", "-o", cluster.logs / "pose.so",
                    Path(__file__).with_name("pose_as_connect_ib.c")], check=True)
    # Without the option, perftest would put a question to the card that only mlx5 answers.
    run_perftest(node0, node1, f"{command} --no_ddp", extended=True)


def run_perftest(node0, node1, command, extended=False):
    size = 8 if "atomic" in command else 2048
    line = ("LD_PRELOAD=/lab/pose.so " * extended + f"ib_{command} -F -n {COUNT}"
            + (f" -s {size}" if size > 8 else ""))
    service = re.search(r"-c (\w+)", command + " -c RC")[1]

    with counting(node1) as grown:
        if "-R" in command:
            _, client = serve_and_connect_by_cm(node0, line, node1, f"{line} node0")
        else:
            _, client = serve_and_connect(node0, line, PINGPONG_PORT, node1, f"{line} node0")

    assert re.search(rf"ibv_wr\* API +: {'ON' if extended else 'OFF'}", client.stdout)
    assert re.search(rf"Connection type : {service}\b", client.stdout)
    assert re.search(rf"^ {size} +{COUNT} +\d", client.stdout, re.MULTILINE)
    assert grown[f"wqe.{command.partition('_')[0]}"] >= COUNT
    assert grown[f"messages.{service.lower()}"] >= COUNT


@pytest.mark.lab(PROVIDER)
@pytest.mark.parametrize("kind, options", [("rc", "--new_send"), ("rc", "--new_send --events"),
                                           *(pytest.param(kind, "", marks=pytest.mark.full)
                                             for kind in ("uc", "ud", "srq"))])
def test_pingpong_with_our_provider(node0, node1, kind, options):
    with counting(node1) as grown:
        pingpong(node0, node1, kind, f"--chk --iters 50 {options}")
    assert grown[f"messages.{kind.replace('srq', 'rc')}"] >= 50


@pytest.mark.full
def test_qperf(node0, node1):
    tests = ["rc_bw", "uc_bw", "ud_lat", "rc_rdma_read_bw", "rc_rdma_write_lat",
             "ver_rc_fetch_add", "ver_rc_compare_swap"]
    server = node0.start("qperf")
    node0.run(f"lab_wait lab_listening {QPERF_PORT}")

    shown = node1.output(f"qperf -i $(lab_device):1 -t 1 --timeout 120 node0 {' '.join(tests)}")

    server.stop()
    results = dict(re.findall(r"^(\w+):\n +\w+ += +([\d.,]+) ", shown, re.MULTILINE))
    assert list(results) == tests and "0" not in results.values(), shown


@pytest.mark.lab(full=[NEW, STOCK])
@pytest.mark.parametrize("target", [0, 1], ids=["target=node0", "target=node1"])
def test_fio_verifies_an_srp_disk(cluster, target):
    initiator, mebibytes = cluster.nodes[1 - target], 4

    with srp_disk(initiator, cluster.nodes[target]) as disk:
        report = initiator.output(
            f"fio --name=srp --filename={disk} --size={mebibytes}M --direct=1 --ioengine=libaio "
            "--iodepth=16 --rw=randwrite --bsrange=512-256k --verify=crc32c --verify_fatal=1 "
            "--thread --output-format=json")

    job, = json.loads(report)["jobs"]
    assert job["error"] == 0
    assert job["read"]["io_bytes"] == job["write"]["io_bytes"] >= mebibytes << 20


@pytest.mark.lab(full=[STOCK])
def test_mpi_job_runs_on_verbs(cluster):
    exchange_by_mpi(cluster)
