# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# The everyday commands. The kernel's build system reads Kbuild, not this file.

KDIR ?= /lib/modules/$(shell uname -r)/build

KBUILD = $(MAKE) -C '$(KDIR)' M='$(CURDIR)'
LAB := tests/lab/enter
PYTEST := $(LAB) python3 -m lab.check
TESTS ?= tests

.PHONY: all headers help demo lint kunit check check-all lab-kernel lab-trees clean

all: headers ## Build ib_mthca.ko for the running kernel, or for KDIR
	$(KBUILD) modules

compile_commands.json: all ## Describe the build for clangd and other tools
	tools/compile-commands.py '$(KDIR)' >$@

headers:
	@test -e '$(KDIR)/Makefile' || { \
		echo 'No kernel headers in $(KDIR): install them (on Debian, the package' \
			'linux-headers-$(shell uname -r)) or set KDIR.' >&2; exit 1; }

help: ## List these commands
	@sed -n 's/^\([a-z_.-]*\):.*## /\1|/p' $(MAKEFILE_LIST) | \
		awk -F '|' '{ printf "make %-21s %s\n", $$1, $$2 }'

demo: ## Watch two emulated machines move data through the driver; KEYS are the model's
	@$(LAB) python3 -m lab.demo --keys='$(KEYS)'
lint: lab-trees ## Run the linters, or those in LINTERS
	@$(LAB) python3 -m lab.lint $(LINTERS)

kunit: ## Run the KUnit cases, or those that match FILTER, on the debug kernel
	@$(LAB) python3 -m lab.kunit --filter='$(FILTER)'

check: lab-kernel ## Run the linters and the tests, or those in TESTS
	@$(PYTEST) 'not full' $(TESTS)

check-all: lab-kernel ## The same, on every card and machine
	@$(PYTEST) 'full or not full' $(TESTS)

# Built ahead of the tests, where its progress shows.
lab-kernel: lab-trees
	@tests/lab/prepare debug

lab-trees:
	@tests/lab/prepare oldest newest

clean: ## Remove all that was built here; the lab's cache stays
	rm -rf build
	rm -f *.o *.ko *.mod *.mod.c .*.cmd .*.d .*.o Module.symvers modules.order compile_commands.json

-include $(wildcard packaging/*.mk tests/*/targets.mk)
