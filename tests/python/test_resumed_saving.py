"""Saving goes on where it was interrupted, if the voxels are the same."""

import os

import numpy as np
import pytest
import zarr
from numpy.testing import assert_array_equal

import spimray
from support import files, phantoms


def interrupt(source, path):
    def progress(task, fraction):
        if task == "writing" and fraction > 0.5:
            raise KeyboardInterrupt

    with pytest.warns(match="resume=True"), pytest.raises(KeyboardInterrupt):
        source.save(path, resume=True, progress=progress)
    (first,) = path.parent.glob(".spimray*/new/0/0/0/0/0/0")
    os.utime(first, (1, 1))


@pytest.mark.parametrize("change", [None, "voxel", "step", "operand"])
def test_arrays_are_known_again_by_their_voxels_and_steps(tmp_path, recwarn, change):
    data, other = phantoms.noise((6, 1, 4, 9, 11)) // 4, phantoms.noise((4, 9, 11), seed=1) // 4
    path = tmp_path / "out.ome.zarr"

    def summed(axis):
        steps = "math:expr={v + w}:with=@other", f"flip:axis={axis}"
        source = spimray.Source(data.copy(), axes="TCZYX")
        return source.filter(*steps, operands={"other": other.copy()})

    interrupt(summed("x"), path)
    data[0, 0, 3, 8, 10] += change == "voxel"
    other[0, 0, 0] += change == "operand"
    summed("y" if change == "step" else "x").save(path, resume=True)
    expected = (data + other)[..., ::-1, :] if change == "step" else (data + other)[..., ::-1]
    assert_array_equal(zarr.open(str(path))["0"], expected)
    assert ((path / "0/0/0/0/0/0").stat().st_mtime == 1) == (change is None)
    assert os.listdir(tmp_path) == [path.name]


def test_a_file_that_a_step_reads_must_be_unchanged(tmp_path):
    data, other = phantoms.noise((6, 1, 4, 9, 11)) // 4, phantoms.noise((4, 9, 11), seed=1) // 4
    step = f"math:expr={{v + w}}:with=@{tmp_path / 'other.npy'}"
    np.save(tmp_path / "other.npy", other)
    interrupt(spimray.Source(data, axes="TCZYX").filter(step), tmp_path / "out.ome.zarr")
    np.save(tmp_path / "other.npy", other + 1)
    with pytest.warns(match="begun anew"):
        spimray.Source(data, axes="TCZYX").filter(step).save(tmp_path / "out.ome.zarr", resume=True)
    assert_array_equal(zarr.open(str(tmp_path / "out.ome.zarr"))["0"], data + other + 1)


@pytest.mark.parametrize("change", [None, "tile", "overlap"])
def test_a_stitching_is_resumed_if_its_tiles_and_their_places_are_the_same(
    tmp_path, recwarn, change
):
    """The tiles are too even to be registered, so they stay where the grid has them."""
    tiles = [tmp_path / name for name in ("a.tif", "b.tif")]
    path = tmp_path / "out.ome.zarr"
    for tile in tiles:
        files.write_hyperstack(tile, np.full((6, 2, 20, 40), 7, "uint16"), "TZYX")
    interrupt(spimray.stitch(*tiles, grid=(1, 2), overlap=0.5), path)
    level, overlap = 9 if change == "tile" else 7, 0.505 if change == "overlap" else 0.5
    if change == "tile":
        files.write_hyperstack(tiles[1], np.full((6, 2, 20, 40), level, "uint16"), "TZYX")
    spimray.stitch(*tiles, grid=(1, 2), overlap=overlap, output=path, resume=True)
    assert_array_equal(zarr.open(str(path))["0"][..., 40:], level)
    assert ((path / "0/0/0/0/0/0").stat().st_mtime == 1) == (change is None)
