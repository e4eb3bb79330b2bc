"""With --series all, all but the extremes of rays see one volume."""

from pathlib import Path

import numpy as np
import pytest
import tifffile
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage
from scipy.spatial.transform import Rotation

from reference.fusion import fused, moved
from support import phantoms
from support.containers import bdv_xml, write_bdv, write_zarr
from support.placed import write_staged

WHOLE = phantoms.noise((6, 30, 40))
# x, y and z of each; the first is not at the corner.
CORNERS = [(16, 12, 0), (0, 0, 0), (16, 0, 0), (0, 12, 0)]


def cut_up(whole, path="tiles.ome.tif"):
    tiles = [whole[:, y : y + 18, x : x + 24] for x, y, _ in CORNERS]
    write_staged(path, tiles, np.add(CORNERS, (100, -7, 3)), (1, 1, 1))
    return str(Path(path).absolute())


def converted(spimray, path, *words):
    """With NaN for padding, which a mean of one voxel finds."""
    spimray("convert", path, "--series", "all", *words, "-o", "fused.ome.tif", "--overwrite")
    return tifffile.imread("fused.ome.tif"), spimray.json("info", "fused.ome.tif")


def gaps_along_z(render, path, **how):
    """How many voxels of each column are data, from their sum and their mean."""
    total, mean = (render(path, mode=mode, **how).values for mode in ("sum", "mean"))
    return np.nan_to_num(total / mean)


@pytest.mark.parametrize("dtype", ["uint8", "int16", "uint32", "float32"])
def test_tiles_cut_from_a_volume_fuse_to_that_volume_at_its_place(spimray, dtype):
    whole = phantoms.noise(WHOLE.shape, dtype)
    result, about = converted(spimray, cut_up(whole))
    assert result.dtype == dtype
    assert_array_equal(result, whole)
    corner = spimray.json("info", "tiles.ome.tif", "--series", "1")["origin_um"]
    assert (about["origin_um"], about["voxel_size_um"]) == (corner, [1, 1, 1])
    assert spimray.json("info", "tiles.ome.tif", "--series", "all")["shape"]["x"] == 24


@pytest.mark.parametrize("mode", phantoms.MODES)
def test_every_mode_shows_the_tiles_as_the_uncut_volume(spimray, render_once, mode):
    how = {"mode": mode, "window": (0, 65535), "pixel_size": 1, "size": (40, 30)}
    how |= {} if mode in ("max", "min", "depth") else {"azimuth": 35, "elevation": 20}
    expected = render_once(WHOLE, center=(20, 15, 3), **how).values
    found = render_once(cut_up(WHOLE), series="all", center=(4, 3, 3), **how).values
    assert_allclose(found, expected, rtol=1e-4)


def test_tiles_between_voxels_are_interpolated_and_ramped_and_their_gaps_are_no_data(
    spimray, render_once
):
    places = np.array([(0, 0, 0), (13.3, 2.5, -1.25), (-4.75, 11.6, 0.5), (30, 22, 2)])
    tiles = [phantoms.noise((5, 14, 20), "float32") + 3 * i + 1 for i in range(4)]
    tiles[1] = tiles[1][:, ::-1]
    write_staged("tiles.ome.tif", tiles, places * (0.5, 0.5, 2))
    result, _ = converted(spimray, "tiles.ome.tif")
    parts = [(tile, moved(*place)) for tile, place in zip(tiles, places)]
    expected = fused(parts, moved(-5, 0, -1), (8, 36, 55))
    assert_allclose(result, np.nan_to_num(expected), rtol=1e-4)
    assert_array_equal(result[1:6, :10, 5:18], tiles[0][:, :10, :13])
    for path, how in (("tiles.ome.tif", {"series": "all"}), ("fused.ome.tif", {})):
        found = gaps_along_z(render_once, str(Path(path).absolute()), size=(55, 36), pixel_size=0.5,
                             center=(11.25, 9, 0) if how else (13.75, 9, 0), **how)  # fmt: skip
        assert_allclose(found, np.isfinite(expected).sum(0), atol=1e-3)


