"""Corners of the formats' specifications, each of which could be misread without a word."""

import shutil
import time
from pathlib import Path
from urllib.parse import quote

import h5py
import numpy as np
import pytest
import tifffile
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image, TiffImagePlugin

from support import containers, files, phantoms
from support.containers import bdv_xml, put, write_bdv, write_n5, write_ome_zarr
from support.server import Server
from support.sources import Source, assert_reads, assert_refused, saved_windows

VOLUME = phantoms.noise((4, 6, 10))
SPACE = [(name, "space", "micrometer") for name in "zyx"]


def write_zarr_3(key, **changes):
    grid = {"name": "regular", "configuration": {"chunk_shape": VOLUME.shape}}
    about = {"zarr_format": 3, "node_type": "array", "shape": VOLUME.shape, "data_type": "uint16"}
    about |= {"chunk_grid": grid, "chunk_key_encoding": "default", "codecs": ["bytes"]}
    put("a.zarr/zarr.json", about | changes)
    put(f"a.zarr/{key}", VOLUME.tobytes())
    return "a.zarr"


@pytest.mark.parametrize(("name", "key"), [("default", "c/0/0/0"), ("v2", "0.0.0")])
def test_zarr_3_takes_bare_names_and_what_need_not_be_understood(name, key):
    note = {"must_understand": False}
    assert_reads(write_zarr_3(key, chunk_key_encoding=name, note=note), VOLUME)


@pytest.mark.parametrize("member", ["chunk_key_encoding", "chunk_grid", "scrambling"])
def test_zarr_3_refuses_an_extension_that_it_does_not_know(member):
    extension = {"name": "novel", "configuration": {"chunk_shape": VOLUME.shape}}
    assert_refused(write_zarr_3("c/0/0/0", **{member: extension}), f"the '{member}' of")


@pytest.mark.parametrize("fill", [0, -1e-6, 0.3337, 65504, "-Infinity", "NaN"])
def test_the_fill_value_of_half_floats_is_the_nearest(fill):
    containers.zarr_header("a.zarr", (2, 2), (2, 2), "<f2", fill_value=fill)
    assert_reads("a.zarr", np.full((2, 2), float(fill), "f2").astype("f4"))


def test_ngff_axes_are_known_by_their_types_and_have_any_unit():
    axes = [("w", "time", "centisecond"), ("phase", "angle", "m")]
    axes += [("c", "space", "attometer"), ("b", "space", "foot"), ("a", "space", "kilometer")]
    data = phantoms.noise((2, 3, *VOLUME.shape))
    write_ome_zarr("a.zarr", [data], axes, [([50, 1, 3e12, 1e-5, 2e-9], None)])
    source = assert_reads("a.zarr", data)
    assert_allclose((*source.voxel_size, source.interval), (2, 3.048, 3, 0.5))
    write_ome_zarr("b.zarr", [VOLUME], [("lambda",), *SPACE[1:]], [([1, 1, 1], None)])
    assert_reads("b.zarr", VOLUME[:, None])


@pytest.mark.parametrize(
    "change",
    [
        {"coordinateTransformations": [{"type": "scale", "path": "sizes"}]},
        {"coordinateTransformations": [{"type": "scale", "scale": [9, 9]}]},
        {"coordinateSystems": [{"name": "stage"}]},
    ],
)
def test_an_ngff_transformation_that_is_not_read_gets_a_warning(change):
    write_ome_zarr("a.zarr", [VOLUME], SPACE, [([1, 1, 1], None)])
    assert "transformation" not in Source("a.zarr").said
    about = files.read_json("a.zarr/.zattrs")
    about["multiscales"][0] |= change
    put("a.zarr/.zattrs", about)
    source = Source("a.zarr")
    assert "transformation" in source.said and source.voxel_size == (1, 1, 1)


def test_ngff_axes_that_do_not_fit_their_array_are_refused():
    write_ome_zarr("a.zarr", [VOLUME], [("c", "channel"), *SPACE], [([1, 4, 2, 2], None)])
    assert_refused("a.zarr", "has 3 dimensions, but its group lists 4 axes")
    assert_reads("a.zarr", VOLUME, dataset="level0")


