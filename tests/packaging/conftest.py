# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause

import subprocess

import pytest

from lab.common import CHECKOUT


@pytest.fixture(scope="session")
def deb(tmp_path_factory):
    directory = tmp_path_factory.mktemp("deb")
    subprocess.run([CHECKOUT / "packaging/make-deb", directory], check=True)
    (package,) = directory.iterdir()
    return package


@pytest.fixture(scope="session")
def origin(tmp_path_factory):
    """A repository of today's files, so that a clone also has what is not committed."""
    directory = tmp_path_factory.mktemp("origin")
    subprocess.run(["git", "init", "--quiet", "--bare", directory], check=True)
    git = ["git", f"--git-dir={directory}", f"--work-tree={CHECKOUT}",
           "-c", "user.name=lab", "-c", "user.email="]
    subprocess.run([*git, "add", "--all"], check=True, cwd=CHECKOUT)
    subprocess.run([*git, "commit", "--quiet", "--message=Snapshot"], check=True)
    return directory
