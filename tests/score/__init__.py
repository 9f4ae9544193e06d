# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""How much of the driver the tests run, and how many planted faults they notice."""