@pytest.mark.parametrize(
    ("names", "order"),
    [
        ("y x band", "YXC"),
        ("x y z rgb", "XYZC"),
        ("c k j i", "CZYX"),
        ("view z y x", "TZYX"),
        ("t c z", "ZYX"),
    ],
)
def test_the_axes_that_an_array_names_hold_beside_those_that_it_does_not(names, order):
    data = phantoms.noise((2, 3, 4, 5)[: len(order)])
    containers.write_zarr("a.zarr", data, data.shape)
    put("a.zarr/.zattrs", {"_ARRAY_DIMENSIONS": names.split()})
    expected = Source("a.zarr", input_axes=order).read()
    assert f"taking them as {order}" in assert_reads("a.zarr", expected).said


@pytest.mark.parametrize("order", ["xyz", "zyx"])
def test_ngff_in_n5_lists_its_axes_either_way(order):
    write_n5("a.n5/s0", VOLUME, (4, 4, 4))
    steps = [{"scale": [{"x": 1, "y": 2, "z": 3}[name] for name in order]}]
    steps += [{"translation": [{"x": 10.5, "y": 21, "z": 31.5}[name] for name in order]}]
    axes = [{"name": name, "type": "space", "unit": "micrometer"} for name in order]
    datasets = [{"path": "s0", "coordinateTransformations": steps}]
    put("a.n5/attributes.json", {"multiscales": [{"axes": axes, "datasets": datasets}]})
    source = assert_reads("a.n5", VOLUME)
    assert (source.voxel_size, source.origin) == ((1, 2, 3), (10, 20, 30))


def test_n5_levels_have_their_size_from_cosem_or_their_factors():
    transform = {"scale": [1, 2, 3], "units": ["um"] * 3, "ordering": "F"}
    write_n5("a.n5/s0", VOLUME, (4, 4, 4))
    datasets = [{"path": "s0", "transform": transform}]
    put("a.n5/attributes.json", {"multiscales": [{"datasets": datasets}]})
    assert Source("a.n5").voxel_size == (1, 2, 3)
    pixel = {"unit": "nm", "dimensions": [100, 200, 500]}
    write_n5("b.n5", VOLUME, (4, 4, 4), pixelResolution=pixel, downsamplingFactors=[8, 3, 2])
    assert_allclose(Source("b.n5").voxel_size, (0.8, 0.6, 1))


@pytest.mark.parametrize("chunks", [None, (2, 4, 4)])
def test_hdf5_numbers_with_idle_bits_or_another_fraction(chunks):
    shifted, brain = h5py.h5t.STD_I16BE.copy(), h5py.h5t.IEEE_F32LE.copy()
    shifted.set_precision(11)
    shifted.set_offset(3)
    brain.set_fields(15, 7, 8, 0, 7)
    brain.set_precision(16)
    brain.set_size(2)
    values = (VOLUME % 200).astype("i2") - 100
    with h5py.File("a.h5", "w") as file:
        for name, kind in {"i2": shifted, "f4": brain}.items():
            storage, space = h5py.h5p.create(h5py.h5p.DATASET_CREATE), h5py.h5s.create_simple
            if chunks:
                storage.set_chunk(chunks)
            stored = h5py.h5d.create(file.id, name.encode(), kind, space(values.shape), storage)
            stored.write(h5py.h5s.ALL, h5py.h5s.ALL, values)
    for name in ("i2", "f4"):
        assert_reads("a.h5", values.astype(name), dataset=name)


