# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# Builds the provider alone, into O, for the libibverbs that is installed. The interface for
# providers is in no package, so this takes the headers from rdma-core's source.

O ?= ../build/provider
RDMA_CORE ?= $(O)/rdma-core
CFLAGS ?= -O2 -g

setting = $(shell sed -n 's/^set.$(1) "\([0-9]*\).*/\1/p' $(RDMA_CORE)/CMakeLists.txt)
interface = $(call setting,IBVERBS_PABI_VERSION)
library = $(O)/libinfinihost-rdmav$(interface).so

# The warnings are those of rdma-core.
flags = -std=gnu11 -fPIC -fvisibility=hidden -D_GNU_SOURCE -DMTHCA_STANDALONE \
	-DMTHCA_RDMA_CORE_MAJOR='"$(call setting,PACKAGE_VERSION)"' \
	-Wall -Wextra -Wshadow -Wmissing-prototypes -Wno-sign-compare -Wno-unused-parameter \
	-Wno-missing-field-initializers -iquote $(CURDIR) -isystem $(O)/include
helpers := util/bitmap.c util/mmio.c ccan/ilog.c
objects := $(patsubst %.c,$(O)/%.o,$(wildcard *.c) $(helpers))

.PHONY: all library headers flags

# A second make, since the library's name is known only once the source is here.
all: headers
	@$(MAKE) --no-print-directory library

headers: $(O)/include/config.h

# For the linters and the unit tests
flags:
	$(info $(flags))@:

$(RDMA_CORE)/CMakeLists.txt:
	./fetch-rdma-core $(RDMA_CORE)

# What rdma-core's own build would set up
$(O)/include/config.h: $(RDMA_CORE)/CMakeLists.txt Makefile
	rm -rf $(@D)
	mkdir -p $(@D)/infiniband $(@D)/kernel-abi
	ln -s $(abspath $(RDMA_CORE))/libibverbs/*.h $(@D)/infiniband
	ln -s ../rdma/ib_user_ioctl_verbs.h $(@D)/infiniband
	ln -s $(addprefix $(abspath $(RDMA_CORE))/,ccan util kernel-headers/rdma) $(@D)
	for name in ib_user_verbs.h mthca-abi.h; do \
		python3 $(RDMA_CORE)/buildlib/make_abi_structs.py $(@D)/rdma/$$name \
			$(@D)/kernel-abi/$$name || exit; \
	done
	sed -e 's/^#cmakedefine/#define/; /HAVE_LIMITED/d; s/@IOCTL_MODE_NUM@/3/' \
		-e 's/@SIZEOF_LONG_CODE@/#define SIZEOF_LONG __SIZEOF_LONG__/' \
		-e 's/@IBVERBS_PABI_VERSION@/$(interface)/' $(RDMA_CORE)/buildlib/config.h.in >$@

ifeq ($(MAKECMDGOALS),library)
library: $(library)

$(library): $(objects)
	$(CC) $(CFLAGS) $(LDFLAGS) -shared -Wl,--no-undefined -o $@ $^ -l:libibverbs.so.1 \
		-Wl,--version-script=$(RDMA_CORE)/buildlib/provider.map

$(O)/%.o: %.c $(O)/include/config.h
	$(CC) $(flags) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

$(O)/%.o: $(RDMA_CORE)/%.c $(O)/include/config.h
	@mkdir -p $(@D)
	$(CC) $(flags) $(CPPFLAGS) $(CFLAGS) -w -c -o $@ $<

-include $(objects:.o=.d)
endif
