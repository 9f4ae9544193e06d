# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# depmod prefers updates/ to the kernel's own directory, so the stock module stays where it is.

PREFIX ?= /usr/local

release = $(shell sed -n 's/^\#define UTS_RELEASE "\(.*\)"/\1/p' \
	'$(KDIR)/include/generated/utsrelease.h')
installed = $(DESTDIR)/lib/modules/$(release)/updates/ib_mthca.ko

# Whoever stages files under DESTDIR does these steps on the target.
define refresh_modules
	$(if $(DESTDIR),,depmod '$(release)' && packaging/refresh-initramfs '$(release)')
	@echo 'Reboot, or run: modprobe -r ib_mthca; modprobe ib_mthca'
endef

.PHONY: install uninstall deb

install: all ## Put this driver in the stock one's place, for one kernel
	install -D -m 644 ib_mthca.ko '$(installed)'
	packaging/install-selftest '$(DESTDIR)$(PREFIX)'
	$(refresh_modules)

uninstall: headers ## Go back to the stock driver
	@test -e '$(installed)' || { echo 'Nothing is installed as $(installed).' >&2; exit 1; }
	rm '$(installed)'
	rm -rf $(foreach path,sbin/mthca-selftest share/mthca share/man/man8/mthca-selftest.8, \
		'$(DESTDIR)$(PREFIX)/$(path)')
	$(refresh_modules)

deb: ## Make build/mthca-dkms_VERSION_all.deb, which serves every kernel
	@packaging/make-deb build
