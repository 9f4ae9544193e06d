# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# depmod prefers updates/ to the kernel's own directory, so the stock module stays where it is.

release = $(shell sed -n 's/^\#define UTS_RELEASE "\(.*\)"/\1/p' \
	'$(KDIR)/include/generated/utsrelease.h')
installed = $(DESTDIR)/lib/modules/$(release)/updates/ib_mthca.ko

define refresh_modules
	depmod -b '$(DESTDIR)/' '$(release)'
	@echo 'If your initramfs holds ib_mthca, rebuild it (on Debian: update-initramfs -u).'
endef

.PHONY: install uninstall

install: all ## Put this driver in the stock one's place, from the next modprobe on
	install -D -m 644 ib_mthca.ko '$(installed)'
	$(refresh_modules)

uninstall: ## Go back to the stock driver
	@test -e '$(installed)' || { echo 'Nothing is installed as $(installed).' >&2; exit 1; }
	rm '$(installed)'
	$(refresh_modules)
