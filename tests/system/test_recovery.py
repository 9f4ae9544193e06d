# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Cards that fail, vanish or are taken away, also while a process holds them."""

from contextlib import contextmanager

import pytest

from .admin import counting, smp_set, wait_for_port
from .consumer import play, play_counting
from .other_kernels import OTHER_KERNELS
from .setups import DEBUG, NEW, OTHER_CARDS

PARAMS = "recovery_window=0 cmd_timeout=10"
QUIET = NEW.but(subnet=False, params=PARAMS)
ELSEWHERE = [config.but(subnet=False, params=PARAMS)
             for config in (DEBUG, OTHER_CARDS, *OTHER_KERNELS)]

pytestmark = [pytest.mark.lab(QUIET, full=ELSEWHERE[1:]), pytest.mark.boot("failures")]
also_on_the_debug_kernel = pytest.mark.lab(QUIET, full=ELSEWHERE)

PRELUDE = """
    card=$(lab_pci) driver=/sys/bus/pci/drivers/ib_mthca params=/sys/module/ib_mthca/parameters
    counter() { busybox cat "$card"/infiniband/*/ports/1/hw_counters/$1; }
    logged() { [[ $(busybox dmesg) == *"$1"* ]]; }
    unbind() { echo ${card##*/} >$driver/unbind; }
    bind() { echo ${card##*/} >$driver/bind; }
    works() { ibv_devinfo -d "$(lab_device)" | grep -q 'port:'; }
    recovered() { logged 'The card is back in service' && works; }
    busybox dmesg -c >>/lab/node$NODE/kernel.log
"""


def run(cluster, script):
    return [job.stdout for job in cluster.run(PRELUDE + script)]


@contextmanager
def holders(cluster):
    """A process with a QP, a CQ and a region that ignores events, and one that prints them."""
    # The program wants a LID, and there is no subnet manager.
    cluster.run("ibportstate --Direct 0 1 lid 9")
    queues = [node.start("exec ibv_rc_pingpong --port 18600") for node in cluster.nodes]
    watchers = [node.start("exec stdbuf -oL ibv_asyncwatch >/tmp/events") for node in cluster.nodes]
    cluster.run("lab_wait lab_listening 18600; lab_wait lab_holds /tmp/events '*FD*'")
    yield
    assert all(job.running for job in queues)
    for job in queues + watchers:
        job.stop()
    cluster.run("rm /tmp/events")


def assert_idle(cluster):
    for node in cluster.nodes:
        objects = node.counts("objects")
        assert [objects[name] for name in ("running", "qp", "cq", "eq", "mpt", "icm")] == [0] * 6


@also_on_the_debug_kernel
@pytest.mark.parametrize("firmware", ["answering", "silent"])
def test_catastrophic_error_is_survived_while_a_process_holds_the_card(cluster, firmware):
    with holders(cluster):
        run(cluster, f"""
            before=$(counter recoveries)
            lab-ctl fault catastrophic {firmware} type=5
            lab_wait recovered
            logged 'Catastrophic error detected: internal parity error'
            logged "ib_mthca ${{card##*/}}: error buffer: 00000000: 05"
            [ "$(counter recoveries)" = $((before + 1)) ]
            logged 'back in service, as the same device'
            lab_wait grep -q IBV_EVENT_DEVICE_FATAL /tmp/events""")


def test_a_card_whose_replays_fail_comes_back_as_a_new_device_of_its_name(cluster):
    run(cluster, """
        name=$(lab_device) replays=$(counter replays) new=$(counter new_devices)
        rdma dev set $name name fabric
        lab-ctl fault command fail opcode=INIT_HCA count=3
        lab-ctl fault catastrophic answering
        lab_wait recovered
        logged 'Removing fabric, which waits for'
        logged 'back in service, as a new device'
        [ "$(counter replays) $(counter new_devices)" = "$replays $((new + 1))" ]
        rdma dev set fabric name $name""")


def test_a_card_that_fails_while_consumers_set_up_gets_a_new_device(cluster):
    """Only IPoIB makes an SRQ, after the MAD layer has started."""
    run(cluster, """
        unbind
        lab-ctl fault command catastrophic-silent opcode=SW2HW_SRQ
        bind
        lab_wait recovered
        logged 'back in service, as a new device'
        lab_netdev""")


