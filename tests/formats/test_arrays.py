"""NumPy, NRRD, SpimData and raw files, and files that are not read."""

import gzip
import os
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

from support import phantoms
from support.containers import put
from support.library import DTYPES
from support.sources import Source, assert_reads, assert_refused, lit_point

VOLUME = phantoms.noise((5, 7, 9))


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize(("byte_order", "order"), ["<C", ">C", ">F"])
def test_npy_of_every_type_and_order(dtype, byte_order, order):
    data = phantoms.noise((2, 3, *VOLUME.shape), dtype)
    np.save("a.npy", data.astype(data.dtype.newbyteorder(byte_order), order))
    assert_reads("a.npy", data)


def test_large_arrays_whose_rows_are_scattered():
    data = phantoms.noise((300, 40, 70, 3))
    for order in "CF":
        np.save("a.npy", np.asarray(data, order=order))
        assert_reads("a.npy", np.moveaxis(data, 3, 0), input_axes="ZYXC")
        assert_reads("a.npy", data.transpose(3, 2, 1, 0)[:, None], input_axes="XYZT")


def test_wide_integers_and_half_floats_are_converted_with_a_word():
    halves = np.arange(2**16, dtype="u2").view("f2").reshape(256, 256)
    np.save("a.npy", halves)
    assert "16-bit floats" in assert_reads("a.npy", halves.astype("f4")).said
    labels = np.array([[-(2**31), 2**31 - 1, 16777217]])
    with open("a.npy", "wb") as file:
        np.lib.format.write_array(file, labels, version=(2, 0))
    assert "as int32" in assert_reads("a.npy", labels.astype("i4")).said
    np.save("a.npy", labels + 1)
    assert_refused("a.npy", "2147483648 does not fit")


@pytest.mark.parametrize(
    ("array", "saying"),
    [
        (np.ones((2, 2), complex), "'<c16'"),
        (np.array([{}]), "'|O'"),
        (np.zeros(3, [("a", "u1")]), "'record'"),
        (np.float32(1), "0 dimensions"),
        (np.ones((2,) * 6), "6 dimensions"),
        (np.ones((0, 3, 3)), "claims a size"),
    ],
)
def test_an_npy_that_is_no_volume_is_refused(array, saying):
    np.save("a.npy", array)
    assert_refused("a.npy", saying)


