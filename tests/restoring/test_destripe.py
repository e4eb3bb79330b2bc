"""Stripes go, and the specimen stays."""

from pathlib import Path

import numpy as np
import pytest
import tifffile
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage

from support.stripes import error_removed, ripples, shadows, tissue


def change(before, after):
    return np.linalg.norm(after - before) / np.linalg.norm(before)


@pytest.fixture(scope="module")
def spindle(data):
    return tifffile.imread(data / "volumes/mitosis_2ch_2t.tif")[0, :, 1].astype(np.float32)


@pytest.mark.parametrize(
    ("how", "offset", "least"),
    [
        ({}, 0, 0.8),
        ({"seed": 3}, 4000, 0.7),
        ({"widths": (0.6, 1)}, 0, 0.9),
        ({"per_plane": True}, 0, 0.85),
        ({"from_absorbers": True}, 0, 0.7),
    ],
)
def test_shadows_leave_a_real_volume(run, spindle, how, offset, least):
    camera = np.random.default_rng(2).normal(offset, offset / 100, spindle.shape)
    striped = np.round(spindle * shadows(spindle.shape, **how) + camera).astype(np.uint16)
    assert error_removed(spindle + camera, striped, run(striped, "destripe")) > least


def test_wide_shadows_go_at_their_scale(run_once, spindle):
    striped = spindle * shadows(spindle.shape, 2, widths=(3, 5, 8))
    assert error_removed(spindle, striped, run_once(striped, "destripe:scale=3")) > 0.7


@pytest.mark.parametrize("name", ["fly_brain_8bit", "drosophila_embryo", "nuclei_float32"])
def test_a_volume_without_stripes_stays(run_once, data, name):
    volume = tifffile.imread(data / f"volumes/{name}.tif")[-40:]
    assert change(1.0 * volume, run_once(volume, "destripe")) < 0.02


def test_cell_walls_are_no_stripes(run_once, data):
    plane = tifffile.imread(data / "restore/tiles_cells/right.tif")
    assert change(1.0 * plane, run_once(plane, "destripe")) < 0.02


@pytest.mark.parametrize("name", ["brain", "neurons"])
def test_a_real_planes_ripple_goes(run_once, data, name):
    def ripple(plane):
        rows = np.median(plane, 1)
        return np.std(rows - ndimage.gaussian_filter1d(rows, 8))

    plane = tifffile.imread(data / f"restore/stripes_{name}.tif")
    result = run_once(plane, "destripe")
    assert ripple(result) < 0.4 * ripple(plane)
    assert result.mean() == pytest.approx(plane.mean(), 0.05)


def test_a_lone_shadow_goes_on_the_seam_of_two_blocks(run_once):
    clean = tissue((4, 520, 130))
    striped = clean * np.float32(1 - 0.4 * np.exp(-((np.arange(520)[:, None] - 256) ** 2) / 8))
    assert error_removed(clean, striped, run_once(striped, "destripe")) > 0.8


def test_bright_and_dark_stripes_keep_their_mean(run_once):
    clean = tissue((4, 200, 160))
    striped = clean * ripples(clean.shape)
    assert error_removed(clean, striped, run_once(striped, "destripe")) > 0.6


def test_fibres_along_the_stripes_stay_and_the_rows_between_them_too(run_once):
    clean = tissue((8, 120, 200))
    for fibre in np.s_[3:5, 30:32], np.s_[3:5, 60, 40:150], np.s_[:, 75:78, 100:140]:
        clean[fibre] *= 3
    assert change(clean, run_once(clean, "destripe")) < 0.02
    striped = clean.copy()
    striped[:, [10, 11, 45, 90, 91, 92, 105]] *= 0.5
    result = run_once(striped, "destripe")
    assert error_removed(clean, striped, result) > 0.8
    assert (result > 0.9999 * striped).all()


def test_each_channel_and_time_is_done_on_its_own(run_once):
    clean = tissue((3, 100, 64))
    one, other = clean * shadows(clean.shape), 500 + clean * ripples(clean.shape)
    result = run_once(np.array([[one, other], [other, one]]), "destripe")
    one, other = run_once(one, "destripe"), run_once(other, "destripe")
    assert_array_equal(result, [[one, other], [other, one]])


def test_neither_tiles_nor_the_box_nor_the_axis_change_a_bit(shared_filters, form):
    clean = tissue((26, 390, 45))
    striped, run = clean * shadows(clean.shape), shared_filters(form)
    whole = run(striped, "destripe")
    assert_array_equal(shared_filters(form, 8 << 20)(striped, "destripe"), whole)
    part = run(striped, "destripe", box=((3, 250, 15), (42, 261, 18)))
    assert_array_equal(part, whole[15:18, 250:261, 3:42])
    step = "destripe:scale=3"
    part = shared_filters(form, 8 << 20)(striped, step, box=((0, 200, 9), (45, 390, 20)))
    assert_array_equal(part, run(striped, step)[9:20, 200:])
    turned = run(np.ascontiguousarray(striped.swapaxes(1, 2)), "destripe:axis=y")
    assert_array_equal(turned.swapaxes(1, 2), whole)


def test_gaps_and_padding_spoil_nothing_beside_them(run_once):
    clean = tissue((3, 100, 150))
    striped = clean * shadows(clean.shape, widths=(0.6, 1))
    without_gaps = error_removed(clean, striped, run_once(striped, "destripe"))
    striped[:, 40:50, 20:60], striped[1, 70, 9] = np.nan, np.inf
    is_finite = np.isfinite(striped)
    result = run_once(striped, "destripe")
    assert_array_equal(np.isfinite(result), is_finite)
    with_gaps = error_removed(*(each[is_finite] for each in (clean, striped, result)))
    assert with_gaps > 0.9 * without_gaps > 0.6
    middle = clean[:, 25:75].copy()
    turned, result = (run_once(middle, "rotate:angle=2", *more) for more in ([], ["destripe"]))
    assert_array_equal(result == 0, turned == 0)
    assert change(turned, result) < 0.02


@pytest.mark.parametrize("shape", [(1, 1, 9), (2, 2, 8), (3, 40, 7), (2, 30, 1100)])
@pytest.mark.parametrize("value", [0, -3, 7])
def test_a_flat_volume_of_any_shape_stays(run_once, shape, value):
    assert_allclose(run_once(np.full(shape, value, np.float32), "destripe"), value, 1e-6)


def test_a_mosaic_is_destriped_tile_by_tile_and_written_whole(spimray):
    clean = tissue((2, 100, 200))
    for name, x, seed in ("a", 0, 2), ("b", 80, 3):
        gain = shadows((2, 100, 120), seed, widths=(0.6, 1))
        tifffile.imwrite(f"{name}.tif", clean[..., x : x + 120] * gain)
    Path("TileConfiguration.txt").write_text("dim = 3\na.tif; ; (0, 0, 0)\nb.tif; ; (80, 0, 0)\n")
    spimray("convert", "TileConfiguration.txt", "-o", "in.tif")
    done = spimray("filter", "TileConfiguration.txt", "-f", "destripe", "-o", "out.tif")
    assert "only the first" not in done.stderr
    assert error_removed(clean, *map(tifffile.imread, ("in.tif", "out.tif"))) > 0.7
