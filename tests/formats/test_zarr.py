"""Zarr arrays, OME-Zarr and N5."""

import json
import shutil
import zlib
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

from support import phantoms
from support.containers import (
    N5_CODECS,
    halved,
    put,
    write_n5,
    write_ome_zarr,
    write_zarr,
    zarr_header,
)
from support.sources import Source, assert_reads, assert_refused, lit_point

VOLUME = phantoms.noise((9, 14, 18))
CHUNKS = (4, 8, 8)
SPACE = [(name, "space", "micrometer") for name in "zyx"]


def test_all_that_the_zarr_package_writes(peer_stores):
    stores = sorted(peer_stores.glob("*.zarr"))
    assert len(stores) > 25
    for store in stores:
        expected = np.load(store.with_suffix(".npy"))
        offered = {"int64": "i4", "uint64": "u4", "float16": "f4"}.get(expected.dtype.name)
        assert_reads(store, expected.astype(offered or expected.dtype))


@pytest.mark.parametrize("separator", "./")
@pytest.mark.parametrize("stated", [None, ".", "/"])
def test_an_absent_chunk_alone_takes_the_fill_value(separator, stated):
    write_zarr("a.zarr", VOLUME, CHUNKS, separator, fill_value=77, dimension_separator=stated)
    Path("a.zarr", separator.join("101")).unlink()
    expected = VOLUME.copy()
    expected[4:8, :8, 8:16] = 77
    for path in ("a.zarr", "a.zarr/", "a.zarr/.zarray", "*.zarr"):
        assert not assert_reads(path, expected).said


def test_an_array_without_any_chunk_says_so():
    zarr_header("a.zarr", VOLUME.shape, CHUNKS, "<u2")
    assert "no chunks at all" in assert_reads("a.zarr", VOLUME * 0).said


@pytest.mark.parametrize(
    "content", [b"", b"garbage", zlib.compress(bytes(10)), zlib.compress(bytes(10**6))]
)
def test_a_damaged_chunk_is_named(content):
    write_zarr("a.zarr", VOLUME, CHUNKS)
    put("a.zarr/1.0.2", content)
    assert_refused("a.zarr", "the chunk '1.0.2' of 'a.zarr' is damaged")


@pytest.mark.parametrize(
    ("store", "at"), [("sharded-end", -9), ("sharded-start", 3), ("checked", -1)]
)
def test_checksums_are_checked(peer_stores, store, at):
    shutil.copytree(peer_stores / f"v3-{store}.zarr", "a.zarr")
    content = bytearray(Path("a.zarr/c/0/1/0").read_bytes())
    content[at] ^= 1
    put("a.zarr/c/0/1/0", content)
    assert_refused("a.zarr", "the chunk 'c/0/1/0'")


@pytest.mark.parametrize(
    ("changes", "saying"),
    [
        ({"shape": [10**7] * 3}, "claims a size"),
        ({"shape": [0, 4, 4]}, "claims a size"),
        ({"shape": [-1, 4, 4]}, "'shape'"),
        ({"chunks": [10**5] * 3}, "claims chunks"),
        ({"chunks": [0, 4, 4]}, "claims chunks"),
        ({"chunks": [4]}, "'chunks'"),
        ({"dtype": "<c8"}, "'<c8'"),
        ({"compressor": {"id": "jpeg2k"}}, "'jpeg2k'"),
        ({"filters": [{"id": "delta"}]}, "'delta'"),
    ],
)
def test_metadata_that_cannot_be_honoured_is_refused(changes, saying):
    zarr_header("a.zarr", **{"shape": [4] * 3, "chunks": [4] * 3, "dtype": "<u2", **changes})
    assert_refused("a.zarr", saying)


def test_an_arrays_axes_come_from_its_names_its_rank_or_the_user():
    data = phantoms.noise((3, 4, 5, 6, 2))
    write_zarr("five.zarr", data, (2, 3, 4, 4, 2))
    assert "TCZYX" in assert_reads("five.zarr", data).said
    assert_reads("five.zarr", data.transpose(0, 2, 1, 3, 4), input_axes="TZC")
    assert_reads("five.zarr", data.transpose(1, 4, 0, 2, 3), input_axes="ztyxc")
    assert_refused("five.zarr", "(3, 4, 5, 6, 2)", input_axes="TZ")
    put("five.zarr/.zattrs", {"_ARRAY_DIMENSIONS": ["time", "x", "y", "z", "channel"], "n": np.nan})
    assert not assert_reads("five.zarr", data.transpose(0, 4, 3, 2, 1)).said


def test_ome_zarr_gives_axes_units_and_channels():
    data = phantoms.noise((3, 2, 10, 12))
    axes = [
        ("t", "time", "minute"),
        ("kanal", "channel"),
        ("v", "space", "nanometer"),
        ("u", "space", "millimeter"),
    ]
    channels = [{"label": "µ-tubulin", "color": "00FF80"}, {}]
    write_ome_zarr(
        "a.zarr", [data], axes, [([2, 1, 250, 0.001], None)], omero={"channels": channels}
    )
    about = json.loads(Path("a.zarr/.zattrs").read_text())
    about["multiscales"][0]["coordinateTransformations"] = [
        {"type": "scale", "scale": [1, 1, 2, 2]}
    ]
    put("a.zarr/.zattrs", about)
    source = assert_reads("a.zarr", data[:, :, None])
    assert (source.voxel_size, source.interval) == ((2, 0.5, 0), 120)
    assert (source.names, source.colors) == (["µ-tubulin", "ch1"], ["#00ff80", None])


