# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""A vfio-user client and a well-behaved host, written from the hardware reference."""
