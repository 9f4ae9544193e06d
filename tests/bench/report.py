# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Print and save the results: all as tables, and some as the data of chart.gp."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import astuple
from typing import NamedTuple

from lab.common import say

from .bench import RESULTS
from .row import FAMILIES, Row

# The chart's label for a group's row
CHARTED = {
    ("data", "post_send, 1"): "Post a send",
    ("data", "post_send, 16"): "Post 16 sends",
    ("data", "post_recv, 1"): "Post a receive",
    ("data", "post_recv, 16"): "Post 16 receives",
    ("data", "poll_cq, 1"): "Poll a completion",
    ("data", "poll_cq, 16"): "Poll 16 completions",
    ("data", "arm"): "Arm a CQ",
    ("objects", "QP, instructions"): "Create and destroy a QP",
    ("regions", "hugetlb pages, instructions"): "Register huge pages",
    ("regions", "Scattered 4 KiB pages, instructions"): "Register 4 KiB pages",
    ("traffic", "IPoIB TCP, instructions per KiB"): "TCP over IPoIB",
    ("traffic", "SRP 4 KiB read, instructions"): "SRP read",
    ("load", "1 CPU, commands"): "Load (firmware commands)",
    ("load", "1 CPU, KiB"): "Load (memory)",
}


# The manual has the charted rows and these.
IN_MANUAL = {
    *CHARTED,
    ("data", "arm, reporting missed events"),
    ("data", "Interrupt, whole"),
    ("objects", "CQ, bytes"),
    ("ports", "P_Key change"),
    ("capacity", "4 KiB pages"),
    ("capacity", "Huge pages"),
}
WHOLE_IN_MANUAL = {"contexts", "recovery", "storage"}


class Table(NamedTuple):
    title: str
    columns: Sequence[str]  # what a row's `stock` and `ours` stand for
    rows: Sequence[Row]


def save(group: str, table: Table) -> None:
    content = [table.title, table.columns, [astuple(row) for row in table.rows]]
    (RESULTS / f"{group}.table").write_text(json.dumps(content))


def _load(group: str) -> Table:
    title, columns, rows = json.loads((RESULTS / f"{group}.table").read_text())
    return Table(title, columns, [Row(*row) for row in rows])


def _ratio(value: float) -> str:
    return f"{value:.1g}" if 0 < value < 0.01 else f"{value:.2f}"


def _cells(row: Row | None, targets: bool) -> list[str]:
    if not row:
        return ["", "", ""]
    remarks = ", ".join(filter(None, [row.note, "miss" * (targets and row.missed)]))
    ratio = "" if row.ratio is None else _ratio(row.ratio)
    return ["" if row.stock is None else f"{row.stock:,.10g}", f"{row.ours:,.10g}",
            f"{ratio} ({remarks})" if remarks else ratio]


def markdown(table: Table, targets: bool = True) -> str:
    found = {(row.name, row.family): row for row in table.rows}
    before, after = table.columns
    lines = [[table.title, *(cell for family in FAMILIES
                             for cell in (f"{family}: {before}", after, "ratio")), "Target"]]
    lines.append(["---"] + ["--:"] * (len(lines[0]) - 1))
    for name, target in {row.name: row.target for row in table.rows}.items():
        cells = [cell for family in FAMILIES
                 for cell in _cells(found.get((name, family)), targets)]
        lines.append([name, *cells, "none" if target is None else _ratio(target)])
    return "".join(f"| {' | '.join(cells if targets else cells[:-1])} |\n" for cells in lines)


def for_manual(tables: Mapping[str, Table]) -> str:
    chosen = [table._replace(rows=[row for row in table.rows
                                   if group in WHOLE_IN_MANUAL or (group, row.name) in IN_MANUAL])
              for group, table in tables.items()]
    return "\n".join(markdown(table, targets=False) for table in chosen if table.rows)


def chart_data(tables: Mapping[str, Table]) -> str:
    lines = [["Row", *FAMILIES, "Target"]]
    for (group, name), label in CHARTED.items():
        if group in tables:
            found = {row.family: row for row in tables[group].rows if row.name == name}
            rows = [found[family] for family in FAMILIES]
            lines.append([label, *(str(row.ratio) for row in rows), str(rows[0].target)])
    return "".join("\t".join(cells) + "\n" for cells in lines)


def report(groups: Sequence[str]) -> None:
    """Gather the latest table of each group that has ever run."""
    tables = {group: _load(group) for group in groups if (RESULTS / f"{group}.table").exists()}
    text = "\n".join(map(markdown, tables.values()))
    (RESULTS / "results.md").write_text(text)
    (RESULTS / "manual.md").write_text(for_manual(tables))
    (RESULTS / "chart.tsv").write_text(chart_data(tables))
    judged = [row for table in tables.values() for row in table.rows if row.target is not None]
    say(f"{sum(row.missed for row in judged)} of {len(judged)} figures miss their target; "
        f"saved as {RESULTS}/results.md")
