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

# From the top layer down; see Documentation/architecture.md.
mthca-device := main params card stages health verbs stats resource \
		proof irq event async overflow
mthca-objects := port mad trap mcast ah route user mr ring_key fast_mr \
		 qp qp_state qp_context wq geometry send mlx backlog recv srq srq_recv \
		 cq cqe poll arm flush
mthca-resources := eq ring mkey mtt db ddr numbers icm layout pool buf
mthca-firmware := hca query cmd
mthca-bus := fault reset pci trace

ib_mthca-y := $(patsubst %,mthca_%.o,$(mthca-device) $(mthca-objects) \
		$(mthca-resources) $(mthca-firmware) $(mthca-bus))
ib_mthca-$(CONFIG_NET_DEVLINK) += mthca_devlink.o

# One translation unit, for slow machines: most of a build goes into reading headers.
ifdef MTHCA_ONE_UNIT
CFLAGS_mthca_trace.o := $(patsubst %.o,-include $(src)/%.c, \
			  $(filter-out mthca_trace.o,$(ib_mthca-y)))
ib_mthca-y := mthca_trace.o
endif

mthca-root := $(src)
include $(src)/Kbuild.flags
