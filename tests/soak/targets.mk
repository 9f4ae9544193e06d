# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause

.PHONY: soak

soak: lab-kernel ## Inject every kind of fault many times, or those in PARTS; OPTIONS=--help
	@$(LAB) python3 -m soak $(OPTIONS) $(PARTS)
