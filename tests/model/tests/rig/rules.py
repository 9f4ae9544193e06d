# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Decorators that choose a test's cards, and that say which rule it breaks."""

import collections
import contextlib
import functools
import inspect

import pytest

from .commands import CommandFailed
from .host import MEM_FREE, TAVOR_MODE

CARDS = TAVOR_MODE + MEM_FREE

# Rule: the cards on which some test breaks it.
BROKEN_ON = collections.defaultdict(set)


def on(*cards):
    return pytest.mark.parametrize("card", cards)


def keys(**settings):
    """Starts both cards with these keys; an underscore stands for a hyphen."""
    return pytest.mark.keys({key.replace("_", "-"): value for key, value in settings.items()})


def each(name, cases):
    """Runs the test once for each entry of a dictionary, whose keys describe them."""
    return pytest.mark.parametrize(name, list(cases.values()), ids=list(cases))


def expect_breach(host, rule):
    """The rule, and no other, has been broken. Forgets the breach."""
    assert set(host.ask("violations")) == {rule}
    assert f"card{host.number}: rule {rule} broken: " in host.model.log()
    host.ask("violations clear")


def expect_tolerance(host, rule):
    assert host.ask("violations") == {}
    assert host.counter(f"tolerated.{rule}") > 0


def judged(rule, cards, settings, tolerable):
    """Runs a misdeed of card 0. The first card of each family stands for it in `make check`."""
    BROKEN_ON[rule].update(cards)
    spare = {second for first, second in (TAVOR_MODE, MEM_FREE) if first in cards}
    runs = [pytest.param(card, "tavor", exceptions, id=f"{card}-{exceptions}",
                         marks=[pytest.mark.full] * (card in spare))
            for card in cards for exceptions in settings(card in spare)]

    def decorate(misdeed):
        @pytest.mark.parametrize("card, peer_card, exceptions", runs)
        @functools.wraps(misdeed)
        def test(model, **fixtures):
            with contextlib.suppress(CommandFailed):  # the chip may refuse the misdeed
                misdeed(**fixtures)
            host = model.hosts[0]
            if tolerable and host.ask("get")["exceptions"] == "on":
                expect_tolerance(host, rule)
            else:
                expect_breach(host, rule)
        names = ["model", *inspect.signature(misdeed).parameters]
        test.__signature__ = inspect.Signature(
            [inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY) for name in names])
        return test
    return decorate


def breaks(rule, cards=CARDS):
    """The test breaks this rule alone, in a way that not even exceptions=on allows."""
    return judged(rule, cards, lambda spare: ["off" if spare else "on"], tolerable=False)


def excepted(rule, cards=CARDS):
    """The test does what the reference excuses in existing drivers: a breach unless allowed."""
    return judged(rule, cards, lambda spare: ["off", "on"], tolerable=True)
