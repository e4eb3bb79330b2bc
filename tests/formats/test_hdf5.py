"""Plain HDF5, Imaris and BigDataViewer."""

import json
import os
from pathlib import Path

import h5py
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from support import phantoms
from support.containers import bdv_xml, halved, put, write_bdv, write_imaris, write_ome_zarr
from support.sources import Source, assert_reads, assert_refused, lit_point

VOLUME = phantoms.noise((9, 14, 18))
CALIBRATION = np.diag([1.0, 1, 4, 0])[:3]  # as BigStitcher has it, in pixels of 0.5 µm


def moved(x=0, y=0, z=0):
    return np.c_[np.eye(3), [x, y, z]]


def write_dataset(data, **storage):
    with h5py.File("a.h5", "w") as file:
        file.create_dataset("raw/data", data=data, **storage)


@pytest.mark.parametrize("dtype", ["?", "u1", ">i2", "u2", "i4", "f4", ">f8"])
@pytest.mark.parametrize(
    "storage",
    [
        None,
        {},
        {"compression": "gzip", "shuffle": True, "fletcher32": True},
        {"compression": "lzf"},
        {"compression": "szip"},
        {"scaleoffset": 0, "compression": "gzip"},
    ],
)
def test_every_type_in_every_storage(dtype, storage):
    volume = phantoms.noise(VOLUME.shape, np.dtype(dtype).name).astype(dtype)
    volume[:4] = np.indices(volume[:4].shape).sum(0) % 19 + 40  # so that it compresses
    volume[:4, :8, :8], volume[0, 9, 9] = 41, 0
    if storage and dtype == "?" and ("scaleoffset" in storage or storage["compression"] == "szip"):
        volume = volume.astype("i1")
    write_dataset(volume, **({} if storage is None else {"chunks": (4, 8, 8), **storage}))
    with h5py.File("a.h5") as file:
        assert_reads("a.h5", file["raw/data"][:])


def test_a_chunk_that_was_never_written_is_the_fill_value():
    with h5py.File("a.h5", "w", userblock_size=512) as file:
        how = {"chunks": (4, 8, 8), "fillvalue": 300, "compression": "gzip"}
        file.create_dataset("data", VOLUME.shape, ">u2", **how)[:4] = VOLUME[:4]
        file.create_dataset("empty", VOLUME.shape, "u2", **how)
    assert_reads("a.h5", np.r_[VOLUME[:4], VOLUME[4:] * 0 + 300], dataset="data")
    assert_reads("a.h5", VOLUME * 0 + 300, dataset="empty")
    assert_refused("a.h5", "--dataset: data, empty")


@pytest.mark.parametrize("storage", [{"compression": "gzip"}, {"fletcher32": True}])
def test_damage_is_named_and_the_library_stays_silent(spimray, storage):
    write_dataset(VOLUME, chunks=(4, 8, 8), **storage)
    with h5py.File("a.h5") as file:
        offset = file["raw/data"].id.get_chunk_info_by_coord((4, 8, 0)).byte_offset
    with open("a.h5", "r+b") as file:
        os.pwrite(file.fileno(), b"garbage", offset + 20)
    spimray.fails(
        "info", "a.h5", "--stats", "-q", saying="chunk '1,1,0' of 'a.h5/raw/data' is damaged"
    )
    os.truncate("a.h5", 3000)
    spimray.fails("info", "a.h5", saying="truncated")


def overwrite(path, sign, after, content):
    """At `after` bytes from where `sign` first stands."""
    with open(path, "r+b") as file:
        os.pwrite(file.fileno(), content, file.read().index(sign) + after)


@pytest.mark.parametrize("holder", ["a", "metadata"])
@pytest.mark.parametrize(
    ("after", "content"),
    [(0, bytes(8)), (8, b"\xff" * 8), (16, bytes(64)), (16, b"\7"), (24, b"\xff"), (27, b"\7")],
)
def test_a_damaged_heap_of_texts_is_named(spimray, holder, after, content):
    """Its head has a name and a size, and its first text an index and a length."""
    with h5py.File("a.h5", "w") as file:
        file["a"] = VOLUME
        (file["a"].attrs if holder == "a" else file)["metadata"] = "zyx"
    overwrite("a.h5", b"GCOL", after, content)
    spimray.fails("info", "a.h5", saying=f"'/{holder}' of 'a.h5' is damaged: the heap")


