# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""A short run of random verbs. VERBS_SEED and VERBS_SECONDS in the environment make it a soak."""

import os

import pytest

from ..setups import DEBUG, NEW, OTHER_CARDS, PROVIDER
from .random_verbs import RandomVerbs

STEPS = 200


@pytest.mark.lab(DEBUG, PROVIDER, full=[NEW, OTHER_CARDS])
def test_random_verbs(near, near_number):
    seed = int(os.environ.get("VERBS_SEED", 1)) + near_number
    seconds = float(os.environ.get("VERBS_SECONDS", 0))
    near.set(command_order="random", flush="random", seed=seed)
    done = RandomVerbs(near, seed).run(steps=None if seconds else STEPS, seconds=seconds)
    print(dict(done))
    assert done["transfer"] and done["invalid_creation"] and done["invalid_modification"]
