# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause

.PHONY: coverage mutants

coverage: lab-kernel ## Report which lines and branches of the driver the tests run
	@$(LAB) --tree coverage true
	@$(LAB) python3 -m score.coverage --workers=$(WORKERS) $(OPTIONS)

mutants: lab-kernel ## Plant small faults one at a time, and count those caught; OPTIONS=--help
	@$(LAB) python3 -m score.mutants $(OPTIONS)
