"""Overlays. Text is read back by comparing it with the same words as a caption, and captions are
compared with Pillow's rendering of the font."""

import re

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image, ImageDraw, ImageFont
from scipy import ndimage, signal

from support import phantoms
from support.files import read_png, write_hyperstack
from support.library import LibraryError
from support.paths import BUILD

DARK = np.zeros((4, 200, 400), np.uint16)
OVER = {"margins": (0, 0, 0, 0)}
PLAIN = {"window": (0, 1), "font_size": 20, **OVER}
FONT = re.search("SPIMRAY_FONT:FILEPATH=(.*)", (BUILD / "CMakeCache.txt").read_text())[1]
ALL = {name: "true" for name in "scale_bar box axes color_bar channel_names time_stamp".split()}


def trimmed(ink):
    rows, columns = np.nonzero(ink)
    return ink[rows.min() : rows.max() + 1, columns.min() : columns.max() + 1].astype(float)


def likeness(ink, words):
    """The best correlation of some ink with the words in the size of `PLAIN`, at any shift."""
    fine, best = Image.new("L", (4000, 320)), 0
    ImageDraw.Draw(fine).text((16, 240), words, 255, ImageFont.truetype(FONT, 160), "ls")
    for shift in range(8):
        model, found = (
            trimmed(np.roll(fine, shift, 1).reshape(40, 8, -1, 8).mean((1, 3))),
            trimmed(ink),
        )
        overlap = signal.correlate(found, model, method="fft").max()
        best = max(best, overlap / np.linalg.norm(found) / np.linalg.norm(model))
    return best


def reads(ink, words):
    return likeness(ink, words) > 0.985


def bar_and_label(frame):
    ink = frame.rgb[..., 0]
    row = np.nonzero(ink)[0].max()
    top = row - np.argmin((ink[row::-1] == ink[row]).all(1))
    return ink[row].sum() / 255, ink[: top + 1]


@pytest.mark.parametrize(
    ("options", "length", "words"),
    [
        ({"voxel_size": (0.7, 0.7, 2)}, 50, "50 µm"),
        ({"voxel_size": (0.7, 0.7, 2), "zoom": 3, "azimuth": 20, "size": "400x200"}, 20, "20 µm"),
        ({"voxel_size": (0.003, 0.003, 1)}, 0.2, "200 nm"),
        ({"voxel_size": (26, 26, 1)}, 2000, "2 mm"),
        ({"voxel_size": (0.3, 0.3, 1), "scale_bar": "37.5"}, 37.5, "37.5 µm"),
        ({"voxel_size": (3, 3, 1), "scale_bar": "0.25mm", "supersample": 2}, 250, "250 µm"),
        ({}, 100, "100 voxels"),
    ],
)
def test_the_scale_bar_is_as_long_as_its_label_says(render, options, length, words):
    frame = render(DARK, **{"scale_bar": "true", **PLAIN, **options})
    pixels, label = bar_and_label(frame)
    assert_allclose(pixels, length / frame.pixel_size, atol=0.01)
    assert reads(label, words)


@pytest.mark.parametrize(("width", "length"), [(64, 60), (30, 7), (17, 17)])
def test_the_bar_is_whole_in_a_narrow_picture(render, width, length):
    frame = render(DARK[..., :width], scale_bar=str(length), window=(0, 1), **OVER)
    assert bar_and_label(frame)[0] == length


def test_reading_tells_one_digit_from_another(render):
    _, label = bar_and_label(render(DARK, scale_bar="100", **PLAIN))
    assert reads(label, "100 voxels") and not reads(label, "200 voxels")


@pytest.mark.parametrize(("wish", "warning"), [("5000", "too long"), ("20um", "no voxel size")])
def test_a_bar_that_cannot_be_drawn_gives_way_to_a_true_one(new_renderer, wish, warning):
    render = new_renderer()
    pixels, label = bar_and_label(render(DARK, scale_bar=wish, **PLAIN))
    assert pixels == 100 and reads(label, "100 voxels")
    assert any(warning in message for message in render.messages)


@pytest.mark.parametrize("wish", ["0", "-5", "5 miles", "nan", "um"])
def test_what_is_no_length_is_refused(render, wish):
    with pytest.raises(LibraryError, match="option 'scale-bar'.*is no length"):
        render(DARK, scale_bar=wish)


