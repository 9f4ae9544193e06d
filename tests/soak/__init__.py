# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""The soak test: every kind of fault, many times over. See Documentation/testing/soak.md."""