@pytest.mark.parametrize("loss", ["file", "dataset", "half"])
def test_a_virtual_dataset_names_the_source_that_is_gone(loss):
    Path("set").mkdir()
    data = phantoms.noise((2, 512, 512))
    layout = h5py.VirtualLayout(data.shape, data.dtype)
    for z, plane in enumerate(data):
        with h5py.File(f"set/{z}.h5", "w") as file:
            file["plane"] = plane
        layout[z] = h5py.VirtualSource(f"{z}.h5", "plane", plane.shape)
    with h5py.File("set/all.h5", "w") as file:
        file.create_virtual_dataset("data", layout)
    assert_reads("set/all.h5", data)
    last = Path("set/1.h5")
    content = last.read_bytes()
    last.unlink()
    if loss == "dataset":
        h5py.File(last, "w").close()
    if loss == "half":
        last.write_bytes(content[: len(content) // 2])
    assert_array_equal(Source("set/all.h5").box(0, 0, (0, 0, 0), (1, 512, 512)), data[:1])
    assert_refused("set/all.h5", "'plane' of '1.h5', which is missing")


def test_each_image_of_an_imaris_file_is_a_series():
    first, second = phantoms.noise((1, 1, 4, 8, 8)), phantoms.noise((3, 2, 2, 6, 10))
    containers.write_imaris("a.ims", first, (8, 8, 4))
    containers.write_imaris("b.ims", second, (5, 3, 6))
    with h5py.File("a.ims", "a") as file, h5py.File("b.ims") as other:
        for group in ("DataSet", "DataSetInfo"):
            other.copy(group, file, f"{group}1")
    assert assert_reads("a.ims", first).series == 2
    source = assert_reads("a.ims", second, series=1)
    assert (source.voxel_size, source.names[1], source.levels) == ((0.5, 0.5, 3), "RFP", 2)


@pytest.mark.parametrize("gone", [0, 1])
def test_a_bdv_tile_that_is_left_out_keeps_its_number_and_takes_no_room(spimray, gone):
    there = [setup for setup in range(3) if setup != gone]
    write_bdv("a.h5", {(0, setup): VOLUME + setup for setup in there})
    places = {(0, s): [np.c_[np.eye(3), [100 + 10 * i, 50, 0]]] for i, s in enumerate(there)}
    tiles = [{"tile": setup} for setup in range(3)]
    xml = bdv_xml("a.h5", tiles, "0", places, missing=[(0, gone)], voxel="1 1 1")
    assert_reads(xml, VOLUME + 2, series=2)
    spimray("convert", xml, "--series", "all", "-o", "all.npy")
    assert_array_equal(np.load("all.npy"), np.dstack([VOLUME + setup for setup in there]))


@pytest.mark.parametrize("pattern", ["5-0:2", "5, 1-3:2, 3"])
def test_bdv_time_points_run_by_their_ids_however_they_are_listed(pattern):
    data = phantoms.noise((3, 1, *VOLUME.shape))
    write_bdv("a.h5", {(1 + 2 * t, 0): data[t, 0] for t in range(3)})
    assert_reads(bdv_xml("a.h5", [{}], pattern, {}), data)


@pytest.mark.parametrize("more", [(1, 0, 0), (0, 0, 2)])
def test_a_bdv_volume_that_is_larger_than_the_first_is_not_cropped(more):
    write_bdv("a.h5", {(0, 0): VOLUME, (1, 0): np.pad(VOLUME, [(0, n) for n in more])})
    assert_refused(bdv_xml("a.h5", [{}], "0-1", {}), "t00001/s00/0/cells' is larger along")


@pytest.mark.parametrize("start", ["", "file:{}/", "file://{}/", "file:/moved/away/"])
def test_a_bdv_container_is_named_by_a_uri(start):
    write_bdv("µ 50%.n5", {(0, 0): VOLUME})
    xml = Path(bdv_xml("µ 50%.n5", [{}], "0", {}))
    assert_reads(xml, VOLUME)
    uri = start.format(Path.cwd()) + quote("µ 50%.n5/")
    xml.write_text(xml.read_text().replace("µ 50%.n5", uri))
    if "{}" in start:
        Path("far").mkdir()
        xml = shutil.move(xml, "far")
    assert_reads(xml, VOLUME)


@pytest.mark.parametrize("unit", [1, 0.75, 3])
def test_bdv_registrations_count_in_micrometres_or_in_a_side(unit):
    write_bdv("a.h5", {(0, 0): VOLUME})
    affine = np.c_[np.diag([3, 3, 0.75]), [31.5, 1.5, 0.375]] / unit
    xml = bdv_xml("a.h5", [{}], "0", {(0, 0): [affine]}, voxel="3 3 0.75")
    assert_allclose(Source(xml).origin, (30, 0, 0), atol=1e-9)


def test_a_bucket_without_a_listing_has_absent_chunks_but_its_signature_can_expire(tmp_path):
    containers.write_zarr("a.zarr", VOLUME, (2, 6, 10))
    Path("a.zarr/1.0.0").unlink()
    with Server(tmp_path) as server:
        server.absent = 403
        source = assert_reads(f"{server.url}/a.zarr", np.r_[VOLUME[:2], VOLUME[2:] * 0])
        assert "403" in source.said
        source, server.folder = Source(f"{server.url}/a.zarr"), tmp_path / "nothing"
        with pytest.raises(Exception, match="HTTP 403"):
            source.read()


def test_a_busy_server_is_asked_again_when_it_says(tmp_path):
    containers.write_zarr("a.zarr", VOLUME, VOLUME.shape)
    with Server(tmp_path) as server:
        server.faults, server.retry_after = {"a.zarr/0.0.0": [503]}, 1
        start = time.monotonic()
        assert_reads(f"{server.url}/a.zarr", VOLUME)
        assert time.monotonic() - start >= 1
        server.faults, server.retry_after = {"a.zarr/0.0.0": [429]}, 3600
        assert_refused(f"{server.url}/a.zarr", "HTTP 429")


def write_described(pages, description, **how):
    pages = pages.reshape(-1, *pages.shape[-2:])
    return files.write_stack("a.tif", pages, description=description, metadata=None, **how)


def test_imagej_keeps_signed_values_and_their_range_as_unsigned_ones(spimray):
    signed = VOLUME.astype("i2")
    signed[0, 0, :2] = -32768, 32767
    stored, about = (signed.astype(int) + 32768).astype("u2"), "ImageJ=1.54f\ncf=0\nc1=1.0\n"
    write_described(stored, about + "c0=-32768.0\nmin=32668.0\nmax=33068.0\n", compression="zlib")
    assert_reads("a.tif", signed)
    assert saved_windows(spimray, "a.tif") == [(-100, 300)]
    assert "calibration" in assert_reads(write_described(stored, about + "c0=5\n"), stored).said


@pytest.mark.parametrize(
    ("dtype", "value", "warns"),
    [("i1", 127, 0), ("i1", -1, 1), ("u4", 2**31 - 1, 0), ("u4", 2**31, 1), ("f8", 1, 1)],
)
def test_values_that_imagej_would_misread_get_a_warning(spimray, dtype, value, warns):
    data = np.ones(VOLUME.shape, dtype)
    data[-1, -1, -1] = value
    np.save("a.npy", data)
    assert spimray("convert", "a.npy", "-q", "-o", "a.tif").stderr.count("ImageJ") == warns
    assert_array_equal(tifffile.imread("a.tif"), data, strict=True)


def test_scifio_states_its_order_and_a_unit_for_each_axis():
    data = phantoms.noise((2, 3, *VOLUME.shape))
    about = "SCIFIO=0.46\naxes=X,Y,Time,Z,Channel\nlengths=10,6,2,4,3\nscales=250,300,1.5,2.5,1\n"
    about += "units=nm,nm,min,\\u00B5m,null\nimages=24\nchannels=3\nslices=4\nframes=2\nunit=nm\n"
    source = assert_reads(write_described(data.transpose(1, 2, 0, 3, 4), about), data)
    assert (source.voxel_size, source.interval) == ((0.25, 0.3, 2.5), 90)


def test_dimensions_that_ome_folds_into_z_and_t_are_series():
    data = phantoms.noise((2, 3, *VOLUME.shape[:1], 2, *VOLUME.shape[1:]))
    with tifffile.TiffWriter("a.ome.tif") as file:
        file.write(data, photometric="minisblack", metadata={"axes": "TRZAYX"})
        file.write(VOLUME, photometric="minisblack", metadata={"axes": "ZYX"})
    for tile, angle in np.ndindex(3, 2):
        assert_reads("a.ome.tif", data[:, tile, None, :, angle], series=2 * tile + angle)
    assert assert_reads("a.ome.tif", VOLUME, series=6).series == 7


def test_the_pages_of_a_vsi_are_not_passed_off_as_its_images():
    assert "bfconvert" in Source(Path(files.write_stack("a.tif", VOLUME)).rename("a.vsi")).said


def test_each_folded_tile_has_its_own_position():
    pixels = 'DimensionOrder="XYZCT" SizeX="10" SizeY="6" SizeZ="2" SizeC="1" SizeT="2"'
    planes = "".join(
        f'<Plane TheZ="{z}" TheT="{t}" PositionX="{9 * t}" PositionY="5" PositionZ="{z + 2}"/>'
        for t in (1, 0)
        for z in (1, 0)
    )
    path = write_described(
        VOLUME,
        f'<OME><Image><Pixels {pixels} PhysicalSizeX="1" PhysicalSizeY="1" PhysicalSizeZ="1">'
        f'{planes}</Pixels><AnnotationRef ID="A"/></Image><StructuredAnnotations>'
        '<XMLAnnotation ID="A"><Value><Modulo><ModuloAlongT Type="tile" Start="0" End="1"/>'
        "</Modulo></Value></XMLAnnotation></StructuredAnnotations></OME>",
    )
    assert [Source(path, series=tile).origin for tile in (0, 1)] == [(0, 5, 2), (9, 5, 2)]


def test_bio_formats_folds_whole_stacks_and_a_fold_that_does_not_fit_is_named():
    def with_fold(fold):
        pixels = 'DimensionOrder="XYZCT" SizeX="10" SizeY="6" SizeZ="4" SizeC="1" SizeT="1"'
        return write_described(
            VOLUME,
            f'<OME><Image><Pixels {pixels}/><AnnotationRef ID="A"/></Image><StructuredAnnotations>'
            f'<XMLAnnotation ID="A"><Value><Modulo><ModuloAlongZ {fold}</ModuloAlongZ></Modulo>'
            "</Value></XMLAnnotation></StructuredAnnotations></OME>",
        )

    assert_reads(with_fold('Start="0" Step="2" End="2">'), VOLUME[2:], series=1)
    assert_reads(with_fold('Start="0" Step="90" End="90">'), VOLUME[1::2], series=1)
    assert_reads(with_fold("><Label>a</Label><Label>b</Label>"), VOLUME[1::2], series=1)
    assert "Modulo" in assert_reads(with_fold('Start="0" End="2">'), VOLUME).said


@pytest.mark.parametrize("compression", [None, "zlib"])
def test_a_tile_that_is_left_out_is_zeros(compression):
    data = phantoms.noise((2, 16, 48))
    data[0, :, :16] = data[1, :, 32:] = 0
    data = data if compression else data[:1]  # tifffile writes further such pages wrongly
    tiles = (tile if tile.any() else None for plane in data for tile in np.hsplit(plane, 3))
    how = {"shape": data.shape, "dtype": data.dtype, "tile": (16, 16), "compression": compression}
    files.write_stack("a.tif", tiles, **how)
    with tifffile.TiffFile("a.tif") as file:
        assert file.pages[0].databytecounts[0] == 0
    assert not assert_reads("a.tif", data).said


def test_an_orientation_and_white_for_zero_are_named_and_leave_the_voxels(monkeypatch):
    files.write_stack("a.tif", VOLUME, extratags=[(274, "H", 1, 2, False)], byteorder=">")
    assert "mirrored" in assert_reads("a.tif", VOLUME).said
    files.write_stack("a.tif", VOLUME, photometric="miniswhite")
    assert "white" in assert_reads("a.tif", VOLUME).said
    ramp = np.add.outer(np.arange(48) * 3, np.arange(32) * 2).astype("u1")
    monkeypatch.setattr(TiffImagePlugin, "STRIP_SIZE", 16 * 32 * 3)
    picture = Image.fromarray(ramp).convert("YCbCr")
    picture.save("a.tif", compression="jpeg", quality=98, tiffinfo={274: 3})
    assert_allclose(Source("a.tif").read()[0, 1, 0], ramp, atol=4)


def test_arrays_of_other_shapes_that_tifffile_appended_are_series():
    arrays = [VOLUME[:2], VOLUME, VOLUME[0], VOLUME[2:]]
    for array in arrays:
        files.write_stack("a.tif", array, append=True)
    assert assert_reads("a.tif", np.stack(arrays[::3])[:, None]).series == 3
    assert_reads("a.tif", VOLUME, series=1)
    assert_reads("a.tif", VOLUME[0], series=2)
