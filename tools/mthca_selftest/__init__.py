# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Checks ib_mthca on a real card. See mthca-selftest(8)."""
