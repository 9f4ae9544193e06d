# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Each file here is a group of rows. It has a TITLE, and rows(bench), which yields them.

One that does not compare with the stock driver names its two COLUMNS.
"""
