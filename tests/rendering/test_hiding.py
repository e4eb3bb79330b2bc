"""Surfaces and lit volumes hide what lies behind them, and nothing that lies before them."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from support import files
from support.library import DEPTH, VALUES

WALL, SPOTS = np.zeros((2, 40, 36, 44), np.uint16)
WALL[16:24, :, :30] = 1000
SPOTS[4:9, 8:28, 4:12] = 400  # before the wall
SPOTS[30:35, 8:28] = 1000  # behind that, behind the wall alone, and beside it
LOOK = {"window": (0, 1000), "iso": 500, "color": "green,red", "light": "flat", "pixel_size": 1}
BEFORE, BEHIND, BESIDE = (18, 8), (18, 20), (18, 38)


@pytest.mark.parametrize("modes", ["iso,max", "lit,max", "iso,sum", "iso,lit"])
def test_a_channel_shows_as_if_nothing_lay_behind_the_wall(render_once, modes):
    seen = SPOTS.copy()
    seen[16:, :, :30] = 0
    frame, expected = (render_once(WALL, each, mode=modes, **LOOK) for each in (SPOTS, seen))
    assert_array_equal(frame.rgba, expected.rgba)
    red = frame.rgb[..., 0].astype(int)
    assert min(red[BEFORE], red[BESIDE]) > red[BEHIND] + 50


def test_the_nearest_of_two_surfaces_and_a_lit_volume_hides(render_once):
    walls = np.zeros((4, *WALL.shape), np.uint16)
    for i in range(3):
        walls[i, 16:24, :, 10 * i : 10 * i + 10] = 1000
    walls[3, 30:35] = 1000
    look = {**LOOK, "color": "green,green,green,red"}
    red = render_once(walls, mode="iso,lit,iso,max", **look).rgb[18, 5::10, 0]
    assert (red[:3] < 20).all() and red[3] == 255


def test_layers_stay_whole_and_a_wall_that_is_not_painted_hides_nothing(render_once):
    frame = render_once(WALL, SPOTS, mode="iso,max", layers=VALUES | DEPTH, **LOOK)
    assert_array_equal(frame.values[1], SPOTS.max(0))
    assert frame.depth[1][BEHIND] == 30.5 - 20
    unpainted = render_once(WALL, SPOTS, mode="iso,max", **LOOK | {"color": "none,red"})
    assert unpainted.rgb[BEHIND][0] == 255
    assert render_once(WALL, SPOTS, mode="iso,max", see_through=1, **LOOK).rgb[BEHIND][0] == 255


@pytest.mark.parametrize("camera", [{"azimuth": 20}, {"elevation": 15, "perspective": 40}], ids=str)
def test_bricks_tiles_and_pooled_rays_hide_alike(render_once, new_renderer, camera):
    options = {"mode": "iso,max", **LOOK, **camera, "size": (31, 27), "pixel_size": 1.8}
    resident = render_once(WALL, SPOTS, **options)
    assert_allclose(
        new_renderer(memory=64 << 10)(WALL, SPOTS, exact=1, **options).rgb,
        1.0 * resident.rgb,
        atol=1,
    )
    assert resident.rgb[13, 14, 0] < 60 and resident.rgb[..., 0].max() == 255


def test_a_moved_wall_casts_the_hidden_channel_again(render_once):
    for level, red in (500, 0), (2000, 255), (500, 0):
        frame = render_once(WALL, SPOTS, mode="iso,max", layers=0, **LOOK | {"iso": level})
        assert abs(int(frame.rgb[BEHIND][0]) - red) < 10


@pytest.mark.parametrize("mode", ["iso", "lit"])
def test_labels_are_hidden_too_but_not_by_the_surface_that_they_outline(
    render_once, tmp_path, mode
):
    labels = (SPOTS > 0) * np.uint16(5)
    labels[16:24, :6, :30] = 9
    files.write_stack(tmp_path / "labels.tif", labels)
    look = {**LOOK, "mode": mode, "color": "gray"}
    frame = render_once(WALL, labels=str(tmp_path / "labels.tif"), **look)
    is_coloured = np.ptp(frame.rgb, axis=-1) > 20
    assert [is_coloured[at] for at in (BEFORE, BEHIND, BESIDE, (3, 20))] == [
        True,
        False,
        True,
        True,
    ]
