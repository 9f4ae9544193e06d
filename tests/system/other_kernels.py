# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Debian 12's kernel and the newest backport, each with either family of cards."""

from .setups import NEW

OTHER_KERNELS = [NEW.but(kernel="oldest,newest"), NEW.but(kernel="newest,clang")]
