# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""The package and the make targets, as far as they can be judged without installing."""

import json
import re
import shutil
import subprocess

import pytest

from lab.build import driver_sources
from lab.common import CHECKOUT
from lab.kernel import find_kernel
from lab.tree import find_tree


def run(*command, **options):
    return subprocess.run(command, text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
                          **options)


@pytest.fixture
def unpacked(deb, tmp_path):
    run("dpkg-deb", "--raw-extract", deb, tmp_path / "root", check=True)
    return tmp_path / "root"


@pytest.fixture
def source(unpacked):
    """What DKMS would build, with the means to do so by hand."""
    (directory,) = unpacked.glob("usr/src/*")
    shutil.copy(CHECKOUT / "Makefile", directory)
    shutil.copytree(CHECKOUT / "tools", directory / "tools")
    return directory


def test_package_and_driver_have_one_version(deb, source):
    (version,) = re.findall(r'#define MTHCA_VERSION\s+"(.*)"',
                            "".join(path.read_text() for path in source.glob("include/*.h")))
    assert deb.name == f"mthca-dkms_{version}_all.deb"
    assert source.name == f"mthca-{version}"


@pytest.mark.parametrize("script", ["postinst", "prerm"])
def test_the_packages_scripts_give_dkms_its_version(unpacked, source, script):
    text = (unpacked / "DEBIAN" / script).read_text()
    versions = re.findall(r"mthca (?:-v )?([@\d][\w.@]*)", text)
    assert {f"mthca-{version}" for version in versions} == {source.name}


def test_package_holds_all_of_the_drivers_sources(source):
    packaged = {path.relative_to(source) for path in source.rglob("*.[ch]")}
    assert packaged == set(driver_sources())


def test_the_packaged_selftest_starts(unpacked):
    assert "--reset" in run(unpacked / "usr/sbin/mthca-selftest", "--help", check=True).stdout


@pytest.mark.parametrize("target", ["all", "install", "uninstall"])
def test_missing_headers_are_named(tmp_path, target):
    result = run("make", "-C", CHECKOUT, target, f"KDIR={tmp_path}", f"DESTDIR={tmp_path}")
    assert result.returncode and "the package linux-headers-" in result.stdout


def test_too_old_a_kernel_is_named(tmp_path):
    result = run("make", "-f", CHECKOUT / "Kbuild", f"src={CHECKOUT}", f"srctree={tmp_path}")
    assert result.returncode and "This kernel is too old" in result.stdout


@pytest.mark.full
def test_lintian_has_nothing_to_say(deb):
    command = ["lintian", "--allow-root", "--display-info", "--fail-on=error,warning,info", deb]
    result = run(*find_tree("lintian").command(command))
    assert result.returncode == 0, result.stdout


@pytest.mark.full
def test_compile_commands_describe_the_usual_build_of_the_packaged_sources(source):
    run("make", "-j2", "compile_commands.json", f"KDIR={find_kernel('debian').kdir}", cwd=source,
        check=True)
    entries = json.loads((source / "compile_commands.json").read_text())
    assert {entry["file"] for entry in entries} == {str(source / path) for path in driver_sources()
                                                    if path.suffix == ".c"}
    run(entries[0]["command"] + " -fsyntax-only", shell=True, cwd=entries[0]["directory"],
        check=True)
