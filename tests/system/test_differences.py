# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""The differential test: what users see with the stock driver, and with ours."""

import re
from fnmatch import fnmatchcase

import pytest

from lab.common import CHECKOUT

from .admin import DEVICE, log_since_load
from .setups import NEW, OTHER_CARDS

LIST = CHECKOUT / "Documentation" / "user" / "differences.md"
SEED = 1
ROUNDS = 25

# Each prints "name: value" lines, or lines that are all name. Counters are left out.
SCRIPTS = {
    "verbs": f"verbs-survey $(lab_device) {SEED} {ROUNDS}",
    "devinfo": "ibv_devinfo -v",
    "ibstat": "ibstat; ibstatus",
    "rdma": "rdma -d dev | sed 's/^[0-9]*: //'; rdma -d link; rdma resource show qp "
            r"| sed -E 's/ (pdn|sq-psn|rq-psn) [0-9]+//g; s/lqpn [0-9]{2,}//'",
    "smp": "for what in nodeinfo nodedesc portinfo; do smpquery -P 1 -D $what 0; done",
    "sysfs": f"cd {DEVICE}; grep -rs '' --exclude-dir={{power,*counters,gid_attrs}} || :",
    "files": f"cd {DEVICE}; find . -printf '%P: %M\\n'",
    "pci": "cd $(lab_pci); ls; grep -H '' *dma_mask_bits enable; "
           "setpci -s ${PWD##*/} COMMAND LATENCY_TIMER CACHE_LINE_SIZE; "
           "grep -H '' infiniband_verbs/*/abi_version; ls driver",
    "irq": "grep -o 'ib_mthca[^,]*' /proc/interrupts",
    "ipoib": "ethtool -k $(lab_netdev); ethtool -i $(lab_netdev); ethtool $(lab_netdev)",
    "parameter": "cd /sys/module/ib_mthca/parameters; "
                 "for name in *; do echo $name: $(<$name); done; stat -c '%n: %a' *",
    "module": "read -r idle </sys/module/ib_mthca/refcnt; ibv_asyncwatch >/tmp/opened & "
              "lab_wait test -s /tmp/opened; read -r busy </sys/module/ib_mthca/refcnt; "
              "kill $!; wait; rm /tmp/opened; echo references-per-context: $((busy - idle))",
}


def add_lines(seen, group, text):
    for line in filter(str.strip, text.splitlines()):
        name, _, value = " ".join(line.split()).partition(":")
        seen.setdefault(f"{group}.{name}", []).append(value.strip())


def observe(cluster):
    """For each guest, the values that each name had under a freshly loaded driver."""
    views = [{} for _ in cluster.nodes]
    for node, seen in zip(cluster.nodes, views):
        lines = re.findall(r"^ib_mthca(?: \S+)?: (.*)", log_since_load(node), re.MULTILINE)
        add_lines(seen, "log", "\n".join(lines))
    for group, script in SCRIPTS.items():
        for job, seen in zip(cluster.run(script), views):
            add_lines(seen, group, job.stdout)
    return views


def listed():
    """The patterns in the comments of the manual's tables."""
    comments = re.findall("<!--(.*)-->", LIST.read_text())
    return re.findall("`([^`]+)`", " ".join(comments))


def assert_intended_values(stock, ours, cpus):
    def number(view, name):
        return int(view[f"devinfo.{name}"][0])

    # The kernel's reserve, the special QPs, and the PD of the kernel's CQs
    for name, kept in {"max_qp": 1024 + 4, "max_cq": 1024, "max_srq": 32, "max_mr": 4096,
                       "max_pd": 256 + 1, "max_mcast_grp": 128}.items():
        assert number(ours, name) == number(stock, name) - kept, name
    assert number(ours, "max_res_rd_atom") == 4 * number(ours, "max_qp")
    assert number(ours, "max_srq_wr") == (number(stock, "max_srq_wr") - 1) | 1
    assert number(ours, "num_comp_vectors") == cpus
    assert ours["module.references-per-context"] == ["0"]
    verbs = {name: ours[name] for name in ours
             if name.startswith("verbs.") and ours[name] != stock.get(name)}
    assert verbs == {"verbs.cq.shrink-below-content": ["EINVAL"], "verbs.mr.zero-based": ["EINVAL"]}


@pytest.mark.lab(full=[NEW, OTHER_CARDS])
def test_only_the_listed_differences_show(cluster, node0):
    node0.build("tests/system/programs/verbs-survey")
    config, patterns = cluster.config, listed()

    cluster.prepare(config.but(driver="stock"))
    with_stock = observe(cluster)
    # Stock hands some of the bad requests to the chip.
    cluster.check(allow_rules=node0.model("rules"))
    cluster.prepare(config)
    with_ours = observe(cluster)

    differences = [(name, f"{node.cards[0].type}: {name}: {stock.get(name)} -> {ours.get(name)}")
                   for node, stock, ours in zip(cluster.nodes, with_stock, with_ours)
                   for name in sorted(stock | ours) if stock.get(name) != ours.get(name)]
    (cluster.logs / "differences").write_text("".join(f"{text}\n" for _, text in differences))
    unlisted = [text for name, text in differences
                if not any(fnmatchcase(name, pattern) for pattern in patterns)]
    assert not unlisted, "\n".join([f"not in {LIST.name}:", *unlisted])
    for stock, ours in zip(with_stock, with_ours):
        assert_intended_values(stock, ours, config.cpus)

    # One CPU gets no further vector, so only the larger guests show every difference.
    if config.cpus > 1:
        assert not [pattern for pattern in patterns
                    if not any(fnmatchcase(name, pattern) for name, _ in differences)]
