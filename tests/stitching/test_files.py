"""Where `spimray stitch` starts from, and what it writes."""

import json
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
import tifffile
from numpy.testing import assert_allclose, assert_array_equal

from support import czi
from support.containers import bdv_xml, write_bdv
from support.mosaics import mosaic, read_listed, texture, write_listed
from support.placed import write_staged

TILES, STAGE, TRUE = mosaic(texture((12, 80, 110)), (2, 3), overlap=0.3, error=2)
VOXEL = np.array([2, 0.5, 0.5])


def corners_in(xml):
    """Of each view, from the first, as z, y and x. The transform that is listed last goes first."""
    corners = []
    for view in ElementTree.parse(xml).iter("ViewRegistration"):
        matrix = np.eye(4)
        for affine in view.iter("affine"):
            matrix = matrix @ np.reshape([*map(float, affine.text.split()), 0, 0, 0, 1], (4, 4))
        corners.append((matrix[:3, 3] / np.diag(matrix)[:3])[::-1])
    return np.array(corners) - corners[0]


def staged():
    return write_staged("tiles.ome.tif", TILES, ((STAGE + 50) * VOXEL)[:, ::-1])


def fused(spimray, path):
    spimray("convert", path, "--series", "all", "-o", "again.tif", "--overwrite")
    return tifffile.imread("again.tif").astype(float)


@pytest.mark.parametrize(
    "order, words", [([0, 1, 2, 3, 4, 5], []), ([0, 1, 2, 5, 4, 3], ["--snake"])]
)
def test_a_grid_gives_the_start_for_files_without_positions(spimray, order, words):
    write_listed([TILES[i] for i in order], STAGE)
    names = [f"tile{i}.tif" for i in range(6)]
    spimray("stitch", *names, "--grid", "3x2", "--overlap", "30%", *words, "-o", "found.txt")
    assert read_listed("found.txt")[0] == names
    assert_allclose(read_listed("found.txt")[1], TRUE[order], atol=0.25)


def test_the_first_tile_stays_and_names_count_from_the_new_list(spimray):
    Path("out").mkdir()
    spimray("stitch", write_listed(TILES, np.add(STAGE, [3, -20, 7.5])), "-o", "out/found.txt")
    names, places = read_listed("out/found.txt")
    assert names[5] == "../tile5.tif"
    assert_array_equal(places[0], [3, -20, 7.5])
    assert_allclose(places - places[0], TRUE, atol=0.25)


def test_the_list_the_xml_and_the_volume_hold_the_same_mosaic(spimray):
    path = staged()
    for name in "found.txt", "found.xml", "fused.ome.tif":
        spimray("stitch", path, "-o", name)
    places = read_listed("found.txt")[1]
    assert_allclose(places - places[0], TRUE, atol=0.25)
    assert_allclose(corners_in("found.xml"), places - places[0], atol=1e-3)
    for name in "found.txt", "found.xml":
        assert_allclose(fused(spimray, name), tifffile.imread("fused.ome.tif"), atol=1)
        assert spimray.json("info", name)["voxel_size_um"] == [0.5, 0.5, 2]


def test_tiles_cut_at_whole_voxels_fuse_to_their_volume(spimray):
    whole = texture((8, 50, 100)).astype(np.uint16)
    listed = write_listed([whole[..., :60], whole[..., 35:]], np.array([[0, 0, 0], [1, -3, 40]]))
    spimray("stitch", listed, "-o", "fused.tif")
    assert_allclose(tifffile.imread("fused.tif"), whole, atol=1)


