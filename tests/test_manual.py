# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""The manual's links lead somewhere, and it explains each message that the driver logs."""

import re

from lab.build import driver_sources
from lab.common import CHECKOUT

PAGES = [page for pattern in ("*.md", "Documentation/*/*.md", "tools/*.md")
         for page in CHECKOUT.glob(pattern)]
LOG_CALL = re.compile(r"\b(?:mthca|dev|pr)_(?:err|warn|info|fail)(?:_\w+)?"
                      r'\([^";)][^";]*"((?:[^"\\]|\\.)*\w\w(?:[^"\\]|\\.)*)"')


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_link_has_its_target():
    links = [(page, page.parent / (path or page.name), anchor) for page in PAGES
             for path, anchor in re.findall(r"\]\(([\w./-]*)#?([\w-]*)\)", page.read_text())]
    assert len(links) > len(PAGES)
    assert not [link for link in links
                if not link[1].exists() or link[2] and link[2] not in anchors(link[1])]


def test_every_log_message_is_explained():
    page = (CHECKOUT / "Documentation" / "user" / "messages.md").read_text()
    starts = tuple(text.removesuffix("...") for text in re.findall(r"`([^`]*)`", page)
                   if " " in text)
    messages = [re.sub(r'(\\")?%(pe|pV|[#0-9l]*[sudx])(\\")?', "...", text)
                for source in driver_sources() for text in LOG_CALL.findall(source.read_text())]
    assert len(messages) > 50
    assert not [message for message in messages
                if not message.replace("...=...", "...").startswith(starts)]
