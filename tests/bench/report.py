# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Print and save the results: all as tables, and some as the data of chart.gp."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import astuple, replace
from typing import NamedTuple

from lab.common import say

from .bench import RESULTS
from .row import FAMILIES, Row

# The chart's label for a group's row
CHARTED = {
    ("data", "post_send, 1"): "Post a send",
    ("data", "post_recv, 1"): "Post a receive",
    ("data", "poll_cq, 1"): "Poll a completion",
    ("data", "A consumer's cycle"): "A consumer's cycle",
    ("share", "IPoIB ping answered, the driver's share"): "IPoIB packet, in the driver",
    ("share", "IPoIB ping answered, all"): "IPoIB packet, in all",
    ("paced", "IPoIB packet, instructions"): "IPoIB packet, in all, moderated",
    ("share", "SRP 4 KiB read, the driver's share"): "SRP read, in the driver",
    ("share", "SRP 4 KiB read, all"): "SRP read, in all",
    ("paced", "SRP read, instructions"): "SRP read, in all, moderated",
    ("regions", "hugetlb pages, instructions"): "Register huge pages",
    ("load", "1 CPU, commands"): "Load (firmware commands)",
    ("load", "1 CPU, KiB"): "Load (memory)",
}

# The manual has the charted rows and these.
IN_MANUAL = {
    *CHARTED,
    ("data", "arm, reporting missed events"),
    ("data", "Bus writes per message, with an arm and an interrupt"),
    *(("provider", f"{verb}, {how}") for verb in ("post_send", "poll_cq")
      for how in ("1", "16", "extended, 1")),
    *(("provider", name) for name in ("post_recv, 1", "post_recv, 16", "poll_cq, UD, 16")),
    ("paced", "IPoIB packet, interrupts"),
    ("paced", "SRP read, interrupts"),
    ("paced", "SRP read, longest wait in µs"),
    ("storage", "SRP at depth 1, instructions"),
    ("storage", "SRP at depth 32, instructions"),
    ("storage", "NVMe at depth 32, instructions"),
    ("recovery", "IPoIB and the MAD layer alone"),
    ("recovery", "With 2,000 open contexts"),
    ("recovery", "With 1,000 more kernel objects"),
    ("recovery", "With 10,000, if in proportion"),
    ("capacity", "Huge pages"),
}

# Rows that miss their target, or lie within their noise of it. Each has a ceiling, which is its
# worst ratio plus that noise. Any other miss, and any ratio above its ceiling, fails the benchmark.
KNOWN_MISSES = {
    ("data", "post_send, 4 entries, 1"): 0.87,
    ("data", "post_send, 4 entries, 16"): 0.89,
    ("provider", "poll_cq, UD, 16"): 0.73,
    **{("objects", f"{kind}, instructions"): 1.04 for kind in ("QP", "CQ", "Kernel CQ")},
    **{("objects", f"Kernel {kind}, instructions"): 1.07 for kind in ("QP", "MR")},
    **{("objects", f"{kind}, bytes"): 1.06 for kind in ("QP", "MR", "Kernel QP")},
    ("objects", "Kernel MR, bytes"): 1.8,
    ("ports", "LID change"): 0.5,
    ("ports", "Port active"): 1,
    ("regions", "hugetlb pages, instructions"): 0.6,
    ("regions", "Transparent huge pages, instructions"): 0.6,
    ("load", "1 CPU, commands"): 0.58,
    ("load", "4 CPUs, commands"): 0.75,
    ("load", "1 CPU, KiB"): 1.45,
    ("load", "4 CPUs, KiB"): 1.55,
    ("contexts", "Unbind, microseconds each"): 2,
}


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


def regressions(group: str, table: Table) -> list[str]:
    return [f"{group}, {row.family}: '{row.name}' misses its target of {_target(row)}, "
            f"with {row.ours} against {row.stock}"
            for row in table.rows
            if row.missed and replace(row, target=KNOWN_MISSES.get((group, row.name), 0)).missed]


def _ratio(value: float) -> str:
    return f"{value:.1g}" if 0 < value < 0.01 else f"{value:.2f}"


def _target(row: Row) -> str:
    if row.margin:
        return f"+{row.margin}"
    return "none" if row.target is None else _ratio(row.target)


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
    for name, target in {row.name: _target(row) for row in table.rows}.items():
        cells = [cell for family in FAMILIES
                 for cell in _cells(found.get((name, family)), targets)]
        lines.append([name, *cells, target])
    return "".join(f"| {' | '.join(cells if targets else cells[:-1])} |\n" for cells in lines)


def for_manual(tables: Mapping[str, Table]) -> str:
    chosen = [table._replace(rows=[row for row in table.rows if (group, row.name) in IN_MANUAL])
              for group, table in tables.items()]
    return "\n".join(markdown(table, targets=False) for table in chosen if table.rows)


def chart_data(tables: Mapping[str, Table]) -> str:
    lines = [["Row", *FAMILIES]]
    for (group, name), label in CHARTED.items():
        if group in tables:
            found = {row.family: row for row in tables[group].rows if row.name == name}
            lines.append([label, *(str(found[family].ratio) for family in FAMILIES)])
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