def test_a_bigdataviewer_xml_gets_one_more_transform(spimray):
    write_bdv("in.h5", {(0, i): tile[:, :44, :42] for i, tile in enumerate(TILES)})
    scaling = np.diag([1, 1, 4, 1])[:3]
    moves = {
        (0, i): [np.c_[np.eye(3), at[::-1] * [1, 1, 4]], scaling] for i, at in enumerate(STAGE)
    }
    xml = bdv_xml("in.h5", [{"tile": i} for i in range(6)], "0", moves)
    Path("out").mkdir()
    spimray("stitch", xml, "-o", "out/found.xml")
    assert_allclose(corners_in("out/found.xml"), TRUE, atol=0.25)
    assert len(list(ElementTree.parse("out/found.xml").iter("affine"))) == 18
    spimray("stitch", "out/found.xml", "--report", "again.json")
    shifts = [tile["shift"] for tile in json.loads(Path("again.json").read_text())["tiles"]]
    assert np.abs(shifts).max() < 0.1


def test_names_stay_text_in_the_xml(spimray):
    names = ["a&b <1>.tif", 'é "2".tif']
    for name, tile in zip(names, TILES):
        tifffile.imwrite(name, tile)
    spimray("stitch", *names, "--grid", "2x1", "--overlap", "0.3", "-o", "found.xml")
    assert [file.text for file in ElementTree.parse("found.xml").iter("file")] == names
    assert_array_equal(spimray.json("info", "found.xml")["shape"]["x"], TILES[0].shape[2])


def test_no_name_in_a_list_passes_for_one_of_fijis_keys_or_fields(spimray):
    Path("a;b").mkdir()
    names = ["dimer.tif", "multiseries.tif", "a;b/tile.tif"]
    for name, tile in zip(names, TILES):
        tifffile.imwrite(name, tile)
    grid = "--grid", "2x1", "--overlap", "0.3", "-o"
    spimray("stitch", *names[:2], *grid, "found.txt")
    assert read_listed("found.txt")[0] == ["./dimer.tif", "./multiseries.tif"]
    spimray.fails("stitch", *names[1:], *grid, "other.txt", saying="a semicolon", status=2)


def test_fiji_lists_the_series_of_a_file_by_its_name_alone(spimray):
    path = staged()
    Path("fiji.txt").write_text(
        "dim = 3\n" + "".join(f"{path}; ; ({x}, {y}, {z})\n" for z, y, x in STAGE)
    )
    assert_array_equal(fused(spimray, "fiji.txt"), fused(spimray, path))


def test_a_folder_stands_for_the_list_in_it(spimray):
    Path("in").mkdir()
    listed = write_listed(TILES, STAGE, "in/TileConfiguration.txt")
    said = spimray("convert", "in", "-o", "folder.tif").stderr
    assert_array_equal(tifffile.imread("folder.tif"), fused(spimray, listed))
    assert f"taking the tiles of '{listed}'" in said
    assert spimray.json("info", "in", "--pattern", "tile{t}.tif")["shape"]["t"] == len(TILES)


def test_an_instruments_folder_keeps_the_channels_that_a_list_leaves_out(spimray):
    for stage, channel in np.ndindex(2, 2):
        tifffile.imwrite(f"scan--Stage0{stage}--Z00--C0{channel}.tif", TILES[stage][channel])
    Path("TileConfiguration.txt").write_text("dim = 2\nscan--Stage00--Z00--C00.tif; ; (0, 0)\n")
    assert spimray.json("info", ".")["shape"]["c"] == 2


def test_the_tiles_within_a_czi_are_stitched(spimray):
    blocks = [
        block
        for m, (tile, (_, y, x)) in enumerate(zip(TILES, STAGE.astype(int)))
        for block in czi.planes(tile[None, None], M=m, X=x, Y=y)
    ]
    czi.write("in.czi", blocks, czi.document())
    spimray("stitch", "in.czi", "-o", "found.txt")
    places = read_listed("found.txt")[1]
    assert_allclose(places - places[0], TRUE, atol=0.25)
    spimray("stitch", "in.czi", "-o", "fused.tif")
    assert_allclose(fused(spimray, "found.txt"), tifffile.imread("fused.tif"), atol=1)


