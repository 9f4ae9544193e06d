# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Looking at a guest as its administrator would."""

import re
from contextlib import contextmanager

DEVICE = "/sys/class/infiniband/$(lab_device)"
PARAMETERS = "/sys/module/ib_mthca/parameters"
BANNER = "ib_mthca: Mellanox InfiniBand HCA driver"


def fields(text):
    """The "name: value" lines of a tool. The diagnostics pad theirs with dots."""
    return {name: value.strip()
            for name, value in re.findall(r"^\s*([^:\n]+):[.\t ]*(.*)$", text, re.MULTILINE)}


def files(node, directory, names="*"):
    """The one-line files of a directory, by name."""
    return fields(node.output(f"cd {directory}; grep -H -d skip '' {names}"))


def port_file(node, name):
    return node.output(f'echo "$(<{DEVICE}/ports/1/{name})"')


def lid(node):
    return int(port_file(node, "lid"), 16)


def wait_for_port(node, state):
    node.run(f"lab_wait lab_holds {DEVICE}/ports/1/state '*: {state}'")


def wait_for_ping(node, host):
    node.run(f"lab_wait busybox ping -c 1 -W 1 {host}")


def log_since_load(node):
    """The kernel's messages since the driver was last loaded, without their times."""
    log = (node.directory / "kernel.log").read_text() + node.output("busybox dmesg")
    log = re.sub(r"^\[[ \d.]+\] ", "", log, flags=re.MULTILINE)
    return log[log.rindex(BANNER):]


def interrupts(node):
    """For each handler of the driver, by name: its IRQ and how often that has fired."""
    handlers = {}
    for line in node.output("grep ib_mthca /proc/interrupts").splitlines():
        irq, counts = re.match(r"\s*(\d+):((?:\s+\d+\b)+)", line).groups()
        for name in re.findall(r"ib_mthca[^,\s]*", line):
            handlers[name] = int(irq), sum(map(int, counts.split()))
    return handlers


@contextmanager
def counting(node, card=0):
    """Yield a dictionary that, after the block, holds how much the model's counters grew."""
    before, grown = node.counts(card=card), {}
    yield grown
    grown.update({name: count - before.get(name, 0)
                  for name, count in node.counts(card=card).items()})


@contextmanager
def watching_events(node, *, until):
    """Yield a list that, after the block, names port 1's events up to the first `until`."""
    events = []
    watcher = node.start("ibv_asyncwatch -d $(lab_device) >/tmp/events")
    node.run("lab_wait grep -qs 'async event FD' /tmp/events")
    yield events
    shown = node.output(f"lab_wait grep -q IBV_EVENT_{until} /tmp/events; "
                        "cat /tmp/events; rm /tmp/events")
    watcher.stop()
    events += re.findall(r"IBV_EVENT_(\w+) \(\d+\), port 1", shown)


def smp_set(node, route, request, *, check=True, m_key=0):
    """Act as the subnet manager. Route 0 is the node's own port, and 0,1 its neighbour's."""
    node.build("tests/system/programs/smp-set")
    return node.run(f"M_KEY={m_key} smp-set $(lab_device) 1 {route} {request}", check=check)


def sweep_now(manager):
    """OpenSM rereads its files too. Without a switch to warn it, it would sweep every 10 s."""
    manager.run("kill -HUP $(</run/lab/opensm0.pid)")


@contextmanager
def marked_tasks_get_no_memory(cluster):
    def configure(probability, filtered, spared):
        cluster.run(f"""cd /sys/kernel/debug
            echo 0 >fail_page_alloc/min-order
            for allocator in failslab fail_page_alloc; do
                echo 0 >$allocator/probability
                echo {filtered} >$allocator/task-filter
                echo {spared} >$allocator/ignore-gfp-wait
                echo 0 >$allocator/verbose
                echo -1 >$allocator/times
                echo {probability} >$allocator/probability
            done""")

    configure(100, filtered="Y", spared="N")
    yield
    configure(0, filtered="N", spared="Y")
