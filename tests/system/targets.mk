# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause

.PHONY: lab-machines

check-all: lab-machines

lab-machines:
	@tests/lab/prepare rt ppc64 i386 arm64
