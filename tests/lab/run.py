# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Boot guests with modelled cards, bring up a subnet, and run a script on each.

Fails if the script fails, a kernel warns, the wrong driver is loaded, or the model sees a rule
of the hardware broken. Documentation/testing/lab.md has the details.
"""

import argparse
import math
import os
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NoReturn

from .agent import TIMEOUT, JobFailed, wait_all
from .build import source_directory
from .cluster import Cluster
from .common import LabError, run_main, say
from .config import Config
from .kernel import find_kernel
from .process import Follower
from .tree import find_tree

MAX_SCRIPT_BYTES = 1 << 20


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="tests/lab/run", description=__doc__)
    add = parser.add_mutually_exclusive_group(required=True).add_argument
    add("script", nargs="?", type=Path, metavar="SCRIPT",
        help="runs on each guest; under 'bash -e -o pipefail' unless it starts with #!")
    add("-c", dest="command", metavar="TEXT", help="the script itself")
    add("--shell", action="store_true", help="give a prompt on node0 instead")

    add = parser.add_argument
    add("--cards", default=Config.cards, metavar="CARD[,CARD]",
        help="one entry for each guest: tavor, arbel-compat, arbel, sinai or none; A+B gives a "
        "guest two cards, and CARD:KEY=VALUE sets a key of the model (default: %(default)s)")
    add("--driver", default=Config.driver, metavar="NAME[,NAME]",
        help="new, stock or none, for all guests or for each (default: %(default)s)")
    add("--provider", default=Config.provider, metavar="NAME[,NAME]",
        help="of libibverbs: new, or stock for libmthca; for all guests or for each "
        "(default: %(default)s)")
    add("--kernel", default=Config.kernel, metavar="NAME[,NAME]",
        help="from tests/lab/kernels.toml, for all guests or for each (default: %(default)s)")
    add("--timeout", type=float, default=TIMEOUT, metavar="S",
        help="seconds that the script may take (default: %(default)g)")
    add("--cpus", type=int, default=Config.cpus, metavar="N", help="CPUs in each guest")
    add("--memory", type=int, metavar="MIB", help="memory in each guest")
    for option, value, meaning in (
            ("--param", "NAME=VALUE", "a parameter of the driver"),
            ("--share", "DIR", "a directory that guests can write, at its own path"),
            ("--build", "DIR", "a test program or module of the checkout to build first"),
            ("--cable", "A:PORT-B:PORT", "a cable, in place of the usual ones"),
            ("--kernel-arg", "ARG", "an argument for the kernels"),
            ("--qemu-arg", "ARG", "an argument for QEMU, as in --qemu-arg=-s")):
        add(option, action="append", default=[], metavar=value, help=f"{meaning}; repeatable")
    for option, meaning in (
            ("--port2", "cable port 2 as well"),
            ("--switch", "cable each guest's first card to a switch"),
            ("--no-subnet", "start neither OpenSM nor IPoIB"),
            ("--iommu", "put the cards behind a strict IOMMU"),
            ("--no-root-ports", "put the cards on the root bus"),
            ("--icount", "make the last guest's clock count instructions"),
            ("--sanitize", "run the model under ASan and UBSan")):
        add(option, action="store_true", help=meaning)
    return parser


def make_config(options: argparse.Namespace) -> Config:
    if not 0 < options.timeout < math.inf:
        raise LabError(f"the time-out must be a positive number, not {options.timeout:g}")
    if options.shell and not sys.stdin.isatty():
        raise LabError("--shell needs a terminal; give commands as SCRIPT or with -c")
    return Config(
        cards=options.cards, driver=options.driver, params=" ".join(options.param),
        provider=options.provider, subnet=not options.no_subnet, kernel=options.kernel,
        kernel_args=" ".join(options.kernel_arg), cpus=options.cpus, memory=options.memory,
        iommu=options.iommu, icount=options.icount, port2=options.port2,
        root_ports=not options.no_root_ports, switch=options.switch,
        cables=" ".join(options.cable), qemu_args=tuple(options.qemu_arg),
        shares=tuple(Path(share).resolve() for share in options.share), sanitize=options.sanitize)


def read_script(path: Path) -> str:
    """Read a script as an editor of any system may have saved it."""
    try:
        with path.open(encoding="utf-8-sig", errors="surrogateescape") as file:
            script = file.read(MAX_SCRIPT_BYTES + 1)
    except OSError as error:
        raise LabError(f"cannot read {path}: {error.strerror}") from None
    if "\0" in script or len(script) > MAX_SCRIPT_BYTES:
        raise LabError(f"{path} is not a script: it is binary, or longer than 1 MiB")
    return script


def run_script(cluster: Cluster, script: str, timeout: float) -> None:
    """Run the script on all guests, showing their output as it comes."""
    if script.startswith("#!"):
        program = cluster.logs / "script"
        program.write_text(script, errors="surrogateescape")
        program.chmod(0o755)
        script = "/lab/script"
    jobs = [node.start(script) for node in cluster.nodes]
    outputs = [(job, Follower(job.file(suffix)), stream) for job in jobs
               for suffix, stream in (("out", sys.stdout), ("err", sys.stderr))]

    def show_output() -> None:
        for job, output, stream in outputs:
            for line in output.new_lines(unfinished=job.status is not None):
                print(f"{job.agent.name}: {line}", file=stream, flush=True)

    try:
        wait_all(jobs, timeout=timeout, meanwhile=show_output)
    except JobFailed as failure:
        raise LabError(failure.summary) from None


def run_shell(cluster: Cluster) -> None:
    first, *others = cluster.nodes
    columns, rows = shutil.get_terminal_size()
    for node in others:
        node.start(f"while :; do lab_shell {rows} {columns}; done")
        say(f"for a prompt on {node.name}: tests/lab/enter socat -,rawer,escape=0x1d "
            f"UNIX:{node.terminal}  (Ctrl-] leaves it)")
    say(f"this is {first.name}; 'exit' ends the run")
    with subprocess.Popen(["socat", "-,rawer", f"UNIX:{first.terminal}"]) as relay:
        try:
            first.run(f"lab_shell {rows} {columns}", timeout=math.inf)
        finally:
            relay.terminate()


def continue_in_tree(config: Config, script: Path | None) -> NoReturn:
    if script:
        # The tree cannot see every file, so the script goes along as an open one.
        copy = os.memfd_create("script", flags=0)
        os.write(copy, read_script(script).encode(errors="surrogateescape"))
        os.environ["LAB_SCRIPT"] = f"/proc/self/fd/{copy}"
    for name in config.kernels:
        find_kernel(name).prepare()
    find_tree().enter(["python3", "-P", "-m", "lab.run", *sys.argv[1:]], config.shares)


def main() -> int:
    options = make_parser().parse_args()
    config = make_config(options)
    sources = [source_directory(Path(directory).resolve()) for directory in options.build]
    if not find_tree().entered:
        continue_in_tree(config, options.script)
    script = options.command
    if options.script:
        script = read_script(Path(os.environ.get("LAB_SCRIPT", options.script)))

    cluster = Cluster(config)
    say(f"booting {config.cards} with driver {config.driver}; logs are in {cluster.logs}")
    with cluster:
        for node in cluster.nodes:
            for source in sources:
                node.build(source)
        with cluster.explaining():
            if options.shell:
                run_shell(cluster)
            else:
                run_script(cluster, script, options.timeout)
        cluster.check()
        cluster.check_leaks()
    say("passed")
    return 0


if __name__ == "__main__":
    run_main(main)