def test_the_chosen_channel_places_all_and_the_report_tells_how_well(spimray):
    others, _, elsewhere = mosaic(texture((12, 80, 110), seed=1), (2, 3), 0.3, 2, seed=1)
    write_listed(TILES[:2], STAGE)
    for i in range(2):
        both = np.stack([TILES[i], others[i]], 1)
        tifffile.imwrite(f"tile{i}.tif", both, imagej=True, metadata={"axes": "ZCYX"})
    for channel, true in enumerate([TRUE, elsewhere]):
        outputs = ["-o", f"{channel}.tif", "--report", f"{channel}.json"]
        spimray("stitch", "TileConfiguration.txt", "--channels", channel, *outputs)
        (link,) = json.loads(Path(f"{channel}.json").read_text())["links"]
        assert_allclose(link["shift"][::-1], true[1] - STAGE[1], atol=0.25)
        assert link["tiles"] == [0, 1] and link["correlation"] > 0.9 and link["residual"] < 1e-3
        assert spimray.json("info", f"{channel}.tif")["shape"]["c"] == 2


LIST = "dim = 3\ntile0.tif; ; (0.0, 0.0, 0.0)\ntile1.tif; ; (30.0, -2.0, 1.0)\n"


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + LIST.replace("\n", "\r\n"),
        LIST.replace("\n", "\r").replace(" ", ""),
        "# Embryo 3\n\n" + LIST.replace("dim", "DIM").replace("\n", "  \n\n"),
        LIST.replace("dim = 3\n", "").replace("30.0", "3E1").rstrip(),
        LIST.replace("tile1.tif", '"tile1.tif"').replace(")", "); # a note"),
        LIST.replace("; ;", ";\t0;"),
    ],
)
def test_a_list_means_the_same_however_it_is_typed(spimray, text):
    expected = fused(spimray, write_listed(TILES[:2], np.array([[0, 0, 0], [1, -2, 30]])))
    Path("typed.txt").write_text(text)
    assert_array_equal(fused(spimray, "typed.txt"), expected)


@pytest.mark.parametrize(
    "old, new, saying",
    [
        ("30.0", "30,5", "line 3: the position has 4 numbers"),
        ("30.0", "nan", "'nan' is no position"),
        ("tile1", "tile9", "tile9.tif' is missing"),
        ("tile1.tif", "typed.txt", "cannot be a tile itself"),
        ("(30.0", "(300.0", "do not overlap"),
    ],
)
def test_a_wrong_list_is_refused_with_its_cause(spimray, old, new, saying):
    write_listed(TILES[:2], STAGE)
    Path("typed.txt").write_text(LIST.replace(old, new))
    status = 2 if "overlap" in saying else 1
    spimray.fails("stitch", "typed.txt", "-o", "found.txt", saying=saying, status=status)


@pytest.mark.parametrize(
    "words, saying",
    [
        ("tile0.tif tile1.tif -o a.txt", "state no positions"),
        ("tile0.tif -o a.txt", "is a single tile"),
        ("tile0.tif tile1.tif --grid 3x2 -o a.txt", "has room for 6 tiles, but there are 2"),
        ("tile0.tif tile1.tif --grid 2x1 --overlap 10 -o a.txt", "such as 10%"),
        ("TileConfiguration.txt", "no output is named"),
        ("TileConfiguration.txt --channels 4 -o a.txt", "option 'channels'"),
        ("TileConfiguration.txt -o TileConfiguration.txt --overwrite", "is an input"),
        ("TileConfiguration.txt -o tile1.tif --overwrite", "cannot write"),
        ("TileConfiguration.txt -o notes.txt --overwrite", "is no TileConfiguration"),
    ],
)
def test_a_wrong_request_is_refused_and_loses_nothing(spimray, words, saying):
    write_listed(TILES[:2], STAGE)
    Path("notes.txt").write_text("embryo 3\n")
    spimray.fails("stitch", *words.split(), saying=saying, status=2)
