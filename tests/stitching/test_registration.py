"""Tiles are found where they were cut, or stay where the stage says, with a warning."""

import json
import os
from pathlib import Path

import numpy as np
import pytest
import tifffile
from numpy.testing import assert_allclose
from scipy import ndimage

from support.mosaics import cut, mosaic, read_listed, spoiled, texture, write_listed

SHAPE = (16, 70, 170)


def stitched(spimray, tiles, stage, *words):
    """The places, the links' states, and what was said."""
    listed = write_listed(tiles, stage)
    outputs = ["-o", "found.txt", "--report", "links.json", "--overwrite"]
    said = spimray("stitch", listed, *words, *outputs).stderr
    links = json.loads(Path("links.json").read_text())["links"]
    return read_listed("found.txt")[1], [link["state"] for link in links], said


@pytest.mark.parametrize("name", ["mouse_brain", "nuclei_float32", "fly_brain_8bit"])
def test_tiles_of_a_real_volume_are_found_to_a_quarter_of_a_voxel(spimray, data, name):
    volume = tifffile.imread(data / "volumes" / f"{name}.tif")
    middle = [slice(max(n - m, 0) // 2, (n + m) // 2) for n, m in zip(volume.shape, (32, 160, 160))]
    volume = volume[tuple(middle)].astype(float)
    tiles, stage, true = mosaic(volume * 2000 / np.percentile(volume, 99.9), (2, 2), noise=40)
    places, states, said = stitched(spimray, tiles, stage)
    assert_allclose(places, true, atol=0.25)
    assert states == ["used"] * 4 and "warning" not in said


@pytest.mark.parametrize("shape", [SHAPE, (200, 400)])
def test_a_single_row_with_overlaps_of_5_percent_is_found(spimray, shape):
    tiles, stage, true = mosaic(texture(shape), (1, 2), overlap=0.05, error=1)
    assert_allclose(stitched(spimray, tiles, stage)[0], true, atol=0.25)


@pytest.mark.parametrize("depth, blur", [(0.45, 1.5), (0, 0)])
def test_tiles_of_two_planes_are_found_along_z_too(spimray, depth, blur):
    whole = texture((8, 80, 130), (blur, 1.5, 1.5))
    corners, rng = np.array([[3, 4, 2], [3 + depth, 2.3, 51.6]]), np.random.default_rng(0)
    tiles = [spoiled(cut(whole, corner, (2, 70, 70)), rng) for corner in corners]
    places, states, _ = stitched(spimray, tiles, np.array([[0, 0, 0], [0, 0, 48]]))
    assert_allclose(places, corners - corners[0], atol=0.2)
    assert states == ["used"]


def test_a_link_on_little_detail_is_used_and_its_error_is_told(spimray):
    tiles, stage, true = mosaic(texture((160, 200), 4), (1, 2), overlap=0.3, noise=120)
    places, states, said = stitched(spimray, tiles, stage)
    error = json.loads(Path("links.json").read_text())["links"][0]["standard_error"]
    assert states == ["used"] and "1 link(s) rest on little detail" in said
    assert_allclose(places, true, atol=3 * error)


def test_an_overlap_may_be_longer_than_any_transform(spimray):
    tiles, stage, true = mosaic(texture((4200, 60)), (1, 2), overlap=0.4, error=1)
    assert_allclose(stitched(spimray, tiles, stage, "--max-shift", 4)[0], true, atol=0.25)


def test_a_stage_that_is_far_off_needs_a_wider_search(spimray):
    tiles, stage, true = mosaic(texture((120, 200)), (1, 2), overlap=0.6)
    stage[1, 1] += 55
    places, _, said = stitched(spimray, tiles, stage)
    assert_allclose(places, stage)
    assert "--max-shift" in said
    assert_allclose(stitched(spimray, tiles, stage, "--max-shift", 70)[0], true, atol=0.25)


@pytest.mark.parametrize("content", ["zeros", "noise", "another specimen"])
def test_a_tile_without_a_match_follows_its_neighbours_and_is_named(spimray, content):
    tiles, stage, true = mosaic(texture((12, 110, 110)), (2, 2))
    other = texture(tiles[3].shape, seed=1) * (content == "another specimen")
    tiles[3] = spoiled(other, np.random.default_rng(0)) * (content != "zeros")
    places, states, said = stitched(spimray, tiles, stage)
    assert_allclose(places[:3], true[:3], atol=0.25)
    assert_allclose((places - stage)[3], (true - stage)[1:3].mean(0), atol=0.25)
    assert states == ["used", "used", "unmatched", "unmatched"]
    assert "tile3.tif cannot be registered" in said and said.count("warning") == 1


def lattice(period):
    return 1000 + 300 * np.sin(2 * np.pi * np.indices(SHAPE) / period).prod(0)


@pytest.mark.parametrize("period", [5.3, 8, 11.6])
def test_a_periodic_texture_gives_no_confident_answer(spimray, period):
    tiles, stage, _ = mosaic(lattice(period), (1, 3), overlap=0.3)
    places, states, said = stitched(spimray, tiles, stage)
    assert_allclose(places, stage)
    assert states == ["ambiguous"] * 2 and said.count("several shifts fit") == 3


def test_a_stack_that_does_not_change_with_depth_tells_only_x_and_y(spimray):
    tiles, stage, true = mosaic(np.broadcast_to(texture(SHAPE[1:]), SHAPE), (1, 2), overlap=0.3)
    places, states, said = stitched(spimray, tiles, stage)
    assert_allclose(places, true * [0, 1, 1], atol=0.25)
    assert states == ["used in plane"] and "along z" in said


def test_a_link_that_the_others_contradict_is_left_out(spimray):
    tiles, stage, true = mosaic(texture((520, 330)), (3, 3), overlap=0.12, error=1)
    shared = int(tiles[0].shape[1] - stage[1, 1]) + 6
    tiles[4][shared:-shared, :shared] = np.roll(tiles[4][:, :shared], 7, 0)[shared:-shared]
    places, states, said = stitched(spimray, tiles, stage)
    assert_allclose(places, true, atol=0.25)
    assert states.count("contradicted") == 1 and "leaving out 1 link" in said


def test_large_noisy_overlaps_are_found_from_coarse_to_fine(spimray):
    rng = np.random.default_rng(3)
    fine = texture((20, 110, 110), 1).astype("f4").repeat(2, 0).repeat(4, 1).repeat(4, 2)
    whole = ndimage.uniform_filter(fine, (2, 4, 4))
    corners = np.array([[2, 30, 5], [5.5, 2.5, 170.5]])
    later = ndimage.uniform_filter(whole, 2)[6:38, 3:403, 171:431]  # half a voxel back
    tiles = [spoiled(tile, rng, noise=200) for tile in (whole[2:34, 30:430, 5:265], later)]
    places, _, _ = stitched(spimray, tiles, np.array([[0, 0, 0], [0, 0, 190]]))
    assert_allclose(places, corners - corners[0], atol=0.25)


def test_real_tiles_lie_where_fiji_has_them(spimray, data):
    folder = data / "restore/tiles_speckle"
    spimray("stitch", folder, "-o", "found.txt")
    names, places = read_listed("found.txt")
    theirs = dict(zip(*read_listed(folder / "TileConfiguration.registered.txt")))
    assert_allclose(places, [theirs[os.path.basename(name)] for name in names], atol=0.25)


@pytest.mark.parametrize("name", ["czi_mosaic_zstack.czi", "lif_tilescan.lif"])
def test_real_mosaics_of_specks_or_a_test_pattern_stay_as_they_are(spimray, data, name):
    spimray("stitch", data / "vendor" / name, "--report", "links.json")
    report = json.loads(Path("links.json").read_text())
    assert [tile["shift"] for tile in report["tiles"]] == [[0, 0, 0]] * 4


def test_real_tiles_whose_stage_is_7_pixels_off_are_found(spimray, data):
    spimray("stitch", data / "restore/tiles_cells/TileConfiguration.txt", "-o", "found.txt")
    # The peak of the plain cross-correlation, by the manifest.
    assert_allclose(read_listed("found.txt")[1][1], [-1.69, 413.02], atol=0.25)
