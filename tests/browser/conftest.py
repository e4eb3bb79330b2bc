import numpy as np
import pytest
import tifffile

from support import chromium
from support.ome_markup import put_markup
from support.serving import IS_BUILT, Server

MARKUP = "<img src=x onerror=window.hacked=1>"


@pytest.fixture(autouse=True)
def _needs_the_server():
    if not IS_BUILT:
        pytest.skip("spimray serve is left out")


@pytest.fixture(scope="session")
def blocks():
    """TZCYX. In each channel and at each time, a block of one value on a noisy floor."""
    voxels = np.random.default_rng(0).integers(0, 40, (3, 12, 2, 24, 32)).astype(np.uint16)
    for time in range(3):
        voxels[time, 3:9, 0, 8:16, 12:20] = 1000 + time
        voxels[time, 2:5, 1, 2:6, 2 + time : 8 + time] = 500
    return voxels


@pytest.fixture(scope="session")
def volume(tmp_path_factory, blocks):
    """Its name is no UTF-8, and a channel's name is markup."""
    path = tmp_path_factory.mktemp("served") / "<b>\udcff.ome.tif"
    about = {"axes": "TZCYX", "Channel": {"Name": ["MARKUP", "second"]}}
    tifffile.imwrite(path, blocks, ome=True, metadata=about)
    put_markup(path, MARKUP)
    return path


@pytest.fixture(scope="session")
def server(volume):
    state = volume.parent / "state"
    words = volume.name, "--allow-host=hub.example", "--elevation=10"
    with Server(*words, folder=volume.parent, env={"XDG_STATE_HOME": str(state)}) as running:
        yield running
    assert not state.exists()


@pytest.fixture
def browser(tmp_path):
    if not chromium.PROGRAM:
        pytest.skip("this needs chromium")
    running = chromium.Chromium(tmp_path)
    yield running
    running.close()
    assert not running.errors
