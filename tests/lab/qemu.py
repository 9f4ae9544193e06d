# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""QEMU's command line for one guest, and its monitor."""

import json
import os
import re
import socket
import subprocess
import tomllib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from . import cache
from .common import LAB, LabError, say
from .config import Card, Config
from .initramfs import initramfs
from .kernel import Kernel, find_kernel

# Emulation boots the kernel in about five seconds; a KVM that takes twice that is no use.
KVM_PROBE_SECONDS = 10
MONITOR_SECONDS = 120
FUNCTIONS = 8  # of a PCI device

# Level 5 lets warnings through to the console, where the lab looks for them.
KERNEL_ARGUMENTS = ["loglevel=5", "panic=-1", "mitigations=off", "nokaslr", "audit=0",
                    "cryptomgr.notests", "printk.devkmsg=on"]
BARE = ["-nodefaults", "-no-user-config", "-display", "none", "-no-reboot"]


@dataclass(frozen=True)
class Machine:
    qemu: str
    type: str
    cpu: str
    arguments: list[str]
    host: str = ""
    root_ports: bool = False
    has_tsc: bool = False
    options: list[str] = field(default_factory=list)
    iommu_options: list[str] = field(default_factory=list)
    iommu_arguments: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Export:
    """A directory of the host that a guest mounts by its tag."""

    tag: str
    path: Path
    writable: bool = False


def find_machine(name: str) -> Machine:
    return Machine(**tomllib.loads((LAB / "machines.toml").read_text())[name])


def kvm_works(machine: Machine) -> bool:
    """Whether KVM takes a kernel through its boot: under some hypervisors it only opens."""
    if machine.host != os.uname().machine or not os.access("/dev/kvm", os.R_OK | os.W_OK):
        return False

    def probe(directory: Path, log: Path) -> None:
        say("trying KVM")
        with log.open("w") as output:
            subprocess.run(["timeout", "--foreground", str(KVM_PROBE_SECONDS), machine.qemu, *BARE,
                            "-machine", machine.type, "-accel", "kvm", "-cpu", "host", "-m", "512",
                            "-serial", "stdio", "-kernel", find_kernel("debian").boot_image,
                            "-append", " ".join(KERNEL_ARGUMENTS + machine.arguments)],
                           stdin=subprocess.DEVNULL, stdout=output, stderr=output)
        if "Unable to mount root" in log.read_text(errors="replace"):
            (directory / "works").touch()
        else:
            say(f"KVM does not boot a guest here (see {log}), so guests are emulated")

    this_boot = Path("/proc/sys/kernel/random/boot_id").read_text()
    return (cache.cached("kvm", (machine.qemu, this_boot), probe) / "works").exists()


def host_tsc_khz() -> int:
    """Linux on x86 reports twice the TSC's MHz as BogoMIPS, whatever the cores' speed."""
    bogomips = re.findall(r"bogomips\s*: (.*)", Path("/proc/cpuinfo").read_text())[0]
    return round(float(bogomips) * 500)


def _escape(path: Path) -> str:
    return str(path).replace(",", ",,")


