"""Colour maps, lookup tables, inverted display and the shading of blends."""

from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from support.files import read_png, write_stack
from support.library import LibraryError

RAMP = np.arange(256, dtype=np.uint16)[None]
TABLE = np.random.default_rng(1).integers(0, 256, (256, 3), np.uint8)

# Entries 0, 64, 128, 192 and 255 of the published maps, and how far a fit may stray from them.
PUBLISHED = {
    "viridis": ("440154 3b528b 21918c 5ec962 fde725", 2),
    "magma": ("000004 51127c b73779 fc8961 fcfdbf", 2),
    "inferno": ("000004 57106e bc3754 f98e09 fcffa4", 2),
    "turbo": ("30123b 28bceb a4fc3c fb7e21 7a0403", 4),
    "fire": ("000000 9200d2 f04f00 ffcd00 ffffff", 4),
    "ice": ("009c8c 32abea d95cf5 fa407b e6001b", 6),
}


def colors_of(render, color, **options):
    return render(RAMP, window=(0, 255), color=str(color), layers=0, **options).rgb[0].astype(int)


@pytest.mark.parametrize("name", PUBLISHED)
def test_a_map_follows_the_published_one(render, name):
    entries, tolerance = PUBLISHED[name]
    expected = np.frombuffer(bytes.fromhex(entries), np.uint8).reshape(5, 3)
    assert_allclose(colors_of(render, name)[[0, 64, 128, 192, 255]], expected, atol=tolerance)


@pytest.mark.parametrize("name", ["viridis", "magma", "inferno"])
def test_the_uniform_maps_grow_lighter_evenly(render, name):
    linear = ((colors_of(render, name)[32::16] / 255 + 0.055) / 1.055) ** 2.4
    steps = np.diff(np.cbrt(linear @ (0.2126, 0.7152, 0.0722)))
    assert_allclose(steps, steps.mean(), rtol=0.25)


def rows(table, line):
    return "".join(line.format(i, *entry) for i, entry in enumerate(table)).encode()


@pytest.mark.parametrize(
    "content",
    [
        TABLE.T.tobytes(),
        b"ICOL\0\0\1\0".ljust(32, b"\0") + TABLE.T.tobytes(),
        rows(TABLE, "{1} {2} {3}\n"),
        b"Index\tRed\tGreen\tBlue\r\n" + rows(TABLE, "{0}\t{1}\t{2}\t{3}\r\n"),
    ],
    ids=["raw", "header", "text", "listing"],
)
def test_each_kind_of_lookup_table_is_read(render, tmp_path, content):
    (tmp_path / "my.lut").write_bytes(content)
    assert_array_equal(colors_of(render, tmp_path / "my.lut"), TABLE)


@pytest.mark.parametrize("content", [bytes(700), b"1 2\n3 4\n", b"0 0 0\n1 2 300\n", b"ICOL" * 9])
def test_a_damaged_lookup_table_is_refused(render, tmp_path, content):
    (tmp_path / "my.lut").write_bytes(content)
    with pytest.raises(LibraryError, match="my.lut' is no lookup table"):
        colors_of(render, tmp_path / "my.lut")


def test_a_stored_scene_finds_its_lookup_table(spimray):
    Path("out").mkdir()
    Path("my.lut").write_bytes(TABLE.T.tobytes())
    spimray(
        "render",
        write_stack("a.tif", RAMP),
        "--color",
        "my.lut",
        "--window",
        "0:255",
        "-o",
        "out/a.png",
    )
    spimray("render", "--scene", "a.png", "-o", "b.png", cwd="out")
    assert_array_equal(read_png("out/b.png")[0], TABLE)


@pytest.mark.parametrize("name", ["hot", "viridis"])
def test_a_map_keeps_its_colours_on_any_background(render, name):
    assert_array_equal(colors_of(render, name, background="white"), colors_of(render, name))


def test_inverted_channels_are_inks_on_white(render):
    n, full = RAMP[0], np.full(256, 255)
    assert_array_equal(colors_of(render, "gray", invert=1).T, [255 - n] * 3)
    assert_array_equal(colors_of(render, "magenta", invert=1).T, [full, 255 - n, full])
    red, green, blue = colors_of(render, "green", invert=1)[-1]
    assert red == blue == 0 and 140 < green < 190
    both = colors_of(render, "green,magenta", channels="0,0", invert=1)
    assert (both[0] == 255).all() and not both[-1].any()


@pytest.mark.parametrize("name", ["hot", "viridis"])
def test_an_inverted_map_runs_backwards(render, name):
    assert_allclose(colors_of(render, name, invert=1), colors_of(render, name)[::-1], atol=1)


def test_inverted_and_transparent_is_black_ink(render):
    rgba = render(RAMP, window=(0, 255), invert=1, background="transparent").rgba[0]
    assert_array_equal(rgba[:, 3], RAMP[0])
    assert not rgba[:, :3].any()


def stepped_slab():
    """Its left half stands out towards the camera."""
    volume = np.zeros((40, 96, 192), np.uint16)
    volume[24:] = volume[16:, :, :96] = 100
    return volume


def test_an_inverted_surface_keeps_its_light(render):
    options = {"mode": "iso", "iso": 50, "color": "orange", "azimuth": 30}
    inverted = render(stepped_slab(), invert=1, **options).rgb
    assert_array_equal(inverted, render(stepped_slab(), background="white", **options).rgb)


def test_the_colour_none_hides_a_channel_but_keeps_its_values(render):
    options = {"channels": "0,0", "mode": "iso,max", "window": (0, 200), "iso": 50}
    frame = render(stepped_slab(), color="none,red", **options)
    assert (frame.rgb == (128, 0, 0)).all() and np.isfinite(frame.values).all()


def test_occlusion_darkens_the_crease_of_a_blend_and_leaves_its_values(render):
    options = {"mode": "blend", "opacity": 400, "window": (0, 100)}
    plain, shaded = (render(stepped_slab(), occlusion=on, **options) for on in (0, 1))
    assert_allclose(shaded.values, plain.values, rtol=1e-6)
    share = shaded.rgb[48, :, 0] / plain.rgb[48, :, 0]
    assert share[96:99].max() < 0.85
    assert_allclose(np.r_[share[10:85], share[110:180]], 1, atol=0.01)


def test_supersampling_keeps_the_width_of_a_crease(render):
    options = {"mode": "iso", "iso": 50, "occlusion": 1, "size": "1152x48", "pixel_size": 1 / 6}
    plain, smooth = (render(stepped_slab(), supersample=n, **options).rgb[24, :, 0] for n in (1, 4))
    widths = [(row < 0.97 * row[-50]).sum() for row in (plain, smooth)]
    assert widths[0] > 10
    assert_allclose(*widths, rtol=0.25)
