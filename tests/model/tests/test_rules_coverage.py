# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""The reference, the model, its manual and these tests agree on the rules."""

import importlib
import pathlib
import re

import pytest

from rig.host import MEM_FREE, TAVOR_MODE
from rig.rules import BROKEN_ON, on

HERE = pathlib.Path(__file__).resolve().parent
DOCUMENTATION = HERE.parents[2] / "Documentation"

ONLY_TAVOR_MODE = {"CMD-14", "EQ-11", "CQ-9", "MR-13", "WQE-6", "WQE-7", "SRQ-8", "SRQ-11", "AV-2"}
ONLY_MEM_FREE = {"CMD-12", "INIT-2", "INIT-5", "INIT-6", "INIT-7", "INIT-8", "INIT-13", "CQ-6",
                 "CQ-7", "CQ-8", "MR-3", "MR-6", "QP-6", "WQE-8", "WQE-9", "WQE-10", "WQE-12"}

pytestmark = on("sinai")


@pytest.fixture
def checked(model):
    return set(model.ask("0 rules"))


def table_rows(heading):
    """The cells of the manual's table whose header starts as given."""
    table = (DOCUMENTATION / "testing" / "model.md").read_text().split(heading)[1].split("\n\n")[0]
    return [[cell.strip() for cell in row.split("|")[1:-1]] for row in table.splitlines()[2:]]


def expand(text, family=None):
    """The ids in a list such as "CQ-11, ABI-1 to ABI-15", or "1 to 3, 5" of a given family."""
    return {f"{named or family}-{number}"
            for named, first, last in re.findall(r"(?:([A-Z]+)-)?(\d+)(?: to \D*(\d+))?", text)
            for number in range(int(first), int(last or first) + 1)}


def test_every_rule_of_the_reference_is_checked_or_explained(checked):
    reference = {rule for page in (DOCUMENTATION / "hardware").glob("*.md")
                 for rule in re.findall(r"^\d+\. \*\*([A-Z]+-\d+)\*\*", page.read_text(), re.M)}
    explained = {rule for rules, _ in table_rows("| Not checked |") for rule in expand(rules)}
    assert checked == reference - explained
    assert explained <= reference


def test_the_manual_lists_the_checked_rules(checked):
    assert checked == {rule for family, numbers in table_rows("| Family | Checked |")
                       for rule in expand(numbers, family)}


def test_every_checked_rule_is_broken_on_each_family_that_it_binds(checked):
    for module in HERE.glob("test_rules_*.py"):
        importlib.import_module(module.stem)
    for family, exempt in ((TAVOR_MODE, ONLY_MEM_FREE), (MEM_FREE, ONLY_TAVOR_MODE)):
        assert {rule for rule, cards in BROKEN_ON.items() if cards & set(family)} \
            == checked - exempt
