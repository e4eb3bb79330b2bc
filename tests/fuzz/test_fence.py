"""Whatever an input names, a target stays in its scratch folder."""

from pathlib import Path

import h5py
import numpy as np
import pytest

from fuzz import hdf5_script

HEADER = "NRRD0004\ntype: uchar\nsizes: 2 2\ndata file: {}\n"


def test_the_files_of_an_input_are_read_and_then_removed(replay):
    lines = replay("source", files={"a/in.nhdr": HEADER.format("b/raw"), "a/b/raw": b"\1\2\3\4"})
    assert lines[-1] == "last corner of 'ch0': sum 10"
    assert not list(Path().iterdir())


@pytest.mark.parametrize("way", ["../outside.npy", "{}/outside.npy", ".?/out*.npy", "{}/out*.npy"])
def test_a_file_outside_is_not_found(replay, tmp_path, way):
    np.save("outside.npy", np.ones((2, 2), "u1"))
    [line] = replay("source", f"path={way.format(tmp_path)}")
    assert "No such file" in line or "no file matches" in line


def test_no_file_is_written_outside(replay, tmp_path):
    for name in ("../outside.nhdr", f"{tmp_path}/outside.nhdr"):
        assert "No such file" in replay("source", files={name: HEADER})[0]
    assert not list(Path().iterdir())


@pytest.mark.parametrize("way", ["link", "virtual", "external"])
@pytest.mark.parametrize("path", ["inside.h5", "../outside.h5", "{}/outside.h5"])
def test_the_hdf5_library_finds_no_file_outside(replay, tmp_path, way, path):
    with h5py.File("outside.h5", "w") as file:
        file["a"] = np.ones((2, 2), "u1")
    path, about = path.format(tmp_path), {"dataset": "a", "bytes": 1, "shape": [2, 2]}
    about = {
        "link": {"link": "a", "to": "a", "file": path},
        "virtual": about | {"virtual": [about | {"file": path}]},
        "external": about | {"external": path},
    }[way]
    files = {"a.h5": hdf5_script.START + hdf5_script.record(about)}
    files["inside.h5"] = hdf5_script.of("outside.h5")
    assert replay("hdf5", files=files)[-1].startswith("last corner" if path in files else "error")
