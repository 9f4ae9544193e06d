# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""The clusters that tests share. Those that differ only in software share a boot.

node0 has a mem-free card and node1 one in Tavor mode, so each pair covers both families.
"""

from lab import Config

NEW = Config()
STOCK = NEW.but(driver="stock")
NEW_AND_STOCK = NEW.but(driver="new,stock")
STOCK_AND_NEW = NEW.but(driver="stock,new")
PROVIDER = NEW.but(provider="new")
PROVIDER_ON_STOCK = STOCK.but(provider="new")

# The poor hash makes every multicast group, also IPoIB's, use the overflow chains.
DEBUG = Config(cards="sinai:hash=poor,arbel-compat:hash=poor", kernel="debug")

# The rest boot only in `make check-all`.

# The other two cards, with both ports cabled, and two CPUs in each guest.
OTHER_CARDS = Config(cards="arbel:hash=poor:checksum=on,tavor:hash=poor", port2=True, cpus=2)

# Both CPUs of each guest run under the checker for data races.
RACES = DEBUG.but(kernel="kcsan", cpus=2)

# The third card with two ports is the Arbel in Tavor mode.
BOTH_ARBELS = Config(cards="arbel,arbel-compat", port2=True)

# Attached and hidden card memory behind a strict IOMMU. Each guest has a second card, which
# tools use only when told to; node0's two cards share an INTx line.
VARIANTS = Config(cards="arbel:ddr=visible:msix=off+tavor:ddr=hidden:msix=off,"
                        "arbel-compat:ddr=hidden+arbel:ddr=hidden", iommu=True)
