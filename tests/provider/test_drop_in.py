# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""provider/ in the place of a folder of rdma-core's own."""

import re
import shutil
import subprocess

import pytest

from lab.build import rdma_core_source
from lab.tree import find_tree

from .unit import PROVIDER


@pytest.mark.full
def test_rdma_core_builds_it_without_a_warning(tmp_path):
    source = shutil.copytree(rdma_core_source(), tmp_path / "rdma-core", symlinks=True)
    shutil.copytree(PROVIDER, source / "providers/infinihost")
    recipe = source / "CMakeLists.txt"
    recipe.write_text(re.sub(r"add_subdirectory\(providers/mlx4.*", "", recipe.read_text())
                      .replace("providers/mthca", "providers/infinihost"))

    for command in (["cmake", "-S", source, "-B", tmp_path, "-DNO_MAN_PAGES=1", "-DNO_PYVERBS=1",
                     "-DENABLE_WERROR=1"],
                    ["make", "-s", "-j2", "-C", tmp_path / "providers/infinihost"]):
        subprocess.run(find_tree("provider").command(command), check=True)

    assert list(tmp_path.glob("lib/libinfinihost-rdmav*.so"))
