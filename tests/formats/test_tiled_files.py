"""Files whose series are the tiles of one specimen need no option."""

import os

import h5py
import numpy as np
import pytest
from numpy.testing import assert_array_equal

from support import czi, files, phantoms
from support.containers import bdv_xml, put, write_bdv
from support.sources import Source, assert_reads, assert_refused
from support.vendor_files import lif_image, lif_tile_scan, luxendo_metadata, write_lif

WHOLE = phantoms.noise((3, 8, 16)) | 1
CORNERS = [(0, 0), (8, 0), (8, 4), (0, 4)]
TILES = np.array([WHOLE[:, y : y + 4, x : x + 8] for x, y in CORNERS])


def converted(spimray, path, *options):
    spimray("convert", path, *options, "-o", "out.npy", "--overwrite")
    return np.load("out.npy")


def test_a_lif_tile_scan_is_whole_unless_a_series_is_picked(spimray):
    assert (
        "shown together"
        in assert_reads(write_lif("a", [lif_tile_scan(TILES, CORNERS)]), TILES[0]).said
    )
    assert_array_equal(converted(spimray, "a"), WHOLE)
    assert_array_equal(converted(spimray, "a", "--series", 0), TILES[0])


@pytest.mark.parametrize(
    "corners, are_tiles",
    [
        ([(0, 0), (14, 0), (21, 3), (7, 3)], True),  # only the last joins the others
        ([(0, 0), (7, 0), (100, 0), (107, 0)], False),
        ([(0, 0), (0, 5), (0, 10), (0, 15)], False),
        ([(0, 0), (1, 0), (0, 0), (1, 0.5)], False),
    ],
)
def test_positions_that_lie_apart_or_on_each_other_are_no_tiles(corners, are_tiles):
    assert (
        "shown together" in Source(write_lif("a", [lif_tile_scan(TILES, corners)])).said
    ) == are_tiles


def test_an_image_of_a_lif_project_is_picked_by_its_name(spimray):
    write_lif("a", [lif_image(WHOLE[0], "YX"), lif_tile_scan(TILES, CORNERS)])
    assert "series 1 to 4 of 'a' are a tile scan; --dataset 'i1'" in Source("a").said
    assert assert_reads("a", WHOLE[0], dataset="project/folder/i0").series == 1
    assert_array_equal(converted(spimray, "a", "--dataset", "i1"), WHOLE)
    for wish in ("1", "other/i1", "/project/folder/i1"):
        assert_refused("a", "choose from 'i0', 'i1'", dataset=wish)
    write_lif("b", [lif_image(WHOLE[0], "YX")] * 99)
    assert_refused("b", "choose from 'i0', 'i1'", dataset="none")


@pytest.mark.parametrize("turn", [0, 45])
def test_the_views_of_a_lightsheet_are_tiles_if_they_share_their_angle(spimray, turn):
    views = "".join(
        f"<View><Offset>{10 + turn * v}</Offset><PositionX>{x / 2}</PositionX>"
        f"<PositionY>{y / 2}</PositionY><PositionZ>7</PositionZ></View>"
        for v, (x, y) in enumerate(CORNERS)
    )
    blocks = [czi.subblock(TILES[v, z], V=v, Z=z) for v, z in np.ndindex(4, 3)]
    czi.write("a", blocks, czi.document(dimensions=f"<V><Views>{views}</Views></V>"))
    assert_array_equal(converted(spimray, "a"), TILES[0] if turn else WHOLE)


@pytest.mark.parametrize("way", [1, -1])
def test_the_views_of_a_luxendo_are_tiles_if_one_camera_took_them(spimray, way):
    with h5py.File("main_raw.lux.h5", "w") as main:
        for v, (x, y) in enumerate(CORNERS):
            view = main.create_group(f"timepoint_0/channel_0/raw_{v}")
            step = [[0.5 * way**v, 0, 0, x / 2], [0, 0.5, 0, y / 2], [0, 0, 2, 0]]
            view["Data"], view["metadata"] = TILES[v], luxendo_metadata([step])
    assert_array_equal(converted(spimray, "main_raw.lux.h5"), WHOLE if way > 0 else TILES[0])


def test_a_mesospims_hdf5_stands_for_its_folder_and_its_projections_do_not(spimray):
    os.mkdir("in")
    os.chdir("in")
    write_bdv("a.h5", {(0, v): tile for v, tile in enumerate(TILES)})
    places = {
        (0, v): [[[1, 0, 0, x], [0, 1, 0, y], [0, 0, 4, 0]]] for v, (x, y) in enumerate(CORNERS)
    }
    bdv_xml("a.h5", [{"tile": v} for v in range(4)], "0", places)
    for v, tile in enumerate(TILES):
        files.write_stack(f"MAX_a.h5_s{v}-t0.tif", tile.max(0))
        put(f"a.h5_s{v}-t0_meta.txt", b"[z_stepsize] 2\n")
    os.chdir("..")
    assert_array_equal(converted(spimray, "in"), WHOLE)
    assert_array_equal(converted(spimray, "in/a.xml"), TILES[0])
