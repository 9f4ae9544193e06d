# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause

.PHONY: check-kcsan check-rt lab-machines

check-all: lab-machines

lab-machines:
	@tests/lab/prepare rt kcsan ppc64 i386 arm64

check-kcsan: ## Run the races and rounds of the soak on two CPUs, under KCSAN
	@tests/lab/prepare kcsan
	@$(PYTEST) -k kernel:kcsan $(TESTS)

check-rt: ## Run traffic and recovery on Debian's real-time kernel
	@tests/lab/prepare rt
	@$(PYTEST) -k kernel:rt $(TESTS)
