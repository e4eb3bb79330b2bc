"""The package of the checkout, over the library of the build folder."""

import numpy as np
import pytest


@pytest.fixture
def command(spimray):
    """The command, under a name that is not the package's."""
    return spimray


@pytest.fixture
def volume():
    return np.random.default_rng(8).integers(0, 4000, (7, 13, 31), np.uint16)
