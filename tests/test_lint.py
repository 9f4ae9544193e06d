# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
import pytest

from lab.lint import LINTERS


@pytest.mark.parametrize("linter", LINTERS)
def test_no_findings(linter):
    if findings := LINTERS[linter]():
        pytest.fail(findings, pytrace=False)