def test_the_pci_core_gets_no_chip_that_a_failed_replay_is_resetting(cluster):
    """The model reports any access in the quiet second as a breach of PCI-3."""
    run(cluster, """
        lab-ctl fault command fail opcode=INIT_HCA
        echo 1 >$card/reset
        read -rN 8 _ <$card/config
        lab_wait recovered""")


def test_a_card_with_other_firmware_comes_back_as_a_new_device(cluster):
    run(cluster, """
        version() { busybox cat "$card"/infiniband/*/fw_ver; }
        before=$(version)
        lab-ctl fault command corrupt opcode=QUERY_FW offset=4 value=0x00630063 count=2
        lab-ctl fault catastrophic answering
        lab_wait recovered
        logged 'The card or its firmware is not the one from before the reset'
        [ "$(version)" = "${before%%.*}.99.99" ]
        unbind
        bind""")


def test_qp_numbers_from_before_a_reset_do_not_come_again(cluster):
    def first_numbers_after_a_reset():
        run(cluster, "lab-ctl fault catastrophic silent; lab_wait recovered")
        with holders(cluster):
            listings = run(cluster, "rdma --json resource show qp type RC | jq .[].lqpn")
        return [int(number) for number in listings]

    before, after = first_numbers_after_a_reset(), first_numbers_after_a_reset()
    assert all(old != new for old, new in zip(before, after, strict=True))


@also_on_the_debug_kernel
def test_unbind_does_not_wait_for_processes(cluster):
    with holders(cluster):
        run(cluster, "unbind")
        assert_idle(cluster)
        run(cluster, "bind; works")


def test_silent_firmware_costs_one_timeout(cluster):
    with holders(cluster):
        run(cluster, """
            before=$(counter command_timeouts)
            lab-ctl fault command stuck count=all opcode=MAD_IFC
            lab_holds "$card"/infiniband/*/ports/1/rate '*'
            lab-ctl fault clear
            lab_wait recovered
            logged 'Firmware is silent: no answer to MAD_IFC'
            [ "$(counter command_timeouts)" = $((before + 1)) ]""")


def test_lost_command_interrupt_costs_no_reset(cluster):
    before = [node.counts() for node in cluster.nodes]
    run(cluster, """
        before=$(counter lost_interrupts)
        lab-ctl fault interrupts msix vector=2 count=1
        works
        [ "$(counter lost_interrupts)" -gt "$before" ]""")
    for node, counts in zip(cluster.nodes, before):
        assert node.counts()["interrupt.swallowed"] == counts["interrupt.swallowed"] + 1
        assert node.counts()["resets"] == counts["resets"]


@also_on_the_debug_kernel
def test_msix_that_never_arrives_gives_way_to_the_line(cluster):
    run(cluster, """
        unbind
        lab-ctl fault interrupts all
        ! bind || lab_fail 'bound without interrupts'
        logged 'No interrupt arrives on IRQ'
        lab-ctl fault clear
        busybox dmesg -c >>/lab/node$NODE/kernel.log

        lab-ctl fault interrupts msix
        bind
        lab-ctl fault clear
        [ "$(busybox dmesg | grep -c 'falling back to the INTx line')" = 1 ]
        grep -q "ib_mthca@pci:${card##*/}" /proc/interrupts
        works
        unbind
        bind
        grep -q "ib_mthca-cmd@pci:${card##*/}" /proc/interrupts""")


@pytest.mark.lab(full=[OTHER_CARDS.but(subnet=False, params=PARAMS)])
def test_a_silent_vector_is_done_without(cluster):
    run(cluster, """
        grep -q ib_mthca-comp1@ /proc/interrupts
        unbind
        lab-ctl set working-vectors=3
        bind
        lab-ctl set working-vectors=32
        logged 'MSI-X vector 3 delivers nothing; falling back to those below it'
        [ "$(grep -c ib_mthca- /proc/interrupts)" = 3 ]
        works
        unbind
        bind""")


@also_on_the_debug_kernel
def test_vanished_card_lets_go_of_everything(cluster):
    with holders(cluster):
        run(cluster, """
            lab-ctl fault vanish
            lab_wait logged 'The card has vanished from the bus'
            unbind
            ! lab_device || lab_fail 'the device is still registered'
            lab-ctl fault clear
            bind
            works""")


