"""How many rays a pixel gets in the modes that lose no spot."""

import numpy as np
from numpy.testing import assert_array_equal
from scipy import ndimage

from support import phantoms
from support.library import DRAFT

HEIGHT = 32000


def count_spots(values, level):
    return ndimage.label(values >= level, np.ones((3, 3)))[1]


def test_in_perspective_every_spot_of_the_far_planes_shows(render):
    """A pixel spans 1.6 voxels there, so one ray each would lose some."""
    volume = np.zeros((100, 120, 120), np.uint16)
    volume[99, 4::7, 4::7] = HEIGHT
    options = {"perspective": 62, "size": (101, 101), "pixel_size": 1}
    assert count_spots(render(volume, **options).values, HEIGHT / 16) == 17 * 17
    assert count_spots(render(volume, flags=DRAFT, **options).values, HEIGHT / 16) < 17 * 17


def test_in_perspective_only_the_back_gets_more_rays(render):
    volume = phantoms.noise((80, 30, 30))
    options = {"perspective": 60, "size": (101, 101), "pixel_size": 1, "azimuth": 5}
    for clip, is_behind in (((0, 0, 1, 55), False), ((0, 0, -1, -72), True)):
        one, dense, fewest = (
            render(volume, clip=clip, **options, **how).values
            for how in ({"flags": DRAFT}, {"rays": "dense"}, {})
        )
        assert not np.array_equal(one, np.fmax(one, dense), equal_nan=True)
        assert_array_equal(fewest, np.fmax(one, dense) if is_behind else one)


def test_without_interpolation_every_spot_has_its_full_height(render):
    rng = np.random.default_rng(3)
    for _ in range(60):
        volume = np.zeros((21, 21, 21), np.uint16)
        volume[tuple(rng.integers(21, size=3))] = HEIGHT
        options = {**phantoms.random_turns(rng), "voxel_size": (1, 1, rng.choice([0.4, 1, 3]))}
        options |= {"pixel_size": rng.choice([0.7, 1, 2.3]), "interpolation": "nearest"}
        assert np.nanmax(render(volume, **options).values) == HEIGHT, options


def test_a_lower_gamma_casts_once_more_and_then_never(new_renderer, form):
    volume, used = phantoms.blobs((20, 50, 60)), new_renderer(form)
    options = {"azimuth": 30, "window": (100, 30000), "layers": 0}
    for gamma, casts in ((1, True), (1.5, False), (0.6, True), (0.2, False)):
        frame = used(volume, gamma=gamma, **options)
        assert (frame.kernel_ms > 0) == casts
        whole = new_renderer(form)(volume, gamma=gamma, **{**options, "layers": 1})
        assert_array_equal(frame.rgba, whole.rgba)
