# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Debian 12's kernel, the newest backport and the real-time kernel."""

from .setups import NEW

REAL_TIME = NEW.but(kernel="rt")
OTHER_KERNELS = [NEW.but(kernel="oldest,newest"), NEW.but(kernel="newest,clang"), REAL_TIME]