def test_catas_reset_disable_leaves_the_chip_alone(cluster):
    before = [node.counts()["resets"] for node in cluster.nodes]
    run(cluster, """
        echo 1 >$params/catas_reset_disable
        lab-ctl fault catastrophic silent
        lab_wait logged 'No reset, as catas_reset_disable is set'
        echo 0 >$params/catas_reset_disable
        ! works || lab_fail 'a dead card was opened'""")
    assert [node.counts()["resets"] for node in cluster.nodes] == before
    run(cluster, "unbind; bind; works")


@pytest.mark.lab(full=[QUIET])
def test_card_that_keeps_failing_is_left_down(cluster):
    run(cluster, """
        lab-ctl fault command fail opcode=INIT_HCA count=all
        lab-ctl fault catastrophic answering
        lab_wait logged 'Failed 6 times in a row, so the card stays down'
        [ "$(busybox dmesg | grep -c 'Bring-up failed at stage "HCA start"')" = 5 ]
        lab-ctl fault clear
        unbind
        bind
        works""")


@pytest.mark.parametrize("queue", [1, 2], ids=["completions", "asynchronous"])
def test_an_overflowing_event_queue_is_repaired_without_a_reset(cluster, queue):
    resets = [node.counts()["resets"] for node in cluster.nodes]
    run(cluster, f"""
        lab-ctl fault overflow eq {queue}
        lab_wait logged 'Event queue {queue} has overflowed, and is started anew'""")
    play(cluster, "arm_over_new_entries", "srq_limit")
    assert [node.counts()["resets"] for node in cluster.nodes] == resets
    # Until the chip is reset, the model now excuses most broken rules.
    run(cluster, "unbind; bind")


def test_an_armed_cq_gets_its_events_after_an_overflow(cluster):
    play(cluster, "armed_through_an_overflow")
    run(cluster, "unbind; bind")


@pytest.mark.lab(full=[QUIET])
def test_an_overflow_of_the_commands_event_queue_costs_a_reset(cluster):
    run(cluster, """
        lab-ctl fault overflow eq 3
        works || :
        lab_wait recovered
        logged 'Event queue 3 has overflowed'""")


def test_programs_are_kept_from_configuration_space_during_a_reset(cluster):
    """The model reports any access in the quiet second as a breach of PCI-3."""
    readers = [node.start("card=$(lab_pci); while :; do read -rN 8 _ <$card/config || :; done")
               for node in cluster.nodes]
    run(cluster, "lab-ctl fault catastrophic silent; lab_wait recovered")
    for reader in readers:
        assert reader.running
        reader.stop()


@also_on_the_debug_kernel
def test_a_device_that_has_been_in_another_namespace_is_whole(cluster):
    run(cluster, """
        device=$(lab_device)
        rdma system set netns exclusive
        ip netns add container
        rdma dev set $device netns container
        ip netns exec container rdma link show $device/1
        ip netns del container
        lab_wait rdma link show $device/1
        lab_wait rdma system set netns shared""")
    for node in cluster.nodes:
        wait_for_port(node, "INIT")
        smp_set(node, "0", "portinfo Lid=9 SMLid=10")
        with counting(node) as grown:
            node.run("""
                sent() { lab-ctl counters | grep '^packets.trap '; }
                before=$(sent)
                modprobe ib_srpt
                forwarded() { [ "$(sent)" != "$before" ]; }
                lab_wait forwarded
                rmmod ib_srpt""")
        assert grown["traps"] > 0
    run(cluster, f"lab-ctl fault catastrophic silent; lab_wait recovered; lab-driver new {PARAMS}")


def test_a_trap_with_a_directed_route_goes_nowhere(cluster):
    for node in cluster.nodes:
        smp_set(node, "0", "portinfo Lid=9 SMLid=10")
    assert play_counting(cluster, "packets.trap", "directed_trap") == [({}, 0)] * 2
    for node in cluster.nodes:
        smp_set(node, "0", "portinfo Lid=0 SMLid=0")


@pytest.mark.lab(full=[QUIET])
def test_late_answer_costs_no_reset(cluster):
    before = [node.counts() for node in cluster.nodes]
    run(cluster, """
        echo 600 >$params/cmd_timeout
        lab-ctl fault command late delay=3000
        works
        echo 10 >$params/cmd_timeout""")
    for node, counts in zip(cluster.nodes, before):
        assert node.counts()["fault.fired"] == counts["fault.fired"] + 1
        assert node.counts()["resets"] == counts["resets"]
