# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause

.PHONY: bench

# STOCK=reuse takes the stock driver's figures from the last run.
STOCK ?= measure

bench: ## Compare the costs of this driver and the stock one, or those in GROUPS
	@$(LAB) python3 -m bench.compare --groups='$(GROUPS)' --stock='$(STOCK)'
