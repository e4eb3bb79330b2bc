"""A CPU's sweep against the image form, which casts each ray on its own. The volume spans many
tiles and slabs, and its lone spots give away any sample that is skipped or taken twice."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

rng = np.random.default_rng(5)
SHAPE = (45, 70, 101)
SPOTS = (rng.integers(1, 60000, SHAPE) * (rng.random(SHAPE) < 0.004)).astype(np.uint16)

VIEWS = {
    "across z": {"azimuth": 30, "elevation": 20},
    "back across z": {"azimuth": 200, "elevation": -35, "roll": 45},
    "across x": {"azimuth": 60, "elevation": 25, "crop": "3:98,5:,:42"},
    "back across x": {"azimuth": 280},
    "across y": {"azimuth": 20, "elevation": 70, "roll": 10},
    "back across y": {"azimuth": 130, "elevation": -55},
    "all but straight": {"azimuth": 0.2},
    "many samples a plane": {"azimuth": 40, "elevation": 30, "voxel_size": (1, 1, 9)},
    "several ray groups a tile": {"azimuth": 30, "elevation": 20, "roll": 30, "pixel_size": 0.45},
    "small tiles": {"azimuth": 110, "elevation": 20, "pixel_size": 0.08},
    "thousands of rays a voxel": {"azimuth": 110, "elevation": 20, "pixel_size": 0.012},
    "empty lanes": {"azimuth": 30, "elevation": 20, "pixel_size": 1.75},
}


KINDS = {
    "max": (SPOTS, "max"),
    "sum": (SPOTS, "sum"),
    "bytes": ((SPOTS >> 8).astype(np.uint8), "max"),
    "gaps": (np.where(rng.random(SHAPE) < 0.1, np.nan, SPOTS).astype(np.float32), "max"),
}


@pytest.fixture
def cpu(new_renderer):
    return new_renderer("buffer", device="cpu")


@pytest.fixture
def image(new_renderer):
    return new_renderer("image", device="cpu")


def cast_both_ways(cpu, image, volume, **options):
    """Whether the CPU swept, its values, and those of the image form."""
    values = cpu(volume, **options).values
    return "sweeping the rays" in cpu.messages, values, image(volume, **options).values


@pytest.mark.parametrize("kind", KINDS)
def test_swept_rays_equal_single_ones(cpu, image, kind):
    volume, mode = KINDS[kind]
    peak = np.nanmax(volume)
    for name, view in VIEWS.items():
        options = {"mode": mode, "size": (90, 61), "pixel_size": 1, **view}
        swept, ours, single = cast_both_ways(cpu, image, volume, **options)
        assert swept, name
        assert np.nanmax(single) > peak / 3, name
        assert_allclose(
            ours, single, atol=1e-3 * peak if kind == "gaps" else 1e-4 * peak, err_msg=name
        )


def test_rays_that_pass_far_from_plane_0_keep_their_places(cpu, image):
    deep = 60000 * (np.random.default_rng(0).random((2040, 40, 40)) < 0.05).astype(np.uint16)
    view = {"azimuth": -35, "elevation": -30, "roll": 17, "center": (20, 20, 2030 * 31)}
    view |= {"voxel_size": (1, 1, 31), "size": (150, 150), "pixel_size": 0.6}
    _, ours, single = cast_both_ways(cpu, image, deep, **view)
    assert_allclose(ours, single, atol=600)


def test_rays_in_a_sheared_lattice_are_not_swept(cpu):
    """Each tile would search most of the picture for its rays."""
    turn = np.eye(4)
    turn[::2, ::2] = [[np.cos(0.1), np.sin(0.1)], [-np.sin(0.1), np.cos(0.1)]]
    for lean, swept in ((2, True), (0.004, False)):
        projection = np.diag([1, 1, -0.1, 1])
        projection[:2, :2] = np.linalg.inv([[1, 1], [1, 1 + lean]])
        cpu(SPOTS, mode="sum", modelview=turn, projection=projection, size=(101, 101))
        assert ("sweeping the rays" in cpu.messages) == swept


@pytest.mark.parametrize("parts", [2, 7])
def test_swept_parts_add_up_to_the_bit(cpu, parts):
    options = {"size": (90, 61), "pixel_size": 1.3, **VIEWS["back across z"]}
    whole = cpu(SPOTS, **options).values.copy()
    for part in range(parts):
        frame = cpu(SPOTS, part=part, parts=parts, **options)
    assert_array_equal(frame.values, whole)
