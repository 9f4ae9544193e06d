# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""How a check, or the whole test, can end other than well."""


class Failed(Exception):
    """The card or the driver did not do what it should."""


class Skipped(Exception):
    """The check cannot be tried here."""


class Unusable(Exception):
    """The test cannot start; the message says what to do."""


def require(condition: object, cause: str) -> None:
    if not condition:
        raise Failed(cause)
