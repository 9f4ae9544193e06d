# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# The everyday commands. The kernel's build system reads Kbuild, not this file.

KDIR ?= /lib/modules/$(shell uname -r)/build

KBUILD = $(MAKE) -C '$(KDIR)' M='$(CURDIR)'
LAB := tests/lab/enter
# A worker runs two guests and the model, which often wait for one another.
WORKERS ?= $(shell expr $$(nproc) / 2 + 2)
PYTEST = $(LAB) pytest -c tests/pytest.ini --numprocesses=$(WORKERS) --dist=loadgroup
TESTS ?= tests
KERNEL ?= kunit

.PHONY: all headers help demo lint kunit check check-kasan check-all lab-kernel lab-trees clean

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

kunit: ## Run the KUnit cases, or those that match FILTER; KERNEL=debug adds KASAN
	@tests/lab/prepare '$(KERNEL)'
	@$(LAB) python3 -m lab.kunit --kernel='$(KERNEL)' --filter='$(FILTER)'

check: ## Run the linters and the tests, or those in TESTS
	@tests/lab/prepare kunit oldest newest
	@$(PYTEST) -m 'not full and not debug_kernel' $(TESTS)

check-kasan: lab-kernel ## Run the tests that need the kernel with KASAN and lockdep
	@$(PYTEST) -m 'not full and debug_kernel' $(TESTS)

check-all: lab-kernel ## Run both, and the same on every card and machine
	@$(PYTEST) $(TESTS)

# Built ahead of the tests, where its progress shows.
lab-kernel:
	@tests/lab/prepare debug kunit oldest newest

lab-trees:
	@tests/lab/prepare oldest newest
	@$(LAB) --tree compiler true

clean: ## Remove all that was built here; the lab's cache stays
	rm -rf build
	rm -f *.ko *.mod *.mod.c Module.symvers modules.order compile_commands.json
	find . \( -name '*.o' -o -name '.*.cmd' -o -name '.*.d' \) -type f -not -path './.git/*' -delete

-include $(wildcard packaging/*.mk tests/*/targets.mk)
