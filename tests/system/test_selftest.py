# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""mthca-selftest: on healthy cards, on cards that misbehave, and in the hands of a user."""

import re

import pytest

from lab.common import CHECKOUT

from .admin import DEVICE, files, lid
from .consumer import behaving
from .setups import NEW, OTHER_CARDS, STOCK

SELFTEST = f"{CHECKOUT}/tools/mthca-selftest --report /tmp/report"
PATIENT = f"{SELFTEST} --timeout 120"

# Reloading the driver leaves the ports without a LID.
UNMANAGED = NEW.but(subnet=False, params="recovery_window=0")


def slow(*values):
    return pytest.param(*values, marks=pytest.mark.full)


def results(job):
    return {name: (verdict, remark.strip()) for verdict, name, remark
            in re.findall(r"^(pass|FAIL|skip)  (\w+)(.*)", job.stdout, re.MULTILINE)}


def not_passed(job):
    return {name: verdict for name, (verdict, _) in results(job).items() if verdict != "pass"}


@pytest.mark.lab(full=[NEW, OTHER_CARDS])
def test_passes_on_a_subnet_and_disturbs_nothing(cluster):
    def state():
        return [(lid(node), node.counts()["resets"]) for node in cluster.nodes]

    before = state()
    for node, job in zip(cluster.nodes, cluster.run(PATIENT)):
        assert len(results(job)) == 19
        # Whether the kernel finds huge pages is a matter of luck.
        assert not_passed(job) | {"large_pages": "skip"} == {"recovery": "skip",
                                                             "large_pages": "skip"}
        report = node.output("cat /tmp/report")
        shown = files(node, DEVICE, "fw_ver node_guid")
        assert f"fw_ver: {shown['fw_ver']}" in report and "msi_x=1" in report
        for secret in (node.name, shown["node_guid"], node.output("basename $(lab_pci)")):
            assert secret not in report
    assert state() == before


@pytest.mark.lab(full=[UNMANAGED, OTHER_CARDS.but(subnet=False, params=UNMANAGED.params)])
def test_passes_without_a_cable_and_resets_when_allowed(cluster, node0):
    cluster.run("rmmod ib_mthca; modprobe ib_mthca")
    node0.model("cable pull 1")

    for job in cluster.run(f"{PATIENT} --port 1 --reset"):
        assert results(job)["sends_after_recovery"][0] == "pass"
        assert set(not_passed(job)) - {"large_pages"} == {"qp0_over_the_cable", "qp1_to_itself"}
    assert [lid(node) for node in cluster.nodes] == [0, 0]
    node0.model("cable plug 1")


@pytest.mark.lab(full=[UNMANAGED])
@pytest.mark.parametrize("answer, resets", [("", 0), (" Yes ", 1)])
def test_asks_before_a_reset(node0, answer, resets):
    before = node0.counts()["resets"]
    job = node0.run(f"echo '{answer}' | script -qec '{PATIENT} recovery' /dev/null")
    assert "Try it? [y/N]" in job.stdout
    assert node0.counts()["resets"] == before + resets


@pytest.mark.lab(full=[UNMANAGED])
def test_reports_what_the_documents_leave_open(cluster):
    with behaving(cluster, arming="lax", error_receives="prompted"):
        sinai, _ = cluster.run(f"{PATIENT} arming_over_old_entries posting_after_an_error")
    assert results(sinai) == {
        "arming_over_old_entries": ("pass", "fires again"),
        "posting_after_an_error": ("pass", "a receive is flushed once prompted")}


@pytest.mark.lab(UNMANAGED)
@pytest.mark.parametrize("fault, check, cause", [
    ("fault interrupts msix vector=0", "arming_over_new_entries", "counted lost_interrupts"),
    ("fault command fail opcode=RESIZE_CQ", "resizing", "Failed to resize CQ"),
    slow("fault cqe syndrome=4", "uc_sends", "ended with LOC_PROT_ERR"),
    slow("set completions=held", "rc_sends", "no completion for a send"),
    slow("fault command catastrophic opcode=SW2HW_SRQ", "shared_receives", "Catastrophic error"),
])
def test_names_the_cause_when_the_card_misbehaves(node0, fault, check, cause):
    node0.model(fault)
    job = node0.run(f"{SELFTEST} --timeout {20 if 'held' in fault else 60} {check}", check=False)
    node0.model("fault clear")
    node0.model("set completions=prompt")

    assert job.status == 1 and results(job)[check][0] == "FAIL"
    assert cause in node0.output("cat /tmp/report")
    node0.run("lab_wait lab_device")


@pytest.mark.lab(full=[UNMANAGED])
@pytest.mark.parametrize("command, message", [
    (f"{SELFTEST} --device mthca7", "has no device 'mthca7'; it has: mthca0"),
    (f"{SELFTEST} --port 2", "mthca0 has no port 2"),
    (f"{SELFTEST} --timeout nan", "--timeout takes more than 0"),
    (f"{SELFTEST} --report /proc/none/report", "cannot write /proc/none/report"),
    (f"{SELFTEST} atomic", "no check 'atomic'; there are: rc_sends"),
    (f"setpriv --reuid 65534 {SELFTEST}", "run this as root"),
    (f"python3 -BS {SELFTEST}", "install python3-pyverbs"),
], ids=["device", "port", "timeout", "report", "check", "user", "pyverbs"])
def test_says_why_it_cannot_start(node0, command, message):
    job = node0.run(command, check=False)
    assert job.status == 2 and message in job.stderr


@pytest.mark.lab(full=[STOCK.but(subnet=False)])
def test_does_not_mistake_the_stock_driver_for_this_one(node0):
    job = node0.run(SELFTEST, check=False)
    assert job.status == 2 and "the kernel's own ib_mthca is loaded" in job.stderr
