"""Pictures of a file with an averaged pyramid: progressive ones, and those of a chosen level."""

import time

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from support.containers import write_ome_zarr, write_zarr
from support.library import PROGRESSIVE, LibraryError

SHAPE = (32, 128, 128)
WHOLE = {"window": "0:5000", "size": "16x16"}
NEAR = {**WHOLE, "pixel_size": 1, "center": "64,64,16"}


@pytest.fixture(scope="module")
def volume():
    volume = np.random.default_rng(0).integers(100, 200, SHAPE, "uint16")
    volume[30, 64, 64] = 5000
    return volume


@pytest.fixture(scope="module")
def pyramid(tmp_path_factory, volume):
    path = tmp_path_factory.mktemp("pyramid") / "a.ome.zarr"
    coarse = volume.reshape(8, 4, 32, 4, 32, 4).mean((1, 3, 5)).astype("uint16")
    axes = [(name, "space", "micrometer") for name in "zyx"]
    write_ome_zarr(path, [volume, coarse], axes, [([1] * 3, None), ([4] * 3, [1.5] * 3)])
    return str(path)


@pytest.fixture
def settled(new_renderer, pyramid):
    renderer = new_renderer(memory=512 << 10)

    def settle(**options):
        while (frame := renderer(pyramid, flags=PROGRESSIVE, **options)).loaded < 1:
            time.sleep(0.005)
        return frame

    return settle


def test_a_close_up_is_exact_and_follows_the_crop(settled, volume):
    assert settled(**WHOLE).values.max() < 1000
    for planes in (32, 28, 32):
        frame = settled(**NEAR, crop=f":,:,:{planes}")
        assert_array_equal(frame.values, volume[:planes, 56:72, 56:72].max(0))


def test_an_exact_progressive_picture_leaves_the_pyramid_alone(settled):
    assert settled(**WHOLE, exact=1).values.max() >= 5000 / 4


@pytest.mark.parametrize("steps", [{}, {"filter": "flip:axis=x"}], ids=["plain", "filtered"])
def test_a_level_is_announced_and_never_exact(new_renderer, pyramid, steps):
    renderer = new_renderer()
    renderer(pyramid, level=1, **steps)
    assert any("level 1 of its pyramid" in message for message in renderer.messages)
    with pytest.raises(LibraryError, match="never uses a pyramid"):
        renderer(pyramid, level=1, exact=1, **steps)


def test_proportions_without_a_unit_are_not_called_cubes(new_renderer, tmp_path):
    axes = [(name, "space") for name in "zyx"]
    write_ome_zarr(tmp_path / "a.zarr", [np.ones((2, 2, 2), "uint16")], axes, [([3, 1, 1], None)])
    write_zarr(tmp_path / "b.zarr", np.ones((2, 2, 2), "uint16"), (2, 2, 2))
    renderer = new_renderer()
    for name, depth, saying in [("a.zarr", 6, "proportions"), ("b.zarr", 2, "as cubes")]:
        assert renderer(str(tmp_path / name), view="xz").values.shape == (depth, 2)
        assert any(saying in message for message in renderer.messages)
