# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause

# In a kernel's own tree, Kconfig decides.
ifneq ($(KBUILD_EXTMOD),)
obj-m := ib_mthca.o
else ifeq ($(CONFIG_INFINIBAND_MTHCA_KUNIT_TEST),y)
# They hold a copy of the driver, whose names would clash with its own.
obj-y := tests/kunit/
else
obj-$(CONFIG_INFINIBAND_MTHCA) := ib_mthca.o
obj-$(CONFIG_INFINIBAND_MTHCA_KUNIT_TEST) += tests/kunit/
endif

mthca-root := $(src)
include $(src)/Kbuild.files
include $(src)/Kbuild.flags

ifndef CONFIG_NET_DEVLINK
mthca-files := $(filter-out device/devlink,$(mthca-files))
endif
ib_mthca-y := $(addsuffix .o,$(mthca-files))

# One translation unit, for slow machines: most of a build goes into reading headers.
ifdef MTHCA_ONE_UNIT
CFLAGS_base/trace.o := $(patsubst %,-include $(src)/%.c,$(filter-out base/trace,$(mthca-files)))
ib_mthca-y := base/trace.o
endif
