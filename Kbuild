# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause

obj-m := ib_mthca.o

# From the top layer down; see Documentation/architecture.md.
mthca-device := main params card stages health verbs stats irq event async
mthca-objects := port mad trap mcast ah route user mr fast_mr \
		 qp qp_state qp_context wq geometry send mlx backlog recv srq \
		 cq cqe poll arm flush
mthca-resources := eq ring mkey mtt db ddr numbers icm layout pool buf
mthca-firmware := hca query cmd
mthca-bus := fault reset pci trace

ib_mthca-y := $(patsubst %,mthca_%.o,$(mthca-device) $(mthca-objects) \
		$(mthca-resources) $(mthca-firmware) $(mthca-bus))

mthca-root := $(src)
include $(src)/Kbuild.flags
-include $(src)/Kbuild.local
