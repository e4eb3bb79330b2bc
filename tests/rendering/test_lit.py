"""The mode lit: its flat light against closed forms and the reference, and what shading must do."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage

from reference.caster import Cast, lit
from support import phantoms
from support.library import DEPTH, VALUES

FLAT = {"mode": "lit", "light": "flat", "bits": 16, "window": (0, 40000)}
SHAPE = (30, 34, 38)
CAMERAS = [
    {"azimuth": 215, "elevation": 25, "roll": 10},
    {"azimuth": 45, "elevation": -35.26438968, "crop": (3, 30, 0, 34, 5, 30)},
    {"azimuth": 100, "perspective": 50, "clip": (1, 1, 0.5, 45)},
]


def shares(frame):
    return frame.rgb / 65535


@pytest.fixture(scope="module")
def pair():
    return np.stack([phantoms.blobs(SHAPE, seed, width=5) for seed in (1, 2)])


@pytest.mark.parametrize(
    ("curve", "a"), [("auto", 0.25), ("0:0,1:1", 0.5), ("0.6:0.3,0.8:1", 0.3), ("0:1,0.4:0", 0)]
)
def test_an_even_block_follows_beers_law(render_once, curve, a):
    block = np.full((10, 8, 20), 20000, np.uint16)
    look = {"opacity": 12, "opacity_curve": curve, "color": "#ff8000", "background": "blue"}
    frame = render_once(block, **FLAT, **look, layers=VALUES | DEPTH)
    left = np.exp(-12 * a * 10 / 20)
    assert_allclose(frame.values, 1 - left, atol=1e-4)
    assert_allclose(shares(frame)[4, 9], [1 - left, (1 - left) * 128 / 255, left], atol=1e-3)
    assert_allclose(frame.depth, np.log(2) * 20 / (12 * a) - 5 if a else np.nan, atol=1e-3)


def test_what_is_in_front_hides_what_is_behind(render_once):
    walls = np.zeros((2, 20, 6, 6), np.uint16)
    walls[0, 2:8], walls[1, 12:18] = 40000, 40000
    for azimuth, seen in (0, [1, 0, 0]), (180, [0, 1, 0]):
        frame = render_once(walls, **FLAT, color="red,green", azimuth=azimuth)
        assert_allclose(shares(frame)[3, 3], seen, atol=0.005)
    assert_allclose(shares(render_once(walls, **FLAT, color="none,green"))[3, 3, 1], 1, atol=0.005)


@pytest.mark.parametrize("camera", CAMERAS, ids=str)
def test_two_channels_agree_with_the_reference(render, pair, camera):
    view = {"size": (26, 24), "pixel_size": 2.1, "voxel_size": (1, 1, 1.5), **camera}
    curves = [np.square, lambda n: np.interp(n, [0.1, 0.3, 0.6], [0, 0.8, 0.2])]
    colors = np.array([[1, 0, 1], [0, 1, 0]])
    color, opacity = lit([Cast(each, **view) for each in pair], (0, 40000), (30, 8), curves, colors)
    look = {"opacity": (30, 8), "opacity_curve": "auto;0.1:0,0.3:0.8,0.6:0.2"}
    frame = render(pair, **FLAT, **look, color="magenta,green", **view)
    assert opacity.max() > 0.9
    assert_allclose(np.nan_to_num(frame.values[0]), opacity, atol=0.02)
    assert_allclose(shares(frame), color, atol=0.02)


def test_a_map_is_looked_up_at_the_windowed_value(render_once):
    ramp = np.tile(np.linspace(8000, 40000, 9).astype(np.uint16), (9, 2, 1))
    frame = render_once(ramp, **FLAT, color="viridis", opacity=1e4)
    plain = render_once(ramp, window=(0, 40000), bits=16, color="viridis")
    assert_allclose(shares(frame), shares(plain), atol=0.005)


def test_channels_of_other_types_and_grids_lie_where_they_should(render_once):
    fine = phantoms.ball((32, 32, 32), (10, 16, 16), 5)
    coarse = (phantoms.ball((16, 16, 16), (22, 16, 16), 5, (2, 2, 2)) // 200).astype(np.uint8)
    look = {**FLAT, "window": (20000, 22000, 100, 110), "color": "red,green"}
    seen = shares(render_once((fine, (1, 1, 1)), (coarse, (2, 2, 2)), **look))
    for part, x in enumerate((10, 22)):
        assert_allclose(ndimage.center_of_mass(seen[..., part]), (15.5, x - 0.5), atol=0.1)
        assert seen[..., part].sum() == pytest.approx(np.pi * 25, rel=0.2)


def ball_over_floor():
    volume = phantoms.ball((64, 64, 64), (32, 32, 24), 9)
    volume[44:] = 40000
    return volume


@pytest.mark.parametrize(
    ("light", "towards"), [("studio", (-1, -1)), ("40,0", (0, 1)), ("0,-40", (1, 0))]
)
def test_a_ball_is_bright_towards_the_light_and_casts_its_shadow_away(render_once, light, towards):
    frame = render_once(ball_over_floor(), mode="lit", window=(18000, 24000), light=light)
    grey, way = frame.rgb.mean(-1), np.array(towards) / np.hypot(*towards)

    def at(distance):
        return grey[tuple((32 + distance * way).astype(int))]

    assert at(5) > 1.3 * at(-6)
    assert at(17) > 1.3 * at(-17)


def test_a_cut_face_and_a_smooth_surface_show_no_stripes(render_once):
    look = {"mode": "lit", "azimuth": 23, "elevation": 17, "size": (96, 96), "pixel_size": 0.25}
    block = np.full((48, 48, 48), 30000, np.uint16)
    face = render_once(block, window=(0, 30000), clip=(0.3, 0.2, -1, -6), **look)
    ball = render_once(phantoms.ball(block.shape, (24, 24, 24), 20), window=(2e4, 22e3), **look)
    assert np.ptp(face.rgb[16:-16, 16:-16, 1]) <= 1 and face.rgb.min() > 40
    grey = ball.rgb.mean(-1)
    assert np.abs(grey - ndimage.gaussian_filter(grey, 2))[8:-8, 8:-8].max() < 2.5


def test_a_turn_does_not_flicker(render_once, pair):
    look = {"mode": "lit", "elevation": 20, "size": (64, 64), "pixel_size": 0.8}
    means = [render_once(pair[0], azimuth=43 + step / 2, **look).rgb.mean() for step in range(9)]
    assert np.abs(np.diff(means, 2)).max() < 0.003 * np.mean(means)


@pytest.mark.parametrize("camera", CAMERAS[::2], ids=str)
def test_bricks_give_the_resident_picture(render_once, new_renderer, camera):
    volume = phantoms.blobs((150, 160, 170), width=22)
    options = {"mode": "lit", "size": (48, 40), **camera, "clip": "auto"}
    small = new_renderer(memory=6 << 20)
    streamed, resident = small(volume, exact=1, **options), render_once(volume, **options)
    assert any(message.endswith("bricks") for message in small.messages)
    assert resident.rgb.max() > 150
    assert_allclose(streamed.rgb, 1.0 * resident.rgb, atol=5)
    assert np.abs(streamed.rgb - 1.0 * resident.rgb).mean() < 0.3


def test_tiles_and_parts_change_nothing(render_once, new_renderer, pair):
    options = {**FLAT, **CAMERAS[0], "size": (150, 130)}
    whole = render_once(pair[0], **options)
    assert_array_equal(new_renderer(memory=400 << 10)(pair[0], **options).rgba, whole.rgba)
    for part in range(3):
        last = render_once(pair[0], part=part, parts=3, viewport=1, **options)
    assert_array_equal(last.rgba, whole.rgba)


def test_the_automatic_window_and_level_outline_a_specimen_in_haze(render_once):
    rng = np.random.default_rng(0)
    inside = phantoms.distance((48, 48, 48), (24, 24, 24)) < 14
    volume = rng.poisson(300 + 900 * ndimage.gaussian_filter(1.0 * inside, 1)).astype(np.uint16)
    volume[2, 3, 4] = 60000
    for mode in "lit", "iso":
        frame = render_once(volume, mode=mode)
        assert (frame.rgb.max(-1) > 40).sum() == pytest.approx(np.pi * 14**2, rel=0.12)
    assert 500 < np.ravel(frame.scene["iso"])[0] < 1000
