"""What each format says of where its voxels lie, and that it stays with them."""

import json
import os
import xml.etree.ElementTree
from pathlib import Path

import h5py
import numpy as np
import pytest
import tifffile
from numpy.testing import assert_allclose, assert_array_equal

from support import files, phantoms
from support.containers import bdv_xml, put, write_bdv, write_imaris, write_n5
from support.placed import write_nrrd, write_staged, write_translated
from support.sources import Source, assert_reads
from support.vendor_tiffs import write_lsm

VOLUME = np.random.default_rng(0).integers(1, 30000, (6, 12, 16), np.uint16)
IN_UM = 'space units: "um" "um" "um"'
ENDINGS = [".tif", ".ome.tif", ".ome.zarr"]


def with_offset(name, **attributes):
    write_n5(name, VOLUME, (8, 8, 8), **attributes)
    return name


def with_extents(name):
    write_imaris(name, VOLUME[None, None], (8, 6, 12), unit="mm")
    return name


CENTRED = ["centers: node node node", "axis mins: 1 2 3", "axis maxs: 16 24 18", "units: um um um"]
COSEM = {"scale": [4, 2, 2], "translate": [40, 20, 10], "units": ["um"] * 3}
STATED = {
    "ome": (lambda: write_staged("a.tif", [VOLUME], [(1, -2, 3)], unit="mm"), (1e3, -2e3, 3e3)),
    "ome without a size": (lambda: write_staged("a.tif", [VOLUME], [(1, 2, 3)], None), (1, 2, 3)),
    "imagej": (lambda: files.write_hyperstack("a.tif", VOLUME, xorigin=-8, zorigin=2), (4, 0, -4)),
    "zarr": (lambda: write_translated("a.zarr", VOLUME, (1, -2, 4), (5, 5, 5)), (4.5, 6, 3)),
    "cosem": (lambda: with_offset("a.n5", transform=COSEM), (9, 19, 38)),
    "offset": (
        lambda: with_offset("a.n5", resolution=[2] * 3, unit="um", offset=[1, 2, 3]),
        (1, 2, 3),
    ),
    "imaris": (lambda: with_extents("a.ims"), (-1e4, -1e4, -1e4)),
    "nrrd": (
        lambda: write_nrrd(
            "a.nrrd",
            VOLUME,
            IN_UM,
            "space directions: (0,2,0) (-2,0,0) (0,0,4)",
            "space origin: (10,20,30)",
        ),
        (11, 19, 28),
    ),
    "nrrd nodes": (lambda: write_nrrd("a.nrrd", VOLUME, *CENTRED), (0.5, 1, 1.5)),
    "none": (lambda: write_translated("a.zarr", VOLUME, (1, 1, 1)), (np.nan,) * 3),
}


@pytest.mark.parametrize("kind", STATED)
def test_a_position_is_read_and_every_format_keeps_it_with_the_orientation(
    spimray, render_once, kind
):
    write, origin = STATED[kind]
    name = write()
    assert_allclose(Source(name).origin, origin)
    picture = render_once(os.path.abspath(name)).values
    for ending in ENDINGS:
        spimray("convert", name, "-o", f"copy{ending}")
        assert_allclose(Source(f"copy{ending}").origin, origin, err_msg=ending)
        assert_array_equal(render_once(os.path.abspath(f"copy{ending}")).values, picture)


def test_nifti_makes_up_no_position_for_a_zarr_that_has_none(spimray):
    spimray("convert", write_translated("a.zarr", VOLUME, (0.5, 0.5, 2)), "-o", "a.nii")
    assert spimray.json("info", "a.nii")["origin_um"] is None


def test_other_readers_see_the_position(spimray):
    write_staged("a.ome.tif", [VOLUME] * 2, [(0, 0, 0), (100, -50, 8)])
    for ending in [*ENDINGS, ".npy"]:
        words = "--series", 1, "-f", "crop:start=2,4,1", "-o", f"b{ending}"
        assert ("the position" in spimray("convert", "a.ome.tif", *words).stderr) == (
            ending == ".npy"
        )
    corner, voxel = np.array([101, -48, 10]), np.array([0.5, 0.5, 2])
    assert spimray.json("info", "b.tif")["origin_um"] == list(corner)
    about = tifffile.TiffFile("b.tif").imagej_metadata
    assert_allclose([about[f"{a}origin"] for a in "xyz"], -corner / voxel)
    plane = xml.etree.ElementTree.fromstring(tifffile.tiffcomment("b.ome.tif")).find(".//{*}Plane")
    assert_allclose([float(plane.get(f"Position{a}")) for a in "XYZ"], corner)
    for level in files.read_json("b.ome.zarr/.zattrs")["multiscales"][0]["datasets"]:
        scale, shift = (step[step["type"]][:1:-1] for step in level["coordinateTransformations"])
        assert_allclose(shift - np.divide(scale, 2), corner)


