"""Folders and globs of files in other formats than TIFF."""

import os
import resource
from pathlib import Path

import h5py
import numpy as np
import pytest
from numpy.testing import assert_array_equal

from support import czi, phantoms
from support.containers import bdv_xml, put, write_bdv, write_ome_zarr, write_zarr
from support.sources import Source, assert_reads, assert_refused
from support.vendor_files import luxendo_metadata, write_klb, write_luxendo, write_mrc

DATA = phantoms.noise((3, 2, 4, 6, 9))


@pytest.fixture(autouse=True)
def folder(in_own_folder):
    Path("in").mkdir()


def write_hdf5(path, volume):
    with h5py.File(path, "w") as file:
        file["raw"], file["mask"] = volume, volume // 2


WRITERS = {
    "npy": np.save,
    "mrc": lambda path, volume: write_mrc(path, volume, 6),
    "klb": lambda path, volume: write_klb(path, volume[None, None], (1, 1, 2, 4, 4)),
    "czi": lambda path, volume: czi.write(path, czi.planes(volume[None, None])),
    "zarr": lambda path, volume: write_zarr(path, volume, (2, 4, 4)),
    "h5": write_hdf5,
    "stack": lambda path, volume: volume.tofile(path),
}


def write_all(ending="npy"):
    for t, c in np.ndindex(3, 2):
        WRITERS[ending](f"in/t{t}_{['DAPI', 'GFP'][c]}.{ending}", DATA[t, c])


@pytest.mark.parametrize("ending", WRITERS)
def test_names_give_time_and_channel(ending):
    write_all(ending)
    put("in/notes.txt", b"none")
    options = {"h5": {"dataset": "raw"}, "stack": {"raw": "uint16:9,6,4"}}.get(ending, {})
    source = assert_reads("in", DATA, **options)
    assert (source.format, source.names) == ("folder", ["DAPI", "GFP"])
    assert "no effect" not in source.said
    assert_reads(f"in/*GFP.{ending}", DATA[:, 1:], **options)
    assert_reads("in", DATA[2, 1], pattern="t2_{s}.", series=1, **options)


def test_planes_are_stacked_and_a_missing_one_is_padding():
    for z in (0, 1, 3):
        np.save(f"in/z{z}.npy", DATA[0, 0, z])
    source = assert_reads("in", DATA[0, 0] * np.array([1, 1, 0, 1], "u2")[:, None, None])
    assert "missing z 2" in source.said
    assert source.padding()[0, 0].mean((1, 2)).tolist() == [0, 0, 1, 0]


def test_missing_and_short_files():
    write_all()
    os.truncate("in/t2_GFP.npy", 400)
    assert "2 of 3 time points" in assert_reads("in", DATA[:2]).said
    os.truncate("in/t2_GFP.npy", 0)
    os.remove("in/t0_GFP.npy")
    source = Source("in")
    assert source.shape[0] == 2 and source.padding().mean((2, 3, 4)).tolist() == [[0, 1], [0, 0]]
    os.truncate("in/t1_GFP.npy", 400)
    assert_refused("in", "'in/t1_GFP.npy' is truncated")


def test_files_of_other_sizes_get_a_pattern_that_reads_them():
    np.save("in/fish1.npy", DATA[0, 0])
    np.save("in/fish2.npy", DATA[1, 0, :, :5])
    assert_refused("in", "--pattern 'fish{s}'")
    assert_reads("in", DATA[1, 0, :, :5], pattern="fish{s}", series=1)


def test_files_keep_their_series_and_gaps():
    for t in range(3):
        blocks = czi.planes(DATA[t : t + 1, :1]) + czi.planes(DATA[t : t + 1, 1:], S=1)
        czi.write(f"in/t{t}.czi", blocks[:5] + blocks[5 + (t == 1) :])
    assert assert_reads("in", DATA[:, :1]).series == 2
    source = Source("in", series=1)
    assert "'in/t1.czi' has gaps" in source.said
    assert np.argwhere(source.padding()[:, 0, :, 0, 0]).tolist() == [[1, 1]]


def test_files_keep_their_pyramids_and_places():
    axes = [(name, "space", "micrometer") for name in "zyx"]
    for t in range(3):
        steps = [([2, 1, 1], [1, 10.5, 20.5]), ([2, 2, 3], [1, 11, 21.5])]
        write_ome_zarr(f"in/t{t}.ome.zarr", [DATA[t, 0], DATA[t, 0, :, ::2, ::3]], axes, steps)
    source = assert_reads("in", DATA[:, :1, :, ::2, ::3], level=1)
    assert (source.levels, source.voxel_size, source.origin) == (2, (3, 2, 2), (20, 10, 0))


def test_luxendo_stacks_keep_their_times():
    for t, second in enumerate([10, 12, 17]):
        about = luxendo_metadata([np.diag([0.5, 0.5, 2, 1])[:3]], f"2021-04-19T14:45:{second}.0Z")
        write_luxendo(f"in/Cam_left_{t:05}.lux.h5", DATA[t, 0], about)
    assert assert_reads("in", DATA[:, :1]).times() == [0, 2, 7]


@pytest.mark.parametrize("as_parts", [False, True])
def test_zen_leaves_the_first_file_without_a_number(as_parts):
    for t, name in enumerate(["fish", "fish(1)", "fish(2)"]):
        czi.write(f"in/{name}.czi", czi.planes(DATA[t : t + 1]), part=0, acquisition=b"%d" % t)
        if as_parts:
            czi.write(f"in/{name}.czi", [czi.subblock(DATA[t, 0, 0], T=t)], part=t)
    source = assert_reads("in", DATA[:, :1, :1] if as_parts else DATA)
    assert source.format == ("czi" if as_parts else "folder")


def test_a_folder_with_one_volume_stands_for_it():
    volume = DATA[0, 0, :, :, :8]
    write_bdv("in/a.h5", {(0, 0): volume})
    write_hdf5("in/a-00-00.h5", volume)
    os.rename(bdv_xml("a.h5", [{"channel": 0}], "0", {}), "in/a.xml")
    assert assert_reads("in", volume).format == "bdv"


def test_a_long_series_is_checked_as_it_is_read(spimray):
    for t in range(300):
        np.save(f"in/t{t}.npy", np.full((2, 2, 2), t, "u2"))
    few = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64))}
    spimray("convert", "in", "-o", "all.npy", **few)
    assert_array_equal(np.load("all.npy")[:, 1, 1, 1], range(300))
    spimray.fails(
        "convert", "in", "-o", "in/t7.npy", "--overwrite", "-q", saying="an input", status=2
    )
    np.save("in/t280.npy", np.ones((1, 2, 2), "u2"))
    assert_refused("in", "'in/t280.npy' is truncated")
