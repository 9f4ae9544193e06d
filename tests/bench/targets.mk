# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause

.PHONY: bench bench-manual

# STOCK=reuse takes the stock driver's figures from the last run.
STOCK ?= measure

bench: ## Compare the costs of this driver and the stock one, or those in GROUPS
	@$(LAB) python3 -m bench.compare --groups='$(GROUPS)' --stock='$(STOCK)'
	@$(LAB) --tree chart gnuplot tests/bench/chart.gp

bench-manual: ## Put the latest figures and chart of "make bench" into the manual
	sed -i -e '/^## Results/{n;r build/bench/manual.md' -e 'q}' Documentation/user/performance.md
	cp build/bench/chart.svg Documentation/user/performance.svg
