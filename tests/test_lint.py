# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
import pytest

from lab.lint import LINTERS, undocumented, upward_calls


@pytest.mark.parametrize("linter", LINTERS)
def test_no_findings(linter):
    if findings := LINTERS[linter]():
        pytest.fail(findings, pytrace=False)


def test_a_call_to_an_earlier_file_is_found():
    findings = upward_calls(["high", "low"], {"high": ["start"], "low": ["step"]},
                            {"high": ["step"], "low": ["start", "memset"]})
    assert findings == "low.c uses start of high.c, which is above it in Kbuild.files\n"


def test_a_function_without_kernel_doc_is_found():
    assert undocumented("static int mthca_hidden(void)\n{\n}\n"
                        "/**\n * mthca_taught() - do it\n */\nint mthca_taught(void)\n{\n}\n"
                        "struct qp *mthca_bare(int one,\n\t\tint two)\n{\n}\n") == ["mthca_bare"]
