# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""QEMU guests with modelled InfiniHost cards. Documentation/lab.md is the manual."""