class CommandLine:
    def __init__(self, config: Config, kernel: Kernel, name: str) -> None:
        machine = find_machine(kernel.machine)
        if config.iommu and not machine.iommu_options:
            raise LabError(f"the machine '{kernel.machine}' has no IOMMU")
        use_kvm = not config.icount and kvm_works(machine)
        memory = f"{config.memory or kernel.memory}M"
        arguments = [f"lab_node={name}", *KERNEL_ARGUMENTS, *machine.arguments, *kernel.arguments,
                     *(machine.iommu_arguments if config.iommu else []), config.kernel_args]
        if machine.has_tsc and not use_kvm and not config.icount:
            # An emulated guest reads the host's TSC. Left to measure it on a busy host, it can
            # get a clock that runs several times too fast, and cut the chip's waits short.
            arguments.insert(0, f"tsc_early_khz={host_tsc_khz()}")
        self.words: list[str | Path] = [
            machine.qemu, *BARE, "-machine", f"{machine.type},memory-backend=ram",
            "-accel", "kvm,kernel-irqchip=split" if use_kvm else "tcg",
            "-cpu", "host" if use_kvm else machine.cpu, "-smp", str(config.cpus),
            "-m", memory, "-object", f"memory-backend-memfd,id=ram,size={memory},share=on",
            "-kernel", kernel.boot_image, "-initrd", initramfs(kernel),
            "-append", " ".join(arguments), *machine.options,
            *(machine.iommu_options if config.iommu else []),
            *(["-icount", "shift=0"] if config.icount else [])]
        self._root_ports = machine.root_ports and config.root_ports
        self._virtio_count = 0
        self._add_virtio("virtio-serial-pci,max_ports=4")

    def _add_virtio(self, device: str) -> None:
        """Only as PCI Express endpoints do these keep their state, and the root, in a suspend."""
        port, function = divmod(self._virtio_count, FUNCTIONS)
        self._virtio_count += 1
        if self._root_ports:
            if not function:
                self.words += ["-device", f"pcie-root-port,id=virtio{port},chassis={16 + port},"
                               f"addr=11.{port},multifunction=on,hotplug=off"]
            device += (f",bus=virtio{port},addr=0.{function},multifunction=on,"
                       "x-pcie-pm-no-soft-reset=on")
        self.words += ["-device", device]

    def add_console(self, log: Path) -> None:
        self.words += ["-chardev", f"file,id=console,path={_escape(log)},append=on",
                       "-serial", "chardev:console"]

    def add_monitor(self, path: Path) -> None:
        self.words += ["-qmp", f"unix:{path},server=on,wait=off"]

    def add_terminal(self, path: Path) -> None:
        self.words += ["-chardev", f"socket,id=terminal,path={path},server=on,wait=off",
                       "-device", "virtconsole,chardev=terminal"]

    def add_channel(self, name: str, listener: Path) -> None:
        """Connect the guest's /dev/lab/NAME to a socket."""
        self.words += ["-chardev", f"socket,id={name},path={listener}",
                       "-device", f"virtserialport,chardev={name},name={name}"]

    def add_export(self, export: Export) -> None:
        self.words += ["-fsdev", f"local,path={_escape(export.path)},id={export.tag},"
                       "security_model=none,multidevs=remap"
                       + ("" if export.writable else ",readonly=on")]
        self._add_virtio(f"virtio-9p-pci,fsdev={export.tag},mount_tag={export.tag}")

    def add_card(self, card: Card, path: Path) -> dict[str, Any]:
        """Return the device's properties, with which the monitor can plug it in again."""
        device: dict[str, Any] = {"driver": "vfio-user-pci", "id": f"card{card.slot}",
                                  "socket": {"type": "unix", "path": str(path)}}
        if self._root_ports:
            device["bus"] = f"port{card.slot}"
            # As functions of one device, the ports route all cards to the same INTx line.
            self.words += ["-device", f"pcie-root-port,id=port{card.slot},chassis={card.slot + 1},"
                           f"addr=10.{card.slot},multifunction=on"]
        self.words += ["-device", json.dumps(device)]
        return device


def monitor_command(path: Path, command: str, arguments: dict[str, Any]) -> Any:
    with socket.socket(socket.AF_UNIX) as connection:
        connection.settimeout(MONITOR_SECONDS)
        connection.connect(str(path))
        for request in ({"execute": "qmp_capabilities"},
                        {"execute": command, "arguments": arguments, "id": "ours"}):
            connection.sendall(json.dumps(request).encode())
        with connection.makefile() as replies:
            for reply in map(json.loads, replies):
                if "error" in reply:
                    raise LabError(f"QEMU refused {command}: {reply['error']['desc']}")
                if reply.get("id") == "ours":
                    return reply["return"]
    raise LabError(f"QEMU ended during {command}")