@pytest.mark.parametrize(
    ("averaged", "translation"), [(True, None), (True, [0, 0.25, 0.25]), (False, [0, 0.5, 0.5])]
)
def test_a_level_lies_where_the_finest_does(render_once, averaged, translation):
    volume = np.zeros((6, 20, 24), np.uint16)
    volume[2, 6 + (not averaged) : 8, 10 + (not averaged) : 12] = 1000
    coarse = halved(volume) if averaged else volume[:, 1::2, 1::2]
    write_ome_zarr(
        "a.zarr", [volume, coarse], SPACE, [([2, 0.5, 0.5], None), ([2, 1, 1], translation)]
    )
    source = assert_reads("a.zarr", coarse, level=1)
    assert (source.levels, source.voxel_size) == (2, (1, 1, 2))
    expected = (5.5, 3.5, 5) if averaged else (5.75, 3.75, 5)
    for level in (0, 1):
        assert_allclose(lit_point(render_once, "a.zarr", level=level), expected, atol=0.05)
    assert_refused("a.zarr", "has no level 2", level=2)


def test_a_pyramid_that_was_not_finished_opens_without_its_last_level():
    write_ome_zarr(
        "a.zarr", [VOLUME, halved(VOLUME)], SPACE, [([1, 1, 1], None), ([1, 2, 2], None)]
    )
    shutil.rmtree("a.zarr/level1")
    source = assert_reads("a.zarr", VOLUME)
    assert source.levels == 1 and "level1" in source.said


def test_the_fields_of_a_plate_are_series_in_one_world(render_once):
    put("p.zarr/.zattrs", {"plate": {"wells": [{"path": "A/1"}, {"path": "B/2"}]}})
    for well, fields in {"A/1": "01", "B/2": "0"}.items():
        put(f"p.zarr/{well}/.zattrs", {"well": {"images": [{"path": field} for field in fields]}})
    spot = np.pad([[[100]]], 2).astype("u1")
    for index, path in enumerate(["A/1/0", "A/1/1", "B/2/0"]):
        write_ome_zarr(
            f"p.zarr/{path}", [spot + 0], SPACE, [([1, 1, 1], [0, 100, 500 + 10 * index])]
        )
    assert assert_reads("p.zarr", spot, series=2).series == 3
    values = render_once(str(Path("p.zarr").absolute()), series="all").values
    assert np.argwhere(values == 100).tolist() == [[2, 2], [2, 12], [2, 22]]


def test_among_several_arrays_the_user_chooses():
    for group in ("g.zarr", "g.zarr/raw"):
        put(f"{group}/.zgroup", {"zarr_format": 2})
    write_zarr("g.zarr/raw/left", VOLUME, CHUNKS)
    write_zarr("g.zarr/angles", np.arange(5.0), (5,))
    assert "'raw/left'" in assert_reads("g.zarr", VOLUME).said
    write_zarr("g.zarr/raw/right", VOLUME[::-1], CHUNKS)
    assert_refused("g.zarr", "--dataset: raw/left, raw/right")
    assert_refused("g.zarr", "no dataset 'left'; choose from raw/left", dataset="left")
    assert_reads("g.zarr", VOLUME[::-1], dataset="/raw/right/")


@pytest.mark.parametrize("codec", N5_CODECS)
@pytest.mark.parametrize("full_edges", [False, True])
def test_n5_blocks(codec, full_edges):
    volume = VOLUME.copy()
    volume[:2] = 5
    write_n5("a.n5/raw", volume, CHUNKS, codec, full_edges)
    put("a.n5/attributes.json", {"n5": "2.5.1"})
    Path("a.n5/raw/2/0/1").unlink()
    volume[4:8, :8, 16:] = 0
    assert_reads("a.n5", volume)
    put("a.n5/raw/1/1/0", Path("a.n5/raw/1/1/0").read_bytes()[:40])
    assert_refused("a.n5", "the chunk '1/1/0' of 'a.n5/raw' is damaged")


def test_an_n5_pyramid_with_its_pixel_resolution():
    put("a.n5/attributes.json", {"pixelResolution": {"dimensions": [250, 500, 2000], "unit": "nm"}})
    write_n5("a.n5/s0", VOLUME, CHUNKS)
    write_n5("a.n5/s1", halved(VOLUME), CHUNKS)
    assert assert_reads("a.n5", VOLUME).voxel_size == (0.25, 0.5, 2)
    assert assert_reads("a.n5", halved(VOLUME), level=1).voxel_size == (0.5, 1, 2)
    assert Source("a.n5", dataset="s1").levels == 1