def test_overlays_change_pixels_and_never_layers(render):
    volume = phantoms.noise((20, 150, 200))
    plain = render(volume, azimuth=30, layers=3)
    drawn = render(volume, azimuth=30, layers=3, text="A", **ALL, **OVER)
    assert_array_equal(drawn.values, plain.values)
    assert_array_equal(drawn.depth, plain.depth)
    assert 0.01 < (drawn.rgb != plain.rgb).any(-1).mean() < 0.3


@pytest.mark.parametrize("name", ["scale_bar", "axes", "color_bar", "channel_names", "time_stamp"])
def test_overlays_scale_with_the_picture(render, name):
    small, large = (
        render(DARK, window=(0, 1), size=(600 * n, 450 * n), **{name: "true"}).rgb[..., 0]
        for n in (1, 3)
    )
    assert_allclose(np.divide(trimmed(large).shape, 3), trimmed(small).shape, atol=2)
    assert_allclose(large.mean(), small.mean(), rtol=0.15)
    assert len(np.unique(small)) > 30


def test_text_is_utf8_and_stays_text(render):
    words = "Ωµé %s {x} $(y) →"
    assert reads(render(DARK, text=words, **PLAIN).rgb[..., 0], words)


def test_text_breaks_at_line_ends_and_at_the_pictures_edge(render):
    ink = render(DARK, text="HH\n" + "HHHHHHHHHHH " * 4, **PLAIN).rgb[..., 0]
    assert ndimage.label(ink.any(1))[1] == 3 and not ink[:, -10:].any()


def test_a_character_that_the_font_lacks_is_reported(render):
    render(DARK, text="胚", **PLAIN)
    assert any("U+80DA" in message for message in render.messages)


@pytest.mark.parametrize(
    ("interval", "points", "time", "words"),
    [
        (0.02, 10, 3, "60 ms"),
        (0.25, 100, 6, "1.50 s"),
        (30, 100, 5, "2 min 30 s"),
        (120, 10, 7, "14 min"),
        (300, 100, 37, "3 h 05 min"),
        ("auto", 10, 7, "t = 7"),
    ],
)
def test_the_time_stamp_is_in_units_that_suit_the_series(render, interval, points, time, words):
    series = np.broadcast_to(DARK, (points, 1, *DARK.shape))
    frame = render(series, time=time, time_stamp="true", time_interval=interval, **PLAIN)
    assert reads(frame.rgb[..., 0], words)


def test_the_command_stamps_the_files_interval_and_stores_the_overlays(spimray):
    write_hyperstack("a.tif", np.stack([DARK] * 4), "TZYX", finterval=12)
    words = ("--window", "0:1", "--font-size", 20, "--time", 3, "--time-stamp")
    spimray("render", "--scale-bar", "a.tif", *words, "--size", "400x200", "-o", "a.png")
    assert reads(read_png("a.png")[:100, :, 0], "36 s")
    spimray("render", "--scene", "a.png", "-o", "b.png")
    assert_array_equal(read_png("b.png"), read_png("a.png"))
    spimray("render", "--scene", "a.png", "--scale-bar", "30", "-o", "c.png")
    assert read_png("c.png")[..., 0][183].sum() == 60 * 255


def test_channel_names_are_in_their_colours(render):
    options = {"channel_names": "Actin,DNA", "color": "green,magenta", **PLAIN}
    rgb = render(np.stack([DARK] * 2), **options).rgb
    assert reads(rgb[..., 1], "Actin") and reads(rgb[..., 0], "DNA")
    assert_array_equal(rgb[..., 0], rgb[..., 2])


@pytest.mark.parametrize(
    "look", [{"color": "viridis", "gamma": 0.5}, {"color": "magma", "invert": 1}, {"color": "red"}]
)
def test_the_colour_bar_shows_what_the_values_look_like(render, look):
    """Its row is found in a picture, and compared with a ramp through the same window."""
    rgb = render(DARK, color_bar="true", **PLAIN, **look).rgb
    ramp = np.linspace(0, 12900, 130).astype(np.uint16)[None]
    assert_allclose(rgb[20, 254:384], render(ramp, window=(0, 12900), **look).rgb[0], atol=1.5)


def test_the_colour_bar_is_labelled_with_the_window(render):
    ink = render(DARK, color_bar="true", window=(-20, 35000), font_size=20 / 0.78, **OVER).rgb[
        40:, :, 0
    ]
    assert reads(ink[:, :300], "\N{MINUS SIGN}20") and reads(ink[:, 300:], "35000")


