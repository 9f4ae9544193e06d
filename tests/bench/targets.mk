# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause

.PHONY: bench

bench: ## Count the instructions and commands of this driver and the stock one
	@$(LAB) python3 -m bench.compare
