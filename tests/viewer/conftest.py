import numpy as np
import pytest

from support.files import write_hyperstack
from support.viewer import BEADS, Screen, Viewer


@pytest.fixture(scope="session")
def screen():
    screen = Screen()
    yield screen
    screen.close()


@pytest.fixture
def view(screen, spimray):
    """Starts `spimray view` in the test's own folder, and waits for its first picture."""
    viewers = []

    def start(*words, rest=True, folder=".", **how):
        viewers.append(Viewer(screen, spimray.folder / folder, *words, **how))
        if rest:
            viewers[-1].rest()
            viewers[-1].keys("Escape")  # notes would cover the picture
        return viewers[-1]

    yield start
    for viewer in viewers:
        viewer.close()


@pytest.fixture
def beads(spimray):
    """beads.tif: 3 time points and 2 channels of 48 x 40 x 12 voxels, each 0.5 x 0.5 x 2 µm. A bead
    is one voxel of value 1000 * (channel + 1) + time, over noise around 100."""
    voxels = np.random.default_rng(0).integers(95, 105, (3, 12, 2, 40, 48), np.uint16)
    for time in range(3):
        for channel, (x, y, z) in enumerate(BEADS):
            voxels[time, z, channel, y, x] = 1000 * (channel + 1) + time
    write_hyperstack("beads.tif", voxels, "TZCYX")
    return voxels
