# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause

.PHONY: lab-lintian

check-all: lab-lintian

lab-lintian:
	@tests/lab/enter --tree lintian true
	@tests/lab/enter --tree provider true