def test_an_array_that_was_cut_short_keeps_its_whole_time_points_or_planes():
    data = phantoms.noise((5, *VOLUME.shape))
    np.save("a.npy", data)
    os.truncate("a.npy", 128 + int(3.5 * VOLUME.nbytes))
    assert "3 of 5 time points" in assert_reads("a.npy", data[:3, None]).said
    os.truncate("a.npy", 128 + VOLUME.nbytes // 2)
    assert "2 of 5 planes" in assert_reads("a.npy", data[0, :2]).said
    os.truncate("a.npy", 130)
    assert_refused("a.npy", "truncated")


def test_raw_voxels():
    put("a.bin", b"II*\0pad" + VOLUME.tobytes())
    assert not assert_reads("a.bin", VOLUME, raw="uint16:9,7,5:7").said
    assert_reads("a.bin", VOLUME.byteswap(), raw="uint16be:9,7,5:7")
    assert_reads("a.bin", VOLUME[:, None, None], raw="uint16:9,7,5:7", input_axes="T")
    assert "126 bytes more" in assert_reads("a.bin", VOLUME[:4], raw="uint16:9,7,4:7").said
    assert "5 of 6 planes" in assert_reads("a.bin", VOLUME, raw="uint16:9,7,6:7").said
    assert_refused("a.bin", "no whole plane", raw="uint16:4000000,4000000,4000000")
    for wrong in (
        "uint16",
        "uint12:9,7,5",
        "uint16:9,0,5",
        "uint16:9,-7,5",
        "uint16:9,7,5:x",
        "u2:9",
    ):
        assert_refused("a.bin", "option 'raw'", raw=wrong)


def write_nrrd(path, data=b"", newline="\n", **fields):
    fields = {
        "type": "unsigned short",
        "sizes": "9 7 5",
        "endian": "little",
        "encoding": "raw",
    } | fields
    lines = [f"{key.replace('_', ' ')}: {value}" for key, value in fields.items()]
    put(
        path, newline.join(["NRRD0004", "# sizes: 1", *lines, "type:=note", "", ""]).encode() + data
    )
    return path


def test_nrrd_finds_its_voxels():
    data, big = VOLUME.tobytes(), VOLUME.byteswap().tobytes()
    put("voxels/é.raw", b"one\ntwo\n123" + data)
    put("voxels/a.gz", b"one\n" + gzip.compress(b"123" + data))
    assert_reads(write_nrrd("a.nrrd", big, "\r\n", endian="big"), VOLUME)
    assert_reads(write_nrrd("a.nrrd", gzip.compress(data), encoding="gzip"), VOLUME)
    for fields in (
        {"data_file": "voxels/é.raw", "line_skip": 2, "byte_skip": 3},
        {"datafile": "voxels/é.raw", "byteskip": -1},
        {"data_file": "voxels/a.gz", "encoding": "gz", "line_skip": 1, "byte_skip": 3},
        {"data_file": "voxels/a.gz", "encoding": "gz", "line_skip": 1, "byte_skip": -1},
        {"data_file": "voxels/é.raw", "byte_skip": 11, "type": "UInt16"},
    ):
        assert_reads(write_nrrd("a.nhdr", **fields), VOLUME)
    assert_refused(write_nrrd("a.nrrd", b"123" + data[:-9], byte_skip=-1), "should end in")
    assert_refused(write_nrrd("a.nhdr", data_file="gone.raw"), "gone.raw")
    assert_refused(write_nrrd("a.nrrd", b"1 2 3", encoding="ascii"), "'ascii'")


def test_nrrd_axes_and_spacing(render_once):
    data = phantoms.noise((*VOLUME.shape, 2), "float32")
    how = {"type": "float", "sizes": "2 9 7 5", "space_units": '"mm" "mm" "mm"'}
    directions = "none (0.0003,0.0004,0) (-0.0008, 0.0006, 0) (0,0,-2e-3)"
    write_nrrd("a.nrrd", data.tobytes(), space_directions=directions, **how)
    assert_allclose(assert_reads("a.nrrd", np.moveaxis(data, 3, 0)).voxel_size, (0.5, 1, 2))
    write_nrrd("a.nrrd", VOLUME.tobytes(), spacings="250 0,5 2", units='"nm" "µm" "micron"')
    assert Source("a.nrrd").voxel_size == (0.25, 0.5, 2)
    spot = np.pad([[[9]]], [(2, 2), (3, 3), (4, 4)]).astype("u2")
    assert Source(write_nrrd("a.nrrd", spot.tobytes(), spacings="2 2 8")).voxel_size == (0, 0, 0)
    assert_allclose(lit_point(render_once, "a.nrrd"), (4.5, 3.5, 10), atol=0.05)


def test_nrrd_has_a_list_of_colour_volumes():
    data = phantoms.noise((2, *VOLUME.shape, 3))
    write_nrrd(
        "a.nrrd", data.tobytes(), sizes="3 9 7 5 2", kinds="RGB-color space space space list"
    )
    assert_reads("a.nrrd", np.moveaxis(data, 4, 1))


@pytest.mark.parametrize(("space", "x"), [("RAS", 9), ("left-anterior-superior", -9)])
def test_a_left_handed_nrrd_space_is_mirrored(space, x):
    how = {"space_directions": "(2,0,0) (0,2,0) (0,0,2)", "space_origin": "(10,20,30)"}
    write_nrrd("a.nrrd", VOLUME.tobytes(), space=space, space_units="um um um", **how)
    assert Source("a.nrrd").origin == (x, 19, 29)


def test_a_long_gzip_stream_is_read_in_any_order_and_up_to_a_cut():
    volume = np.add.outer(
        np.arange(60, dtype="u2"), np.arange(2**20, dtype="u2").reshape(1024, -1) // 512
    )
    stream = gzip.compress(volume.tobytes(), 1)
    how = {"sizes": "1024 1024 60", "encoding": "gzip"}
    source = Source(write_nrrd("a.nrrd", stream, **how))
    for z in (59, 0, 31, 3, 58):  # the volume is larger than the cache
        assert (source.box(0, 0, (z, 0, 0), (z + 1, 1024, 1024)) == volume[z]).all()
    cut = Source(write_nrrd("b.nrrd", stream[: len(stream) // 8], **how))
    assert "of 60 planes" in cut.said and 5 < cut.shape[2] < 9
    assert (cut.read() == volume[: cut.shape[2]]).all()


def test_spimdata():
    data = phantoms.noise((3, 1, *VOLUME.shape))
    put("run/data/data.bin", data.tobytes()[:-9])
    put("run/data/index.txt", b"".join(b"%d\t0.5\t1,9,7,5\t0\r\n" % t for t in range(3)))
    assert "2 of 3 time points" in assert_reads("run/", data[:2]).said
    lines = [
        f"timelapse.{line}\t0"
        for line in ("NumberOfPlanes\t=\t5", "StartZ\t=\t-1", "StopZ\t=\t5,0")
    ]
    put("run/metadata.txt", "\n".join(lines).encode())
    assert Source("run").voxel_size == (0, 0, 1.5)


@pytest.mark.parametrize(
    ("magic", "name"),
    [(b"DCIMG", "DCIMG"), (b"OLYMPUSRAWFORMAT", "OIR"), (b"\0\0\0\x0cjP  ", "ND2 of version 1")],
)
def test_a_format_that_is_not_read_is_named_with_the_way_to_convert_it(spimray, magic, name):
    Path("a.dat").write_bytes(magic + bytes(100))
    spimray.fails(
        "info", "a.dat", saying=f"{name}, which spimray does not read; convert it with 'bfconvert"
    )


def test_an_option_that_does_not_apply_is_not_ignored_silently():
    np.save("a.npy", VOLUME)
    assert "--dataset has no effect" in Source("a.npy", dataset="x").said