@pytest.mark.parametrize("widths", [(8, 8), (4, 4), (4, 8), (8, 4)])
def test_texts_are_found_whatever_the_widths_of_addresses_and_lengths(widths):
    creation = h5py.h5p.create(h5py.h5p.FILE_CREATE)
    creation.set_sizes(*widths)
    creation.set_userblock(512)
    with h5py.File(h5py.h5f.create(b"a.h5", fcpl=creation)) as file:
        file["a"] = VOLUME
        file["a"].attrs.update(note="long" * 2000, units=["", "nm", "mm"], resolution=[1, 500, 2])
    assert Source("a.h5").voxel_size[:2] == (2000, 0.5)


def test_the_caller_may_be_writing_the_file_and_can_still_read_its_texts():
    with h5py.File("a.h5", "w") as file:
        file["a"] = VOLUME
        file["a"].attrs.update(units="nm", resolution=[1000, 500, 250])
        assert assert_reads("a.h5", VOLUME).voxel_size == (0.25, 0.5, 1)
        assert file["a"].attrs["units"] == "nm"


@pytest.mark.parametrize(
    ("sign", "group"), [(b"ExtMax1", "Image"), (b"Color", "Channel 1"), (b"TimePoint2", "TimeInfo")]
)
def test_damaged_attributes_are_not_taken_for_absent_ones(spimray, sign, group):
    write_imaris("a.ims", VOLUME[None, None].repeat(2, 1), extent=(9, 7, 18))
    overwrite("a.ims", sign + b"\0", -8, b"\x7f")  # the version of the attribute's format
    spimray.fails("info", "a.ims", saying=f"'/DataSetInfo/{group}' of 'a.ims' is damaged")


@pytest.mark.parametrize("node", ["s00", "t00000/s00/1", "t00000/s00/1/cells"])
def test_an_object_that_was_never_written_is_not_taken_for_an_absent_one(node):
    write_bdv("a.h5", {(0, 0): VOLUME}, stored_as="i2")
    with h5py.File("a.h5") as file:
        header = h5py.h5o.get_info(file[node].id).addr
    overwrite("a.h5", b"", header, bytes(16))
    assert_refused(bdv_xml("a.h5", [{"channel": 0}], "0", {}), "of 'a.h5' is damaged", level=1)


@pytest.mark.parametrize("size", [2, 1 << 20])
@pytest.mark.parametrize("width", [8, 5])
def test_a_chunk_without_filters_has_its_size_whatever_the_index_says(spimray, size, width):
    write_dataset(np.full((4, 8, width), 3, "u2"), chunks=(4, 8, 8), maxshape=(4, 8, 8))
    with h5py.File("a.h5", "a") as file:
        file["room"] = np.zeros(1 << 20, "u1")
    overwrite("a.h5", b"TREE\1", 24, size.to_bytes(4, "little"))
    assert "min 3, max 3" in spimray("info", "a.h5", "--stats").stdout


def test_a_fill_value_of_a_negative_size_is_refused(spimray):
    write_dataset(VOLUME)
    overwrite("a.h5", b"\5\0\x08\0\1\0\0\0", 15, b"\x80")  # its message's type, size and flags
    spimray.fails("info", "a.h5", "-q", saying="the fill value of 'a.h5/raw/data' is damaged")


def test_a_dataset_that_is_larger_than_its_storage_is_refused():
    write_dataset(VOLUME)
    overwrite("a.h5", VOLUME.nbytes.to_bytes(8, "little"), 1, b"\0")
    assert_refused("a.h5", f"holds {VOLUME.nbytes % 256} bytes instead of {VOLUME.nbytes}")
    Path("a.raw").touch()
    write_dataset(VOLUME, external=[("a.raw", 100, 1000), ("b.raw", 0, h5py.h5f.UNLIMITED)])
    assert_reads("a.h5", VOLUME)
    os.truncate("b.raw", VOLUME.nbytes - 1001)
    assert_refused("a.h5", "'b.raw' is truncated")


def test_virtual_datasets_within_each_other(spimray):
    def write_virtual(name, source):
        layout = h5py.VirtualLayout(VOLUME.shape, VOLUME.dtype)
        layout[:] = h5py.VirtualSource(source, "raw/data", VOLUME.shape)
        with h5py.File(name, "w") as file:
            file.create_virtual_dataset("raw/data", layout)

    write_dataset(VOLUME)
    write_virtual("b.h5", "a.h5")
    write_virtual("c.h5", "b.h5")
    assert_reads("c.h5", VOLUME)
    os.remove("a.h5")
    assert_refused("c.h5", "'raw/data' of 'a.h5', which is missing")
    write_virtual("a.h5", "c.h5")
    spimray.fails("info", "c.h5", "-q", saying="'c.h5/raw/data' cannot be read: it is made of")