@pytest.mark.parametrize("camera", [{}, {"perspective": 40}])
def test_the_box_runs_along_the_edges_of_the_crop(render, camera):
    edges = np.zeros((60, 80, 100), np.uint16)
    inner = edges[10:50, 5:75, 20:]
    inner[:] = sum(np.isin(i, (0, n - 1)) for i, n in zip(np.indices(inner.shape), inner.shape)) > 1
    view = {"azimuth": 33, "elevation": 21, "size": "200x200", "pixel_size": 0.8, **camera}
    lit = render(edges * 99, crop="20:,5:75,10:50", window=(0, 99), **view).rgb[..., 0] > 30
    box = render(edges * 0, crop="20:,5:75,10:50", box="true", **{**PLAIN, "font_size": 10}, **view)
    drawn = box.rgb[..., 0] > 20
    assert ndimage.distance_transform_edt(~drawn)[lit].max() < 3
    assert (ndimage.distance_transform_edt(~lit)[drawn] < 2).mean() > 0.6


def test_ticks_stand_at_round_world_coordinates(render):
    options = {"voxel_size": (0.5, 0.5, 1), "crop": "30:,:,:", "box": "true", **PLAIN}
    ink = render(DARK, **options).rgb[-5, :, 0].astype(float)
    ticks = ndimage.center_of_mass(ink, *(lambda x: (x[0], range(2, x[1])))(ndimage.label(ink)))
    assert_allclose(np.ravel(ticks) + 0.5, np.array([50, 100, 150]) / 0.5 - 30, atol=0.1)


def test_the_axes_point_where_the_world_does(render):
    view = {"azimuth": 40, "elevation": 25, "roll": 10, "size": "400x300", "pixel_size": 1}
    ink = render(DARK, axes="true", **PLAIN, **view).rgb[..., 0]
    origin = np.array([300 - 62, 62])
    for axis in range(3):
        arm = phantoms.spot((61, 61, 61), 30 + 30 * np.eye(3, dtype=int)[axis])
        tip = np.subtract(ndimage.center_of_mass(render(arm, **view).rgb[..., 0]), (149.5, 199.5))
        along = origin[:, None] + np.outer(tip, np.linspace(0, 1, 9))
        assert (ndimage.map_coordinates(ndimage.maximum_filter(ink, 2), along, order=0) > 200).all()


def test_overlays_suit_the_background_and_the_bits(render):
    on_black = render(DARK, text="Ag", **PLAIN).rgb[..., 0]
    for options in ({"background": "white"}, {"invert": 1}):
        assert_allclose(
            render(DARK, text="Ag", **PLAIN, **options).rgb[..., 0], 255 - on_black, atol=1
        )
    assert_allclose(render(DARK, text="Ag", bits=16, **PLAIN).rgb[..., 0] / 257, on_black, atol=1)
    clear = render(DARK, text="Ag", background="transparent", **PLAIN).rgba
    assert (clear[on_black == 255] == 255).all() and not clear[100:, :, 3].any()


@pytest.mark.parametrize("size", ["1x1", "3x200", "40x7"])
@pytest.mark.parametrize("camera", [{"zoom": 1e6}, {"zoom": 1e-3}, {"perspective": 179}])
def test_overlays_survive_any_picture(render, size, camera):
    frame = render(DARK, size=size, azimuth=20, text="x" * 5000, **ALL, **camera)
    assert "x".join(map(str, frame.rgb.shape[1::-1])) == size and (frame.rgba[..., 3] == 255).all()


def test_an_inverted_lit_volume_has_the_colours_of_its_bar(render):
    look = {"mode": "lit", "light": "flat", "color": "viridis", "invert": 1, "opacity": 1e5}
    bar = render(DARK, color_bar="true", **PLAIN, **look).rgb[20, 254:384]
    ramp = np.linspace(0, 12900, 130).astype(np.uint16)[None]
    assert_allclose(bar[20:], render(ramp, window=(0, 12900), **look).rgb[0, 20:], atol=1.5)


def test_a_lit_volumes_colour_map_hides_no_edge_of_the_box(render):
    empty = np.zeros((60, 80, 100), np.uint16)
    look = {"mode": "lit", "light": "flat", "background": "white", "azimuth": 33, "elevation": 21}
    plain, mapped = (render(empty, box="true", color=each, **look) for each in ("red", "viridis"))
    assert (plain.rgb == mapped.rgb).all()
