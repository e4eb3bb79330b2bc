"""Single rays against a CPU's packets and sweeps, which skip by other cells and in another order.
The rays are several runs of coarse segments long, and mostly empty, so a lone spot gives away any
sample that is skipped or taken twice."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

PEAK = 60000
VIEWS = {
    "along x": {"azimuth": 90},
    "nearly along x": {"azimuth": 265, "elevation": 4},
    "near a diagonal": {"azimuth": 44, "elevation": 34},
    "back near a diagonal": {"azimuth": 228, "elevation": -36},
    "across y": {"azimuth": 100, "elevation": 47},
    "over eight samples a segment": {"azimuth": 40, "elevation": 30, "voxel_size": (1, 1, 1.6)},
    "in perspective": {"azimuth": 50, "elevation": 30, "perspective": 50},
}


def lone_spots(count=60, shape=(90, 100, 600)):
    rng = np.random.default_rng(count)
    volume = np.zeros(shape, np.uint16)
    volume[tuple(rng.integers(0, shape, (count, 3)).T)] = rng.integers(PEAK // 2, PEAK, count)
    return volume


@pytest.fixture
def single(shared_renderers):
    return shared_renderers("image")


@pytest.fixture
def cpu(new_renderer):
    return new_renderer("buffer", device="cpu")


@pytest.mark.parametrize("mode", ["max", "min", "depth", "blend"])
def test_single_rays_miss_no_spot(single, cpu, mode):
    for count in (60, 2000):
        volume = PEAK - lone_spots(count) if mode == "min" else lone_spots(count)
        for name, view in VIEWS.items():
            options = {"mode": mode, "window": (0, PEAK), "opacity": 300, "pixel_size": 1}
            options |= {"size": (240, 140), **view}
            ours, expected = (render(volume, **options).values for render in (single, cpu))
            assert np.nanmax(expected) - np.nanmin(expected) > PEAK / 20, name
            both = np.isfinite(ours + expected)  # a ray may graze an edge
            assert both.sum() > 0.999 * np.isfinite(expected).sum(), name
            assert_allclose(ours[both], expected[both], atol=0.01 * PEAK, err_msg=name)


@pytest.mark.parametrize("axis", range(3))
@pytest.mark.parametrize("kept", [slice(6, None), slice(None, 14)])
def test_a_crop_of_a_resident_volume_shows_nothing_beyond_it(single, axis, kept):
    volume = np.full((20, 20, 20), PEAK, np.uint16)
    volume[(slice(None),) * (2 - axis) + (kept,)] = 1000
    crop = [":"] * 3
    crop[axis] = f"{kept.start or ''}:{kept.stop or ''}"
    view = {"azimuth": 30, "elevation": 25, "window": (0, PEAK)}  # an automatic one would reload
    single(volume, **view)
    values = single(volume, crop=",".join(crop), **view).values
    assert np.nanmin(values) == np.nanmax(values) == 1000