def test_attributes_give_axes_and_the_voxel_size():
    data = phantoms.noise((3, 4, 5, 2))
    with h5py.File("a.h5", "w") as file:
        file["fiji"], file["ilastik"], file["loop"] = VOLUME, data, h5py.SoftLink("/")
        file["fiji"].attrs["element_size_um"] = [2, 0.5, 0.25]
        file["ilastik"].attrs["axistags"] = json.dumps({"axes": [{"key": key} for key in "zyxc"]})
        file["fiji"].attrs.update(_FillValue=np.nan, valid_range=[0, np.inf])
    assert assert_reads("a.h5", VOLUME, dataset="fiji").voxel_size == (0.25, 0.5, 2)
    assert_reads("a.h5", np.moveaxis(data, 3, 0), dataset="ilastik")
    assert_refused("a.h5", "several datasets")


def test_imaris_is_cut_to_its_true_size():
    data = phantoms.noise((3, 2, 5, 14, 18)) // 1000 * 1000
    data[..., :7, :] = 3
    write_imaris("a.ims", data, extent=(4500, 7000, 10000), unit="nm")
    source = assert_reads("a.ims", data)
    assert (source.voxel_size, source.interval, source.levels) == ((0.25, 0.5, 2), 45.5, 2)
    assert (source.names, source.colors) == (["ch0", "RFP"], [None, "#ff8000"])
    assert assert_reads("a.ims", halved(data), level=1).voxel_size == (0.5, 1, 2)
    del source
    with h5py.File("a.ims", "a") as file:
        del file["DataSet/ResolutionLevel 0/TimePoint 2/Channel 1"]
    assert "2 of 3 time points" in assert_reads("a.ims", data[:2]).said


@pytest.mark.parametrize(
    ("value", "how"),
    [
        (np.uint16(40000), {}),
        (np.uint16(40000), {"type_stated": True}),
        (np.uint16(40000), {"stored_as": "i2"}),
        (np.uint16(40000), {"stored_as": "i2", "compression": "szip"}),
        (np.int16(-25536), {"type_stated": True}),
    ],
)
def test_bigdataviewers_int16_holds_unsigned_bits_unless_it_says_otherwise(value, how):
    volume = np.full(VOLUME.shape, value)
    write_bdv("a.h5", {(0, 0): volume}, **how)
    assert_reads(bdv_xml("a.h5", [{"channel": 0}], "0", {(0, 0): [CALIBRATION]}), volume)


@pytest.mark.parametrize("name", ["a.h5", "a.n5"])
def test_channels_join_and_tiles_are_series(name):
    data = phantoms.noise((2, 3, 2, 5, 10, 12))  # tile, time, channel
    setups = [{"channel": c, "tile": tile} for c in (0, 1) for tile in (0, 1)]
    write_bdv(
        name, {(4 + 3 * t, 2 * c + tile): data[tile, t, c] for tile, t, c in np.ndindex(2, 3, 2)}
    )
    xml = bdv_xml(name, setups, "4, 7-10:3", {}, voxel="0,5 0,5 2")
    for path in (xml, name):
        source = assert_reads(path, data[1], series=1)
        assert (source.series, source.levels, source.names) == (2, 2, ["ch0", "mCherry"])
        assert source.voxel_size == (0.5, 0.5, 2)
    assert_reads(xml, halved(data[0]), level=1)
    Path(xml).unlink()
    source = assert_reads(name, data.transpose(1, 2, 0, 3, 4, 5).reshape(3, 4, 5, 10, 12))
    assert "without its XML" in source.said


