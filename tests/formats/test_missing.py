"""What is missing keeps its place, as padding, and padding is written and read back."""

import json
import os
import shutil
from pathlib import Path

import h5py
import numpy as np
import pytest
import tifffile
from numpy.testing import assert_array_equal

from support import files, phantoms
from support.containers import bdv_xml, halved, write_bdv, write_imaris, write_ome_zarr
from support.sources import Source, assert_reads, assert_refused
from support.vendor_tiffs import write_micromanager

DATA = phantoms.noise((4, 4, 5, 2, 4)) // 2 + 100
ENDINGS = ["tif", "ome.tif", "ome.zarr"]
ZYX = [(name, "space", "micrometer") for name in "zyx"]


def write_named(name, numbers, part):
    """A file for each number, which is full of one more than its rank."""
    Path("in").mkdir()
    for rank, number in enumerate(numbers):
        files.write_stack(f"in/{name.format(number)}.tif", np.full(part, rank + 1, "u1"))


def assert_padded(path, data, missing, **options):
    """`missing` indexes TCZ."""
    mask = np.zeros(data.shape, bool)
    for index in missing:
        mask[index] = True
    source = assert_reads(path, np.where(mask, 0, data).astype(data.dtype), **options)
    assert_array_equal(source.padding(), mask)
    return source


@pytest.mark.parametrize(
    ("numbers", "places"),
    [
        ([0, 10, 20], [0, 1, 2]),
        ([1, 3, 5], [0, 1, 2]),
        ([7, 8, 11, 12], [0, 1, 4, 5]),
        ([0, 10, 30], [0, 1, 3]),
        ([0, 3, 5], [0, 3, 5]),
        ([0, 2, 5, 7, 10, 12], [0, 1, 2, 3, 4, 5]),  # 2.5 µm, cut to whole numbers
        ([5003, 5999, 7001, 8004], [0, 1, 2, 3]),
        ([5003, 5999, 8001, 9004], [0, 1, 3, 4]),
    ],
)
@pytest.mark.parametrize(("label", "part"), [("z", (2, 2)), ("t", (2, 2, 2))])
def test_numbers_give_places(numbers, places, label, part):
    write_named(f"a_{label}{{}}", numbers, part)
    expected = np.zeros(places[-1] + 1)
    expected[places] = 1 + np.arange(len(places))
    for options in ({}, {"pattern": f"a_{label}{{{label}}}"}):
        source = Source("in", **options)
        assert_array_equal(source.read().reshape(len(expected), -1)[:, 0], expected)
        assert ("missing" in source.said) == (0 in expected) and "uneven" not in source.said


def test_a_gap_among_decimals_is_found_and_its_files_are_named():
    write_named("a_z{}", [9.5, 9.75, "10.0", 10.5, 10.75], (2, 2))
    source = Source("in")
    assert source.read()[0, 0, :, 0, 0].tolist() == [1, 2, 3, 0, 4, 5]
    assert "missing z 3 " in source.said and "'a_z10.0.tif' and 'a_z10.5.tif'" in source.said


@pytest.mark.parametrize(
    "numbers", [[0, 1, 2, 1000, 1001], [0, 10, 20, 600], [3, 1017, 1640, 4999]]
)
def test_numbers_that_would_be_mostly_gaps_are_refused_with_a_way_out(numbers):
    write_named("a_z{}", numbers, (2, 2))
    assert_refused("in", "--pattern 'a_z{z:order}'")
    assert Source("in", pattern="a_z{z:order}").shape[2] == len(numbers)


def test_uneven_numbers_with_no_room_between_them_are_mentioned():
    write_named("a_T{}", [84, 105, 122], (2, 2, 2))
    source = Source("in")
    assert source.shape[0] == 3 and "uneven" in source.said


@pytest.mark.parametrize(
    ("numbers", "names"),
    [([480, 490, 520], "ch480 ch490 ch520"), ([1, 2, 4], "ch1 ch2 missing ch4")],
)
def test_channels_count_unless_they_are_wavelengths(numbers, names):
    write_named("a_ch{}", numbers, (2, 2, 2))
    assert Source("in").names == names.split()


@pytest.mark.parametrize(
    ("missing", "named"),
    [
        ([np.s_[:, :, 1:3]], "z 1 to 2"),
        ([np.s_[1]], "time point 1"),
        ([np.s_[:, 2]], "channel 2"),
        ([np.s_[3, 0]], "time point 3, channel 0"),
        ([np.s_[3, 3, 2]], "time point 3, channel 3, z 2"),
        ([np.s_[:, 3, 1:]], "channel 3, z 1 to 4"),
        (
            [np.s_[2], np.s_[:, :, 3], np.s_[0, 1, 0]],
            "z 3; time point 0, channel 1, z 0; time point 2",
        ),
    ],
)
def test_slices_keep_their_places_in_folders_micromanager_and_outputs(spimray, missing, named):
    present = np.ones(DATA.shape[:3], bool)
    for index in missing:
        present[index] = False
    Path("in").mkdir()
    for t, c, z in np.argwhere(present):
        files.write_stack(f"in/t{t}_c{c}_z{z}.tif", DATA[t, c, z])
    write_micromanager(
        "a.tif", {(c, z, t, 0): DATA[t, c, z] for t, c, z in np.argwhere(present)}, {}
    )
    for path in ("in", "a.tif"):
        assert f"is missing {named} (" in assert_padded(path, DATA, missing).said
    for ending in ENDINGS:
        spimray("convert", "in", "-o", f"out.{ending}")
        assert not assert_padded(f"out.{ending}", DATA, missing).said
    assert "which voxels are padding" in spimray("convert", "out.tif", "-o", "out.npy").stderr


