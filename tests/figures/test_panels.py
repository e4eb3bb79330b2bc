"""Panels, supersampling and large pictures."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage

from support import phantoms
from support.files import read_png, write_hyperstack
from support.library import LibraryError

VOLUME = phantoms.noise((20, 30, 50))
CHANNELS = np.stack([VOLUME, VOLUME[::-1, ::-1] // 2, VOLUME[:, :, ::-1]])
GAP = 2


def test_ortho_panels_are_the_three_projections(render):
    frame = render(VOLUME, panels="ortho", window=(0, 65535))
    expected = np.full((30 + GAP + 20, 50 + GAP + 20), np.nan)
    expected[:30, :50] = VOLUME.max(0)
    expected[-20:, :50] = VOLUME.max(1)
    expected[:30, -20:] = VOLUME.max(2).T
    assert_array_equal(frame.values, expected)
    shown = ~np.isnan(expected)
    assert_allclose(frame.rgb[shown, 0], expected[shown] / 257, atol=0.51)


@pytest.mark.parametrize("options", [{}, {"size": "300x170"}, {"azimuth": 30, "elevation": 50}])
def test_a_ball_has_one_size_in_all_ortho_panels_and_lines_up(render, options):
    z, y, x = np.indices((20, 60, 80))
    ball = (np.hypot(np.hypot(x - 50, y - 25), 3 * (z - 9)) < 18).astype(np.uint16)
    frame = render((ball * 99, (1, 1, 3)), panels="ortho", **options)
    labels, count = ndimage.label(frame.values > 50)
    areas = np.bincount(labels.ravel())[1:] * frame.pixel_size**2
    assert count == 3
    assert_allclose(areas, np.pi * 18**2, rtol=0.08)
    centres = np.array(ndimage.center_of_mass(labels > 0, labels, (1, 2, 3)))
    front = centres[centres.sum(1).argmin()]
    assert ((abs(centres - front) < 0.7).sum(0) == 2).all()


def test_ortho_slices_cross_at_the_centre(render):
    values = render(VOLUME[1:, 1:, 1:], panels="ortho", mode="slice").values
    assert_allclose(values[:29, :49], VOLUME[10, 1:, 1:], rtol=1e-6)
    assert_allclose(values[-19:, :49], VOLUME[1:, 15, 1:], rtol=1e-6)
    assert_allclose(values[:29, -19:], VOLUME[1:, 1:, 25].T, rtol=1e-6)


@pytest.mark.parametrize("color", ["auto", "red,viridis,#0080ff"])
def test_channel_panels_are_each_channel_and_their_merge(render, color):
    merge = render(CHANNELS, color=color)
    panels = render(CHANNELS, color=color, panels="channels").rgb
    assert panels.shape == (30, 4 * 50 + 3 * GAP, 3)
    assert_array_equal(panels[:, -50:], merge.rgb)
    for c, name in enumerate(color.replace("auto", "cyan,magenta,yellow").split(",")):
        alone = render(CHANNELS[c], color=name, window=merge.windows[c]).rgb
        assert_array_equal(panels[:, c * (50 + GAP) :][:, :50], alone)


def test_channel_panels_take_the_rows_that_suit_the_size(render):
    columns = [
        render(CHANNELS, panels="channels", size=size).scene["columns"]
        for size in ("600x100", "300x200", "100x400")
    ]
    assert columns == [4, 2, 1]
    assert render(CHANNELS, panels="channels", columns=3).rgb.shape[:2] == (62, 154)


@pytest.mark.parametrize("panels", ["ortho", "channels"])
@pytest.mark.parametrize("more", [(), ("--size", "333x211", "--supersample", 2, "--mode", "sum")])
def test_a_figure_comes_back_from_its_png(spimray, panels, more):
    write_hyperstack("a.tif", np.moveaxis(CHANNELS, 0, 1), "ZCYX", pixel=0.3)
    words = ("--panels", panels, "--scale-bar", "--box", "--color-bar", "--channel-names", *more)
    assert spimray("render", "a.tif", *words, "-v", "-o", "a.png").stderr.count("loaded ch") == 3
    spimray("render", "--scene", "a.png", "-o", "b.png")
    assert_array_equal(read_png("b.png"), read_png("a.png"))


@pytest.mark.parametrize("camera", [{}, {"perspective": 30}])
def test_a_supersampled_pixel_is_the_mean_of_its_block(render, camera):
    view = {"azimuth": 30, "roll": 10, "bits": 16, **camera}
    fine = render(VOLUME, size="180x120", pixel_size=0.4, **view).rgb
    smooth = render(VOLUME, size="60x40", pixel_size=1.2, supersample=3, **view)
    assert_allclose(smooth.rgb, fine.reshape(40, 3, 60, 3, 3).mean((1, 3)), atol=2)
    assert_array_equal(smooth.values, render(VOLUME, size="60x40", pixel_size=1.2, **view).values)


def test_supersampling_leaves_no_dark_fringe_on_transparency(render):
    options = {"roll": 20, "background": "transparent", "color": "red", "window": (0, 1)}
    rgba = render(np.ones((2, 20, 20), np.uint16), supersample=4, **options).rgba
    assert len(np.unique(rgba[..., 3])) > 10 and (rgba[rgba[..., 3] > 0, 0] == 255).all()


def test_a_figure_is_the_same_in_tiles(render, new_renderer):
    options = {"size": "900x700", "panels": "ortho", "supersample": 2, "box": 1, "azimuth": 20}
    tiled = new_renderer(memory=2 << 20)(VOLUME, layers=0, **options)
    assert tiled.peak_device_bytes <= 2 << 20
    assert_allclose(tiled.rgb, render(VOLUME, layers=0, **options).rgb, atol=1)


@pytest.mark.parametrize(
    ("options", "saying"),
    [
        ({"size": "16384x16384", "supersample": 4}, "'supersample'.*lower it"),
        ({"size": "3x3", "panels": "ortho"}, "no room for 3 panels"),
        ({"panels": "ortho", "modelview": np.eye(4), "projection": np.eye(4)}, "camera's angles"),
    ],
)
def test_a_figure_that_cannot_be_made_is_refused(render, options, saying):
    with pytest.raises(LibraryError, match=saying):
        render(VOLUME, **options)
