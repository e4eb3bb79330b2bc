"""--tile-colors and --tile-outlines tell a mosaic's tiles apart."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from support import phantoms
from support.placed import write_staged

WHOLE = phantoms.noise((3, 18, 40))
VIEW = {"series": "all", "window": (0, 65535), "size": (40, 18), "pixel_size": 1}


@pytest.fixture
def mosaic(tmp_path):
    def write(tiles, corners):
        return str(write_staged(tmp_path / "tiles.ome.tif", tiles, corners, (1, 1, 1)))

    return write


@pytest.mark.parametrize("mode", ["max", "slice"])
@pytest.mark.parametrize("misfit", [0, 2])
def test_neighbours_are_green_and_magenta_and_so_grey_where_they_fit(
    render_once, mosaic, mode, misfit
):
    path = mosaic([WHOLE[..., :24], WHOLE[..., 16 - misfit : 40 - misfit]], [(0, 0, 0), (16, 0, 0)])
    seen = (WHOLE.max(0) if mode == "max" else WHOLE[1]) / 257
    expected = np.zeros((18, 40, 3))
    expected[:, :24, 1] = seen[:, :24]
    expected[:, 16:, ::2] = seen[:, 16 - misfit : 40 - misfit, None]
    frame = render_once(path, mode=mode, tile_colors=1, **VIEW)
    assert_allclose(frame.rgb, expected, atol=1)
    assert misfit or np.ptp(frame.rgb[:, 16:24], axis=-1).max() <= 1


def test_tiles_that_meet_at_a_corner_differ_too_and_the_values_stay(render_once, mosaic):
    corners = [(8 * x, 8 * y, 0) for y in range(3) for x in range(3)]
    path = mosaic([np.full((3, 10, 10), 65535, np.uint16)] * 9, corners)
    view = VIEW | {"size": (26, 26)}
    frame = render_once(path, tile_colors=1, **view)
    middles = frame.rgb[5::8, 5::8]
    for y, x in np.ndindex(2, 2):
        assert len({tuple(colour) for colour in middles[y : y + 2, x : x + 2].reshape(4, 3)}) == 4
    assert_array_equal(frame.values, render_once(path, **view).values)


def test_outlines_lie_on_the_tiles_edges_around_their_numbers(render_once, mosaic):
    path = mosaic([np.zeros((3, 18, 24), np.uint16)] * 2, [(0, 0, 0), (16, 0, 0)])
    view = VIEW | {"size": (440, 220), "pixel_size": 0.1}
    drawn = render_once(path, tile_outlines=1, **view).rgb.max(-1) > 0
    for line, edges in (drawn[60], [20, 180, 260, 420]), (drawn[:, 60], [20, 200]):
        distances = np.abs(np.flatnonzero(line)[:, None] + 0.5 - edges)
        assert distances.min(0).max() < 1 and distances.min(1).max() < 2
    assert drawn[100:120, 130:150].any() and drawn[100:120, 290:310].any()


def test_marks_that_cannot_show_are_warned_of(render_once, mosaic):
    render_once(WHOLE, tile_outlines=1)
    assert any("no tiles to tell apart" in message for message in render_once.messages)
    render_once(mosaic([WHOLE] * 2, [(0, 0, 0), (16, 0, 0)]), mode="mean", tile_colors=1, **VIEW)
    assert any("no effect in the mode mean" in message for message in render_once.messages)