def test_no_seam_shows_between_tiles_of_unequal_brightness(spimray):
    tiles = [np.full((3, 8, 60), level, np.uint16) for level in (1000, 2000)]
    write_staged("tiles.ome.tif", tiles, [(0, 0, 0), (40, 0, 0)], (1, 1, 1))
    steps = np.diff(converted(spimray, "tiles.ome.tif")[0].astype(int))
    assert steps.min() == 0 and steps.max() < 2 * 1000 / 20


@pytest.mark.parametrize("seed", range(3))
def test_views_that_a_file_has_registered_fuse_at_each_time_point(spimray, render_once, seed):
    random = np.random.default_rng(seed)
    volumes, maps = {}, {}
    for time, view in np.ndindex(2, 4):
        volumes[time, view] = random.integers(1000, 9000, (12, 14, 16), np.uint16)
        tilt = random.normal(0, 0.1 * seed, 3) * (view > 0)
        turn = Rotation.from_rotvec(tilt + np.array([0, 0.8 * view, 0])).as_matrix()
        shift = random.normal(0, 2, 3) * (time + view > 0)
        maps[time, view] = moved(*(shift + (np.eye(3) - turn) @ (8, 7, 6)))
        maps[time, view][:3, :3] = turn
    write_bdv("views.h5", volumes)
    setups = [{"angle": view} for view in range(4)]
    bdv_xml("views.h5", setups, "0-1", {at: [m[:3]] for at, m in maps.items()}, voxel="1 1 1")
    result, about = converted(spimray, "views.xml")
    for time in range(2):
        parts = [(volumes[time, v], maps[time, v] @ moved(-0.5, -0.5, -0.5)) for v in range(4)]
        expected = fused(parts, moved(*about["origin_um"]), result.shape[1:])
        assert_allclose(result[time], np.nan_to_num(expected), atol=1.5)
        found = gaps_along_z(render_once, str(Path("fused.ome.tif").absolute()), time=time)
        assert_allclose(found, np.isfinite(expected).sum(0), atol=1e-3)


def test_filters_see_across_the_tiles_and_count_an_object_once(spimray, render_once):
    whole = np.zeros_like(WHOLE)
    whole[1:4, 5:25, 10:32] = 900
    path = cut_up(whole)
    spimray("filter", path, "--series", "all", "-f", "gaussian:sigma=2", "-o", "a.npy")
    smooth = ndimage.gaussian_filter(whole.astype(float), 2)
    assert_allclose(np.load("a.npy").squeeze(), smooth, atol=0.01)
    found = render_once(path, series="all", filter="gaussian:sigma=2").values
    assert_allclose(found, smooth.max(0), atol=0.01)

    steps = ["-f", "threshold:value=1", "-f", "label"]
    spimray("filter", path, "--series", "all", *steps, "--measure", "m.csv")
    table = np.genfromtxt("m.csv", delimiter=",", names=True)
    assert table["voxels"] == 3 * 20 * 22
    assert (table["x_um"], table["y_um"]) == (21 - 16, 15 - 12)


def test_labels_lie_on_the_fused_volume_that_they_were_made_of(spimray):
    path = cut_up(WHOLE)
    tifffile.imwrite("labels.tif", (WHOLE > 60000).astype(np.uint16))
    spimray("filter", path, "--series", "all", "--labels", "labels.tif", "--measure", "m.csv")
    table = np.genfromtxt("m.csv", delimiter=",", names=True)
    assert_allclose(table["mean"], WHOLE[WHOLE > 60000].mean(), rtol=1e-5)
    assert_allclose(table["x_um"], np.nonzero(WHOLE > 60000)[2].mean() + 0.5 - 16, atol=1e-3)


