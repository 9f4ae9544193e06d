# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Where the tests of this directory run."""

import pytest

from ..setups import BOTH_ARBELS, NEW, OTHER_CARDS, PROVIDER, PROVIDER_ON_STOCK, STOCK, VARIANTS
from .constants import RC, UC, UD

OTHER_STOCK = OTHER_CARDS.but(driver="stock")
OTHER_PROVIDER = OTHER_CARDS.but(provider="new")

# What mostly passes between the library and the chip.
everywhere = pytest.mark.lab(NEW, PROVIDER,
                             full=[STOCK, PROVIDER_ON_STOCK, OTHER_CARDS, OTHER_PROVIDER])
# What keeps the driver busy.
everywhere_checked = pytest.mark.lab(NEW, PROVIDER, full=[
    STOCK, PROVIDER_ON_STOCK, OTHER_CARDS, OTHER_PROVIDER, OTHER_STOCK, VARIANTS])
# What the stock driver gets wrong, or does not promise.
not_stock = pytest.mark.lab(NEW, PROVIDER, full=[OTHER_CARDS])
poor_hash = pytest.mark.lab(full=[OTHER_CARDS, OTHER_PROVIDER, OTHER_STOCK])
two_ports = pytest.mark.lab(full=[OTHER_CARDS, OTHER_PROVIDER, OTHER_STOCK, BOTH_ARBELS])
# What libmthca gets wrong or lacks; and what also needs our driver.
not_libmthca = pytest.mark.lab(PROVIDER, full=[PROVIDER_ON_STOCK, OTHER_PROVIDER])
only_ours = pytest.mark.lab(PROVIDER, full=[OTHER_PROVIDER])


def _services(*services):
    return pytest.mark.parametrize("service", services, ids=lambda service: service.name)


each_service = _services(RC, UC, UD)
connected_services = _services(RC, UC)
unreliable_services = _services(UC, UD)
