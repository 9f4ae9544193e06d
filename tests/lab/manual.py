# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""The manual's commands and files, so that what the lab runs is what a reader is told."""

import re

from .common import CHECKOUT


def listings(page: str) -> dict[str, str]:
    """The fenced blocks of a page, each under the text of its first comment."""
    text = (CHECKOUT / "Documentation" / page).read_text()
    pattern = r"^```\w+\n((?:#![^\n]*\n)?# ([^\n]*).*?)\n```$"
    return {title: block for block, title in re.findall(pattern, text, re.MULTILINE | re.DOTALL)}
