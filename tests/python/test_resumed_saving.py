"""Saving goes on where it was interrupted, if the voxels are the same."""

import os

import pytest
import zarr
from numpy.testing import assert_array_equal

import spimray
from support import phantoms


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
