"""A CPU's sweep against the image form, which casts each ray on its own. The volume spans many
tiles and slabs, and its lone spots give away any sample that is skipped or taken twice."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

rng = np.random.default_rng(5)
SHAPE = (45, 70, 101)
SPOTS = (rng.integers(1, 60000, SHAPE) * (rng.random(SHAPE) < 0.004)).astype(np.uint16)
TOLERANCE = 1e-4 * 60000  # of rounding in a position

VIEWS = {
    "across z": {"azimuth": 30, "elevation": 20},
    "back across z": {"azimuth": 200, "elevation": -35, "roll": 45},
    "across x": {"azimuth": 60, "elevation": 25, "crop": "3:98,5:,:42"},
    "back across x": {"azimuth": 280},
    "across y": {"azimuth": 20, "elevation": 70, "roll": 10},
    "back across y": {"azimuth": 130, "elevation": -55},
    "all but straight": {"azimuth": 0.2},
    "many samples a plane": {"azimuth": 40, "elevation": 30, "voxel_size": (1, 1, 9)},
    "several crews a tile": {"azimuth": 30, "elevation": 20, "roll": 30, "pixel_size": 0.45},
    "small tiles": {"azimuth": 110, "elevation": 20, "pixel_size": 0.08},
    "empty lanes": {"azimuth": 30, "elevation": 20, "pixel_size": 1.75},
}


@pytest.mark.parametrize("mode", ["max", "sum"])
@pytest.mark.parametrize("view", VIEWS)
def test_swept_rays_equal_single_ones(shared_renderers, view, mode):
    options = {"mode": mode, "size": (90, 61), "pixel_size": 1, **VIEWS[view]}
    swept, single = (shared_renderers(form)(SPOTS, **options) for form in ("buffer", "image"))
    assert np.nanmax(single.values) > 20000
    assert_allclose(swept.values, single.values, atol=TOLERANCE)


@pytest.mark.parametrize("parts", [2, 7])
def test_swept_parts_add_up_to_the_bit(render_once, parts):
    options = {"size": (90, 61), "pixel_size": 1.3, **VIEWS["back across z"]}
    whole = render_once(SPOTS, **options).values.copy()
    for part in range(parts):
        frame = render_once(SPOTS, part=part, parts=parts, **options)
    assert_array_equal(frame.values, whole)
