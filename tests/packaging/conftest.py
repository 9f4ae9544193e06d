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
