# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""What programs see through libibverbs, librdmacm and the user ABI.

The tests run outside the guests. In each guest a small C program, verbs-puppet, makes the calls
for them, so that a test can speak to both ends of a connection and to the model in turn.
"""

import pytest

pytest.register_assert_rewrite(*(f"{__name__}.{module}" for module in (
    "cm", "host", "puppet", "qp", "queues", "random_verbs")))
