# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# Where the host cannot build the provider, a Debian 13 tree of the lab does.

has_libibverbs = $(wildcard /usr/include/infiniband/verbs.h)
is_debian_13 = $(shell grep -sx VERSION_CODENAME=trixie /etc/os-release)
in_debian_13 = echo 'Building for Debian 13, in a tree of the lab.' >&2; $(LAB) --tree provider

.PHONY: provider provider-deb

provider: ## Build the provider for libibverbs, in build/provider
	@$(if $(has_libibverbs),,$(in_debian_13)) make --no-print-directory -C provider

provider-deb: ## Make build/mthca-provider_VERSION_ARCH.deb, for Debian 13
	@$(if $(and $(has_libibverbs),$(is_debian_13)),,$(in_debian_13)) \
		packaging/make-provider-deb build
