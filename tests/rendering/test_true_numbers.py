"""Digits that a float, a block or a long ray could lose."""

import numpy as np
import pytest
import tifffile
from numpy.testing import assert_allclose, assert_array_equal

from support import files, phantoms

TURNED = {"azimuth": 30, "elevation": 20}
AS_IT_IS_OR_FILTERED = pytest.mark.parametrize("more", [{}, {"filter": "flip:axis=z"}])


@pytest.mark.parametrize("mode", ["mean", "sum"])
def test_a_long_bright_ray_loses_nothing(render, mode):
    volume = np.random.default_rng(2).integers(60000, 60100, (2000, 4, 4), np.uint16)
    expected = getattr(volume, mode)(0)
    assert_allclose(render(volume, mode=mode).values, expected, rtol=2e-7)


def test_a_long_oblique_ray_keeps_a_constant(render):
    frame = render(np.full((2000, 40, 40), 61234, np.uint16), mode="mean", azimuth=0.7)
    assert np.nanmax(np.abs(frame.values - 61234)) < 0.02


@AS_IT_IS_OR_FILTERED
@pytest.mark.parametrize("dtype", ["uint8", "int16"])
def test_blocks_hold_their_means_unrounded(render, dtype, more):
    counts = (np.random.default_rng(3).random((16, 16, 24)) < 0.1).astype(dtype)
    frame = render(counts, mode="sum", reduce=(2, 2, 4), pixel_size=2, **more)
    assert_allclose(frame.values, counts.sum(0).reshape(8, 2, 12, 2).mean((1, 3)), rtol=1e-5)


@pytest.mark.parametrize("more", [{}, {"filter": "flip:axis=z"}, {"exact": "true"}])
def test_blocks_with_gaps_keep_the_total_of_their_data(new_renderer, more):
    rng = np.random.default_rng(6)
    volume = np.where(rng.random((43, 48, 64)) < 0.3, np.nan, rng.random((43, 48, 64)))
    volume[9:16] = np.nan
    render = new_renderer(memory=64 << 10 if "exact" in more else 0)
    frame = render(volume, mode="sum", reduce=(2, 2, 4), pixel_size=2, **more)
    expected = np.nansum(volume, 0).reshape(24, 2, 32, 2).mean((1, 3))
    assert_allclose(frame.values, expected, rtol=1e-5)


def test_a_level_of_a_pyramid_sums_in_steps_of_the_full_resolution(spimray):
    files.write_hyperstack("in.tif", np.full((16, 16, 16), 10, np.uint16), pixel=2)
    spimray("convert", "in.tif", "-o", "in.ome.zarr")
    spimray("render", "in.ome.zarr", "--level", 1, "--mode", "sum", "--values", "v.tif")
    assert_allclose(tifffile.imread("v.tif"), 160)


@pytest.mark.parametrize("mode", ["max", "mean", "iso", "blend"])
@pytest.mark.parametrize(
    ("dtype", "offset", "scale"), [("float64", 1e9, 1e-4), ("uint32", 4e9, 1), ("int32", -2e9, 1)]
)
def test_small_differences_on_a_large_offset_show(render_once, dtype, offset, scale, mode):
    plain = phantoms.blobs((20, 24, 28)) // 64
    lifted = (plain * float(scale) + offset).astype(dtype)
    window = np.array([20, 400])
    expected = render_once(plain.astype(np.float32), mode=mode, window=window, **TURNED)
    frame = render_once(lifted, mode=mode, window=window * scale + offset, **TURNED)
    assert np.abs(frame.rgb.astype(int) - expected.rgb).max() <= 1
    assert_allclose(frame.values, expected.values.astype(float) * scale + offset, rtol=2e-7)


@AS_IT_IS_OR_FILTERED
def test_their_automatic_window_is_in_the_datas_units(render_once, more):
    volume = 1e9 + np.random.default_rng(4).random((3, 20, 20))
    frame = render_once(volume, **more)
    assert_allclose(frame.windows[0] - 1e9, np.percentile(volume.max(0) - 1e9, [1, 99.9]), 1e-5)
    assert_array_equal(frame.values, volume.max(0).astype(np.float32))
    assert len(np.unique(frame.rgb)) > 100


def test_large_labels_keep_their_numbers_and_colours_of_their_own(render):
    numbers = [1, 2**24 - 1, 2**24, 2**24 + 1, 2**24 + 2, 2**31, 2**31 + 1, 2**32 - 2, 2**32 - 1]
    labels = np.array(numbers, np.uint32).reshape(1, 1, -1)
    frame = render(labels, filter="remove-small:size=1")
    assert_array_equal(frame.values, labels[0].astype(np.float32))
    assert len(np.unique(frame.rgb[0], axis=0)) == len(numbers)
    assert any("rounds labels" in message for message in render.messages)


@pytest.mark.parametrize("more", [(), ("-f", "flip"), ("--exact", "--device-memory", "64K")])
@pytest.mark.parametrize(("dtype", "value"), [("f4", np.inf), ("f4", -np.inf), ("f8", 1e50)])
def test_voxels_that_no_float_holds_are_named_even_when_quiet(spimray, dtype, value, more):
    volume = phantoms.noise((20, 30, 40), dtype)
    for volume[7, 8, 9] in (np.nan, value):
        done = spimray("render", files.write_stack("in.tif", volume), *more, "-q", "-o", "a.png")
        assert ("infinite" in done.stderr) == (volume[7, 8, 9] == value)


@pytest.mark.parametrize(
    ("words", "saying"),
    [
        (("render", "--device-memory", "64K", "-o", "a.png"), "downsampled"),
        (("render", "-o", "a.png"), "shrunk to 4096"),
        (("movie", "--frames", 1, "-o", "frames/"), "shrunk to 4096"),
        (("render", "--size", "50x8", "--supersample", 2, "-o", "a.png"), "dims single"),
    ],
)
def test_quiet_hides_notes_but_not_what_was_lost(spimray, words, saying):
    files.write_stack("in.tif", phantoms.noise((4, 8, 4100)))
    lines = spimray(*words, "in.tif", "--quiet").stderr.splitlines()
    assert any(saying in line for line in lines) and all("warning: " in line for line in lines)


@pytest.mark.parametrize("more", ["", "\ncast:type=uint16"])
@pytest.mark.parametrize("mode", ["mean", "min", "slice", "max"])
def test_the_wedges_of_a_deskew_are_no_data(render, mode, more):
    scan = np.random.default_rng(5).integers(1000, 1010, (20, 24, 16), np.uint16)
    frame = render(scan, filter="deskew:angle=30" + more, mode=mode, view="zy")
    assert np.isnan(frame.values).mean() > 0.2
    assert 999.9 <= np.nanmin(frame.values) <= np.nanmax(frame.values) <= 1009.1
    assert 1000 <= frame.windows[0, 0] < frame.windows[0, 1] <= 1010