def test_the_mirror_of_an_ome_zarr_is_a_step_after_the_sizes_of_its_levels(spimray):
    directions = "space directions: (-1,0,0) (0,2,0) (0,0,-1)"
    write_nrrd("a.nrrd", VOLUME, IN_UM, directions, "space origin: (10,20,30)")
    spimray("convert", "a.nrrd", "-o", "a.zarr")
    [pyramid] = files.read_json("a.zarr/.zattrs")["multiscales"]
    [mirror] = pyramid["coordinateTransformations"]
    assert len(pyramid["datasets"]) == 2 and mirror["scale"] == [1, 1, -1, 1, -1]
    for index, level in enumerate(pyramid["datasets"]):
        scale, shift = (np.array(step[step["type"]]) for step in level["coordinateTransformations"])
        assert (scale > 0).all()
        assert list(((shift - scale / 2) * mirror["scale"])[:1:-1]) == [10.5, 19, 30.5]
        assert Source("a.zarr", level=index).origin == (10.5, 19, 30.5)


def test_directions_turn_and_mirror_the_picture(render_once):
    write_nrrd("a.nrrd", VOLUME, "space directions: (0,1,0) (-1,0,0) (0,0,1)")
    assert_array_equal(render_once(os.path.abspath("a.nrrd")).values, VOLUME.max(0).T[:, ::-1])


def test_each_position_of_an_lsm_has_its_place():
    write_lsm("a.lsm", phantoms.noise((2, 1, 2, 1, 6, 8)), places=[(0, 0, 0), (1e-3, -2e-4, 5e-6)])
    assert_allclose(
        [Source("a.lsm", series=i).origin for i in (0, 1)], [(0, 0, 0), (1000, -200, 5)]
    )


def test_the_files_of_a_folder_place_its_tiles_and_channels(spimray, render_once):
    os.mkdir("run")
    for tile, channel in np.ndindex(2, 2):
        part = VOLUME[..., 8 * tile : 8 * tile + 8]
        place, voxel = (700 + 8 * tile, 0, 0), (1, 1, 1 + channel)
        write_staged(f"run/tile{tile}_ch{channel}.ome.tif", [part], [place], voxel)
    how = {"view": "xz", "interpolation": "nearest"}
    fine, coarse = render_once(os.path.abspath("run"), series="all", **how).values
    assert_array_equal(fine[:6], VOLUME.max(1))
    assert_array_equal(coarse, VOLUME.max(1).repeat(2, 0))
    assert "other programs" in spimray("convert", "run", "--series", 1, "-o", "b.zarr").stderr
    assert_array_equal(render_once(os.path.abspath("b.zarr"), **how).values[1], coarse[:, 8:])


def test_a_binned_channel_of_a_view_is_read_on_the_grid_of_the_others():
    coarse = VOLUME[::2, ::2, ::2].copy()
    write_bdv("a.h5", {(0, 0): coarse, (0, 1): VOLUME})
    registrations = {(0, 0): [np.c_[2 * np.eye(3), [0.5] * 3]], (0, 1): [np.eye(3, 4)]}
    bdv_xml("a.h5", [{"channel": 0}, {"channel": 1}], "0", registrations, voxel="1 1 1")
    text = Path("a.xml").read_text().replace("<size>1 1 1", "<size>2 2 2", 1)
    for index, size in enumerate(["8 6 3", "16 12 6"]):
        text = text.replace(f"<id>{index}</id><voxel", f"<id>{index}</id><size>{size}</size><voxel")
    put("a.xml", text.encode())
    assert_reads("a.xml", np.stack([coarse.repeat(2, 0).repeat(2, 1).repeat(2, 2), VOLUME]))
    with h5py.File("a.h5") as file:
        halved = file["t00000/s01/1/cells"][:]
    assert_reads("a.xml", np.stack([coarse.repeat(2, 0), halved]), level=1)


def test_time_points_may_be_a_list():
    write_bdv("a.h5", {(time, 0): VOLUME + time for time in (0, 4, 8)})
    bdv_xml("a.h5", [{}], "?", {})
    listed = "".join(f"<Timepoint><id>{time}</id></Timepoint>" for time in (0, 4, 8))
    text = (
        Path("a.xml")
        .read_text()
        .replace('"pattern"><integerpattern>?</integerpattern>', f'"list">{listed}')
    )
    put("a.xml", text.encode())
    assert_reads("a.xml", np.stack([VOLUME + time for time in (0, 4, 8)])[:, None])


def test_a_damaged_placement_in_the_record_is_passed_over_or_refused(spimray):
    spimray("convert", write_translated("a.zarr", VOLUME, (1, 1, 1), (5, 5, 5)), "-o", "b.zarr")
    attributes = files.read_json("b.zarr/.zattrs")
    for rows in ([0] * 12, [1, 0, 0], "x", [1, 0, 0, 1e300, 0, 1, 0, 0, 0, 0, 1, 0]):
        attributes["spimray"]["placements"] = [rows]
        put("b.zarr/.zattrs", json.dumps(attributes).encode())
        if 1e300 in list(rows):
            spimray.fails("info", "b.zarr", saying="beyond 1e15")
        else:
            assert Source("b.zarr").origin == (4.5, 4.5, 4.5)