@pytest.mark.parametrize("how", [["--deskew", "angle=30:step=2"], ["-f", "deskew:angle=30:step=2"]])
def test_stage_scans_are_deskewed_one_by_one(spimray, how):
    scan = phantoms.noise((12, 8, 30), "float32") + 1
    write_staged(
        "tiles.ome.tif", [scan[..., :18], scan[..., 12:]], [(0, 0, 0), (12, 0, 0)], (1,) * 3
    )
    write_staged("scan.ome.tif", [scan], [(0, 0, 0)], (1, 1, 1))
    spimray("filter", "tiles.ome.tif", "--series", "all", *how, "-o", "tiles.npy")
    spimray("filter", "scan.ome.tif", *how, "-o", "scan.npy")
    assert_allclose(np.load("tiles.npy"), np.load("scan.npy"), atol=65535e-4)


def test_the_voxel_size_and_a_translation_apply_once(spimray):
    path = cut_up(WHOLE)
    before = converted(spimray, path, "--voxel-size", "2,2,5")[1]
    result, about = converted(spimray, path, "--voxel-size", "2,2,5", "--translate", "1,2,3")
    assert_array_equal(result, WHOLE)
    assert about["voxel_size_um"] == [2, 2, 5]
    assert_allclose(np.subtract(about["origin_um"], before["origin_um"]), (1, 2, 3))


def test_a_level_of_the_tiles_is_a_level_of_the_fused_volume(spimray, render_once):
    whole = phantoms.noise((4, 16, 40))
    write_bdv("tiles.h5", {(0, 0): whole[..., :24], (0, 1): whole[..., 16:]})
    maps = {(0, tile): [moved(16 * tile, 0, 0)[:3]] for tile in range(2)}
    path = bdv_xml("tiles.h5", [{"tile": 0}, {"tile": 1}], "0", maps, voxel="1 1 1")
    write_bdv("whole.h5", {(0, 0): whole})
    how = {"level": 1, "mode": "sum", "crop": "8:36,:,:"}
    assert_allclose(
        render_once(str(Path(path).absolute()), series="all", **how).values,
        render_once(str(Path("whole.h5").absolute()), **how).values,
    )


def test_tiles_too_far_apart_for_one_volume_are_refused(spimray):
    write_staged("tiles.ome.tif", [WHOLE] * 2, [(0, 0, 0), (1e7, 0, 0)])
    spimray.fails(
        "convert",
        "tiles.ome.tif",
        "--series",
        "all",
        "-o",
        "a.tif",
        "--quiet",
        saying="too many to fuse",
        status=2,
    )


def test_a_box_of_a_thousand_tiles_reads_only_its_own(spimray, render_once):
    """The voxels of all others are damaged."""
    for name in ("good", "bad"):
        write_zarr(f"{name}.zarr", WHOLE, WHOLE.shape)
    Path("bad.zarr/0.0.0").write_bytes(b"damaged")
    lines = [
        f"{'good' if (y, x) == (10, 20) else 'bad'}.zarr; ; ({36 * x}, {26 * y}, 0)"
        for y, x in np.ndindex(25, 40)
    ]
    Path("tiles.txt").write_text("\n".join(["dim = 3", *lines]))
    found = render_once(str(Path("tiles.txt").absolute()), mode="sum", crop="726:754,266:284,:")
    assert_allclose(found.values, WHOLE[:, 6:24, 6:34].sum(0), rtol=1e-5)
    spimray.fails("convert", "tiles.txt", "-o", "all.ome.zarr", "--quiet", saying="bad.zarr")


def test_infinity_stays_and_another_tile_stands_in_for_nan(spimray):
    tiles = np.full((2, 3, 6, 12), 5, np.float32)
    tiles[0, 1, 2, [1, 2, 10]] = np.inf, np.nan, np.nan
    tiles[1, 1, 2:4, 9] = np.inf
    write_staged("tiles.ome.tif", list(tiles), [(0, 0, 0), (8, 0.25, 0)], (1, 1, 1))
    expected = np.full((3, 6, 20), 5, np.float32)
    expected[1, 2, [1, 2]] = np.inf, np.nan
    expected[1, 2:5, 17] = np.inf
    assert_allclose(converted(spimray, "tiles.ome.tif")[0], expected)
