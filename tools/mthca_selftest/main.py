# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Check ib_mthca on an InfiniHost card, with or without a cable, and write a report."""

import argparse
import os
import signal
import sys
from collections import Counter
from contextlib import closing
from typing import TextIO

from .card import Card, find_card
from .outcome import Unusable
from .provider import provider
from .report import anonymous, surroundings

PASSED, FAILED, UNUSABLE, INTERRUPTED = 0, 1, 2, 130
MAX_TIMEOUT = 3600


def _options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="mthca-selftest", description=__doc__)
    parser.add_argument("checks", nargs="*", metavar="CHECK", type=str.lower,
                        help="run only these; all by default")
    parser.add_argument("-d", "--device", help="the RDMA device, if there are several")
    parser.add_argument("-p", "--port", type=int, help="by default the first that has a link")
    parser.add_argument("-o", "--report", default="mthca-selftest.txt", metavar="FILE",
                        help="default: %(default)s")
    parser.add_argument("--reset", action=argparse.BooleanOptionalAction,
                        help="whether to try recovery, which interrupts all traffic on the card; "
                        "by default it asks, if there is a terminal")
    parser.add_argument("--timeout", type=float, default=10, metavar="SECONDS",
                        help="how long to wait for the card; default: %(default)s")
    options = parser.parse_args()
    if not 0 < options.timeout <= MAX_TIMEOUT:
        parser.error(f"--timeout takes more than 0 and at most {MAX_TIMEOUT} seconds")
    return options


def _consents() -> bool:
    if not sys.stdin.isatty():
        return False
    print("The last check resets the card. Its links go down for a moment, and programs that use "
          "verbs must open it again.\nTry it? [y/N] ", end="", flush=True)
    return sys.stdin.readline().strip().lower() in ("y", "yes")


def _open_report(path: str) -> TextIO:
    try:
        return open(path, "w", buffering=1, encoding="utf-8",
                    opener=lambda name, flags: os.open(name, flags | os.O_NOFOLLOW, 0o644))
    except OSError as error:
        raise Unusable(f"cannot write {path}: {error.strerror}; use --report") from None


def _test(card: Card, options: argparse.Namespace) -> int:
    try:
        from . import runner
    except ImportError as error:
        raise Unusable(f"install python3-pyverbs and ibverbs-providers: {error}") from None
    if unknown := set(options.checks) - set(runner.NAMES):
        raise Unusable(f"no check {min(unknown)!r}; there are: {', '.join(runner.NAMES)}")
    names = options.checks or runner.NAMES
    may_reset = "recovery" in names and (_consents() if options.reset is None else options.reset)

    verdicts: Counter[str] = Counter()
    with _open_report(options.report) as report, \
            closing(runner.run(card, names, may_reset)) as results:
        in_use = f"Provider: {provider(card)}"
        print(in_use, flush=True)
        print("== Checks of mthca-selftest", in_use, sep="\n", file=report)
        for result in results:
            verdicts[result.verdict] += 1
            print(result, flush=True)
            print(result._replace(remark=anonymous(result.remark)), file=report)
        total = f"{verdicts['pass']} passed, {verdicts['FAIL']} failed, {verdicts['skip']} skipped"
        print(total, *surroundings(card), sep="\n", file=report)
    print(f"{total}. The report is in {options.report}")
    return FAILED if verdicts["FAIL"] else PASSED


def main() -> int:
    options = _options()
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)
    try:
        if os.geteuid():
            raise Unusable("run this as root")
        return _test(find_card(options.device, options.port, options.timeout), options)
    except (Unusable, OSError) as error:
        print(f"mthca-selftest: {error}", file=sys.stderr)
        return UNUSABLE
    except KeyboardInterrupt:
        return INTERRUPTED
