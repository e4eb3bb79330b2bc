"""Shading and bleaching are undone as their formulas say."""

from pathlib import Path

import numpy as np
import pytest
import tifffile
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage

import spimray as package
from reference.filters import noise
from support.library import LibraryError
from support.placed import write_staged

Y, X = np.ogrid[:18, :24]
FLAT = (900 - 2 * (Y - 8) ** 2 - (X - 13) ** 2).astype(np.uint16)
DARK = (100 + (X + Y) % 7).astype(np.uint16)


@pytest.mark.parametrize("dark", ["100.5", "@d"])
@pytest.mark.parametrize("planes", [1, 5])
def test_flat_field_is_its_formula(run, dark, planes):
    data = noise((5, 18, 24), "uint16")
    flat = FLAT + 50 * np.arange(planes, dtype=np.uint16)[:, None, None]
    result = run(data, f"flat-field:flat=@f:dark={dark}", f=flat, d=DARK)
    expected = (data - (1.0 * DARK if dark == "@d" else 100.5)) / (flat / flat.mean())
    assert_allclose(result, expected, 1e-6)
    assert not any("flat-field" in message for message in run.messages)


def test_what_cannot_be_divided_by_is_left_out_with_one_warning(run_once):
    data, flat = noise((2, 1, 3, 18, 24), "uint16"), FLAT.astype(np.float32)
    flat[3, :4] = 0, -1, np.nan, np.inf
    is_usable = np.isfinite(flat) & (flat > 0)
    expected = data / np.where(is_usable, flat / flat[is_usable].mean(), 1)
    assert_allclose(run_once(data, "flat-field:flat=@f", f=flat), expected, 1e-6)
    assert sum("in 4 of its" in message for message in run_once.messages) == 1
    with pytest.raises(LibraryError, match="no value above 0"):
        run_once(data, "flat-field:flat=@f", f=0 * FLAT)
    with pytest.raises(LibraryError, match="key 'dark'.* 23 x 18"):
        run_once(data, "flat-field:flat=@f:dark=@d", f=FLAT, d=DARK[:, 1:])


def test_each_tile_is_flattened_before_fusion_and_both_images_are_inputs(spimray):
    whole, corners = (
        noise((3, 30, 40), "float32") + 2,
        [(0, 0, 0), (16, 0, 0), (0, 12, 0), (16, 12, 0)],
    )
    tiles = [whole[:, y : y + 18, x : x + 24] * (FLAT / FLAT.mean()) + DARK for x, y, _ in corners]
    write_staged("tiles.ome.tif", np.float32(tiles), corners, (1, 1, 1))
    tifffile.imwrite("f.tif", FLAT)
    tifffile.imwrite("d.tif", DARK)
    words = "filter", "tiles.ome.tif", "--series", "all", "-f", "flat-field:flat=@f.tif:dark=@d.tif"
    spimray(*words, "-o", "out.tif")
    assert_allclose(tifffile.imread("out.tif"), whole, 1e-5, 1e-4)
    spimray.fails(*words, "-o", "d.tif", "--overwrite", saying="input", status=2)


def test_padding_stays_padding_under_a_dark_level(run_once):
    turned = run_once(noise((2, 18, 24), "float32") + 200, "rotate:angle=30")
    steps = "rotate:angle=30", "flat-field:flat=@f:dark=100"
    result = run_once(
        noise((2, 18, 24), "float32") + 200, *steps, f=np.ones(turned.shape[1:], "f4")
    )
    assert_allclose(result, np.where(turned, turned - 100, 0), 1e-6)


def test_a_scene_finds_both_images_and_channels_choose(spimray):
    data = noise((3, 2, 18, 24), "uint16")
    tifffile.imwrite("in.tif", data, imagej=True)
    tifffile.imwrite("f.tif", FLAT)
    tifffile.imwrite("d.tif", DARK)
    step = "flat-field:flat=@f.tif:dark=@d.tif:channels=1"
    spimray("render", "in.tif", "-f", step, "--save-scene", "s.json", "-o", "a.png")
    Path("elsewhere").mkdir()
    spimray("filter", "--scene", "../s.json", "-o", "../out.tif", cwd="elsewhere")
    result = tifffile.imread("out.tif")
    assert_array_equal(result[:, 0], data[:, 0])
    assert_allclose(result[:, 1], (1.0 * data[:, 1] - DARK) * FLAT.mean() / FLAT, 1e-6)
    spimray.fails(
        "filter",
        "in.tif",
        "-f",
        "flat-field:flat=@f.tif:dark=d.tif",
        "-o",
        "b.tif",
        saying="or @ and a file",
        status=2,
    )


def test_python_takes_a_number_or_an_array_for_dark():
    data = noise((2, 18, 24), "uint16")
    for dark in np.uint16(100), DARK:
        result = package.filters.flat_field(data, flat=FLAT, dark=dark)
        assert_allclose(result, (1.0 * data - dark) * FLAT.mean() / FLAT, 1e-6)


def fading(is_sparse):
    """Two channels that fade at their own rates, above an offset of 100."""
    specimen = ndimage.gaussian_filter(noise((30, 70, 90), "uint16").astype(float), 3)
    specimen = np.maximum(specimen - np.percentile(specimen, 99 if is_sparse else 0), 0)
    left = np.array([[1, 1], [0.7, 0.9], [0.3, 0.8]])
    return left[..., None, None, None] * specimen * (1000 / specimen.max()) + 100, left


@pytest.mark.parametrize("is_sparse", [False, True])
def test_bleach_finds_the_background_under_noise(run, is_sparse):
    clean, left = fading(is_sparse)
    grain = np.random.default_rng(1).normal(0, 3, clean.shape)
    data = np.round(clean + grain).astype(np.uint16)
    result = run(data, "bleach")
    assert_array_equal(result[0], data[0])
    assert_allclose(result, clean[:1] + (data - clean) / left[..., None, None, None], 0.02, 5)


def test_bleach_takes_a_given_background_whatever_the_tiles_and_skips_padding(shared_filters):
    data = fading(False)[0].astype(np.float32)
    data[2, 1] = 100
    run = shared_filters()
    result = run(data, "bleach:background=100")
    assert_allclose(result[:2], data[[0, 0]], 1e-5)
    assert_array_equal(result[2, 1], 100)
    assert "time point 2 has nothing above its background in channel 1" in "\n".join(run.messages)
    steps = "rotate:angle=30", "bleach"
    turned = run(data[:2], *steps)
    assert_allclose(turned[1], turned[0], 1e-4)
    assert_array_equal(shared_filters(memory=1 << 19)(data[:2], *steps), turned)