@pytest.mark.parametrize("name", ["a.h5", "a.n5"])
def test_bigdataviewer_keeps_the_places_of_skipped_and_absent_volumes(name):
    data, missing = DATA[:, :2], [np.s_[2], np.s_[0, 0], np.s_[1, 1]]
    write_bdv(name, {at: data[at] for at in [(0, 1), (1, 0), (3, 0), (3, 1)]})
    xml = bdv_xml(name, [{"channel": 0}, {"channel": 1}], "0, 1, 3", {})
    assert "time point 2" in assert_padded(xml, data, missing).said
    assert_padded(xml, halved(data), missing, level=1)
    os.remove(xml)
    assert_padded(name, data, missing)


def test_imaris_keeps_the_places_of_absent_volumes():
    data = DATA[:3, :3]
    write_imaris("a.ims", data, (4, 2, 5))
    with h5py.File("a.ims", "a") as file:
        for level in file["DataSet"].values():
            del level["TimePoint 1"], level["TimePoint 0/Channel 0"], level["TimePoint 2/Channel 1"]
    missing = [np.s_[1], np.s_[0, 0], np.s_[2, 1]]
    assert assert_padded("a.ims", data, missing).times() == [0, 45.5, 91]
    assert_padded("a.ims", halved(data), missing, level=1)


def write_padded(path, volume, pads):
    record = {"shape": [1, 1, *volume.shape], "padding": pads}
    write_ome_zarr(path, [volume], ZYX, [([1, 1, 1], None)], spimray=record)


def in_blocks(volume, factor, fill):
    ends = [(0, -n % factor) for n in volume.shape]
    volume = np.pad(volume, ends, constant_values=fill)
    return volume.reshape([side for n in volume.shape for side in (n // factor, factor)])


@pytest.mark.parametrize("dtype", ["uint16", "float32"])
@pytest.mark.parametrize(
    "sides", [[[0.1, 0, 1, 9.3]], [[-0.07, 1, -1, -5.1]], [[0, 0, -1, -1], [0, 0, 1, 3]]]
)
def test_a_pyramid_leaves_padding_out_and_knows_it_at_each_level(spimray, sides, dtype):
    shape = (7, 3, 131)
    centres = np.stack(np.indices(shape)[::-1], -1) + 0.5
    mask = np.all([centres @ side[:3] <= side[3] for side in sides], 0)
    volume = np.where(mask, 0, 1000 + phantoms.noise(shape, "uint8").astype(dtype))
    write_padded("in.zarr", volume, [{"sides": sides}])
    stats = spimray.json("info", "in.zarr", "--stats")["stats"][0]
    assert (stats["min"], stats["sum"]) == (volume[~mask].min(), volume.sum())
    spimray("convert", "in.zarr", "-o", "out.zarr")
    for level in (1, 2):
        source = Source("out.zarr", level=level)
        counts = in_blocks(~mask, 2, False).sum((1, 3, 5))
        means = in_blocks(volume.astype(float), 2, 0).sum((1, 3, 5)) / np.maximum(counts, 1)
        volume, mask = source.read()[0, 0], counts == 0
        assert np.abs(volume - means).max() < (1 if dtype == "uint16" else 1e-3)  # it dithers
        assert_array_equal(source.padding()[0, 0], mask)


@pytest.mark.parametrize("ending", ENDINGS)
def test_a_deskews_wedges_are_stored(spimray, ending):
    files.write_hyperstack("in.tif", np.full((6, 8, 2), 100, "u2"))
    spimray("filter", "in.tif", "-f", "deskew:angle=30", "-o", f"out.{ending}")
    source = Source(f"out.{ending}")
    assert_array_equal(source.padding(), source.read() == 0)
    assert 0.1 < source.padding().mean() < 0.9


def test_each_file_of_a_folder_brings_its_own_padding(spimray):
    Path("in").mkdir()
    for t in range(3):
        write_padded("a.zarr", DATA[t, 0], [{"sides": [[0, 0, 1, t]]}])
        spimray("convert", "a.zarr", "-o", f"in/t{t}.ome.tif")
        shutil.rmtree("a.zarr")
    mask = Source("in").padding()[:, 0]
    assert mask.all((2, 3)).tolist() == [[z < t for z in range(5)] for t in range(3)]


def test_a_record_is_checked():
    for pads in (
        [{"sides": [[0, 0, 1]]}],
        [{"sides": [[0, 0, 1, 1]] * 7}],
        [{"sides": [[1e300, 0, 0, 1]]}],
        [{"t": -2, "sides": []}],
        [{"sides": []}] * 1025,
    ):
        write_padded("a.zarr", DATA[0, 0], pads)
        assert_refused("a.zarr", "padding")
    cropped = {"shape": [1, 1, 9, 2, 4], "padding": [{"sides": []}]}
    tifffile.imwrite("a.tif", DATA[0, 0], imagej=True, metadata={"spimray": json.dumps(cropped)})
    assert not Source("a.tif").padding().any()