@pytest.mark.parametrize(
    "entry",
    [
        '<zgroup setup="{0}" tp="{1}" path="s{0}-t{1}.zarr" indicies="0 0"/>',
        '<zgroup setup="{0}" timepoint="{1}"><path>s{0}-t{1}.zarr</path></zgroup>',
    ],
)
def test_bigstitcher_lists_an_ome_zarr_image_for_each_volume(entry):
    data, axes = phantoms.noise((3, 2, 5, 10, 12)), [(name, "space") for name in "tczyx"]
    listed = ""
    for t, c in np.ndindex(3, 2):
        image, volume = f"run/a.ome.zarr/s{c}-t{t}.zarr", data[t, c, None, None]
        steps = [([1, 1, 0.7, side, side], None) for side in (0.3, 0.6)]
        write_ome_zarr(image, [volume, halved(volume)], axes, steps)
        for level in (0, 1):
            Path(image, f"level{level}").rename(f"{image}/{level}")
        listed += entry.format(c, t)
    put("run/a.ome.zarr/.zgroup", {"zarr_format": 2})
    views = {view: [moved(x=8), CALIBRATION] for view in np.ndindex(3, 2)}
    write_bdv("b.h5", {view: data[view] for view in views})
    plain = Path(bdv_xml("b.h5", [{"channel": 0}, {"channel": 1}], "0-2", views))
    loader = f'"bdv.multimg.zarr"><zarr>a.ome.zarr</zarr><zgroups>{listed}</zgroups>'
    text = plain.read_text().replace('"bdv.hdf5"><hdf5 type="relative">b.h5</hdf5>', loader)
    put("run/a.xml", text.encode())
    assert assert_reads("run", data).origin == Source(plain).origin
    assert assert_reads("run/a.xml", halved(data), level=1).voxel_size == (1, 1, 2)
    put(
        "run/a.xml",
        text.replace("<zgroups>", '<zgroups><zgroup path="a" indicies="1 0"/>').encode(),
    )
    assert_refused("run", "an OME-Zarr image of its own")


def test_views_that_are_missing():
    data = phantoms.noise((4, 2, 3, 4, 6))
    write_bdv("a.h5", {at: data[at] for at in np.ndindex(4, 2) if at not in [(0, 0), (3, 1)]})
    setups = [{"channel": 0}, {"channel": 1}]
    data[0, 0] = 0
    for declared in ([(0, 0)], []):
        said = assert_reads(bdv_xml("a.h5", setups, "0-4", {}, declared), data[:3]).said
        assert "3 of 5 time points" in said and "missing time point 0, channel 0" in said
    assert_refused(bdv_xml("b.h5", setups, "0", {}), "'b.h5', which is missing")
    assert_refused(bdv_xml("a.h5", setups, "0-2000000000", {}), "time points")
    assert_refused(bdv_xml("a.h5", setups, "1", {(1, 0): [np.zeros(12)]}), "invertible")


@pytest.mark.parametrize("unit", [1, 0.5])
def test_a_registration_places_its_view(render_once, unit):
    """It counts in pixels or in µm. The transform that is listed last applies first."""
    spot = np.zeros((6, 12, 16), np.uint16)
    spot[2, 4:6, 10:12] = 1000
    calibration, turn = CALIBRATION * unit, [[0, 0, 1, 0], [0, 1, 0, 0], [-1, 0, 0, 0]]
    registrations = {
        (0, 0): [calibration],
        (0, 1): [moved(40 * unit, -8 * unit), turn, calibration],
        (1, 0): [moved(y=6 * unit), calibration],
    }
    write_bdv("a.h5", dict.fromkeys(np.ndindex(2, 2), spot))
    xml = bdv_xml(
        "a.h5", [{"angle": 0, "channel": 0}, {"angle": 1, "channel": 0}], "0-1", registrations
    )

    def registered(point, time, series):
        for affine in reversed(registrations[time, series]):
            point = np.dot(affine, [*point, 1])
        return point * 0.5 / unit

    for time, series in registrations:
        ends = [registered(end, 0, series) for end in ([-0.5] * 3, [15.5, 11.5, 5.5])]
        assert_allclose(Source(xml, series=series).origin, ends[0])
        expected = registered([10.5, 4.5, 2], time, series) - np.min(ends, axis=0)
        for level in (0, 1):
            found = lit_point(render_once, xml, time=time, series=series, level=level)
            assert_allclose(found, expected, atol=0.05)


def test_all_series_form_one_picture(render_once):
    whole = phantoms.ball((24, 24, 40), (20, 12, 12), 8)
    write_bdv("a.h5", {(0, 0): whole[..., :24].copy(), (0, 1): whole[..., 16:].copy()})
    setups = [{"tile": tile, "channel": 0} for tile in (0, 1)]
    xml = bdv_xml("a.h5", setups, "0", {(0, 0): [moved()], (0, 1): [moved(16)]}, voxel="1 1 1")
    xml = os.path.abspath(xml)
    assert Source(xml).series == 2
    assert_array_equal(render_once(xml, series="all").values, whole.max(0))
    how = {"mode": "iso", "iso": 20000, "layers": 2}
    assert_allclose(
        render_once(xml, series="all", **how).depth, render_once(whole, **how).depth, atol=0.01
    )
