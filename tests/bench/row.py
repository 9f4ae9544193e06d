# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""One line of the results."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

FAMILIES = {"Mem-free": "sinai", "Tavor mode": "arbel-compat"}

# What one driver costs, by family and then by the row's name
Figures = dict[str, dict[str, float]]


class Plus(NamedTuple):
    """A target of at most so much more than the stock driver's figure"""

    margin: float


# The highest ratio that meets it, a margin, or none
Target = float | Plus | None


@dataclass(frozen=True)
class Row:
    family: str
    name: str
    stock: float | None  # None where the stock driver cannot do it
    ours: float
    target: float | None  # the highest ratio that meets it
    note: str = ""
    margin: float = 0  # is allowed on top of the target

    @property
    def ratio(self) -> float | None:
        return self.ours / self.stock if self.stock else None

    @property
    def missed(self) -> bool:
        if self.target is None or self.stock is None:
            return False
        return self.ours > self.target * self.stock + self.margin


def side_by_side(stock: Figures, ours: Figures, targets: Mapping[str, Target]) -> Iterator[Row]:
    for name, target in targets.items():
        ratio, margin = (1, target.margin) if isinstance(target, Plus) else (target, 0)
        for family in ours:
            if name in ours[family]:
                yield Row(family, name, stock[family][name], ours[family][name], ratio,
                          margin=margin)
