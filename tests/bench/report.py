# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Print and save the results."""

from collections.abc import Mapping, Sequence

from lab.common import say

from .bench import RESULTS
from .row import FAMILIES, Row


def _cells(row: Row | None) -> list[str]:
    if not row:
        return ["", "", ""]
    ratio = "" if row.ratio is None else f"{row.ratio:.2f}"
    return ["" if row.stock is None else f"{row.stock:.10g}", f"{row.ours:.10g}",
            ratio + " (miss)" * row.missed]


def table(title: str, rows: Sequence[Row]) -> str:
    found = {(row.name, row.family): row for row in rows}
    lines = [[title, *(cell for family in FAMILIES
                       for cell in (f"{family}: stock", "ours", "ratio")), "Target"]]
    lines.append(["---"] + ["--:"] * (len(lines[0]) - 1))
    for name, target in {row.name: row.target for row in rows}.items():
        cells = [cell for family in FAMILIES for cell in _cells(found.get((name, family)))]
        lines.append([name, *cells, "none" if target is None else f"{target:.2f}"])
    return "".join(f"| {' | '.join(cells)} |\n" for cells in lines)


def report(results: Mapping[str, Sequence[Row]]) -> None:
    text = "\n".join(table(title, rows) for title, rows in results.items())
    print(text, end="")
    saved = RESULTS / "results.md"
    saved.write_text(text)
    say(f"saved as {saved}")
