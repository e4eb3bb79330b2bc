"""Acquisition folders, named and noted as their instruments do."""

import json
import os
from pathlib import Path

import numpy as np
import pytest
import tifffile
from numpy.testing import assert_array_equal
from PIL import Image

from support import files, phantoms
from support.containers import halved, put, write_ome_zarr
from support.sources import Source, assert_reads, assert_refused
from support.vendor_files import lattice_settings, lif_tile_scan, write_klb
from support.vendor_tiffs import ome_xml

TILES = phantoms.noise((2, 2, 2, 3, 4, 6)) | 1  # row, column, channel, z, y, x
RUN = TILES.reshape(4, 2, 3, 4, 6)


def write(name, array, **how):
    Path("in", name).parent.mkdir(parents=True, exist_ok=True)
    files.write_stack(Path("in", name), array, **{"metadata": None, **how})


def assert_is_mosaic(spimray):
    """The tiles abut, and need no option."""
    spimray("convert", "in", "-o", "whole.npy")
    assert_array_equal(np.load("whole.npy")[0], np.block([list(row) for row in TILES]))


def write_mesospim(name, volume, binning=1, **noted):
    path = Path("in", name)
    write(name, volume) if ".tif" in name else put(path, volume.tobytes())
    depth, height, width = volume.shape
    lines = {"Laser": "488 nm", "Zoom": "2x", "Pixelsize in um": 0.5, "Shutter": "Left", "rot": 0}
    lines |= {"x_pos": 10, "y_pos": 20, "z_start": -5, "z_end": 1, "z_stepsize": 2.0}
    lines |= {"z_planes": f"{depth:.2f}", "x_pixels": height * binning, "y_pixels": width * binning}
    text = "".join(f"[{key}] {value}\r\n" for key, value in (lines | noted).items())
    put(f"{path}_meta.txt", f"[Metadata for file] D:/{name}\r\n\r\n[CFG]\r\n{text}".encode())
    return path


@pytest.mark.parametrize("ending", ["raw", "tiff"])
@pytest.mark.parametrize("binning", [1, 2])
def test_a_mesospim_stack_takes_its_sizes_from_the_sidecar(ending, binning):
    path = write_mesospim(f"brain.{ending}", RUN[0, 0], binning)
    for opened in (path, f"{path}_meta.txt", "in"):
        source = assert_reads(opened, RUN[0, 0])
        assert source.voxel_size == (0.5 * binning, 0.5 * binning, 2)
        assert (source.names, source.origin) == (["488 nm"], (-10, -20, -5))
    os.remove(path)
    assert_refused(f"{path}_meta.txt", f"its stack 'brain.{ending}' must lie beside it")


def test_a_mesospim_stack_that_was_stopped_ends_where_its_zeros_begin():
    stack = np.pad(RUN[0, 0], [(0, 6), (0, 0), (0, 0)])
    path = write_mesospim("brain.raw", stack)
    assert "3 of 9 planes" in assert_reads(path, RUN[0, 0]).said
    os.truncate(path, 2 * 24 * 2 + 5)
    assert "2 of 9 planes" in assert_reads(path, RUN[0, 0, :2]).said
    stack[:, 0, 0] = 0  # no camera's
    assert assert_reads(write_mesospim("mask.raw", stack), stack).said == ""
    assert_refused(write_mesospim("a.raw", stack, z_planes=2), "is larger than the 2 planes")
    assert_refused(write_mesospim("a.raw", stack, x_pixels="many"), "[x_pixels]")


@pytest.mark.parametrize("ending", ["raw", "tiff"])
def test_mesospim_stacks_are_tiles_and_channels_whatever_their_names(spimray, ending):
    for number, (row, column, c) in enumerate(np.ndindex(2, 2, 2)):
        place = {"x_pos": 100.5 - 3 * column, "y_pos": -2 * row, "Laser": f"{[488, 561][c]} nm"}
        write_mesospim(f"{number * 5 % 8}.{ending}", TILES[row, column, c], **place)
    write("MAX_0.tif", RUN[0, 0, 0])
    source = Source("in")
    assert (source.series, source.names) == (4, ["488 nm", "561 nm"])
    assert_is_mosaic(spimray)


def test_a_mesospims_ome_zarr_is_a_group_with_a_store_for_each_tile_and_channel(spimray):
    axes = [(name, "space", "micrometer") for name in "zyx"]
    for row, column, c in np.ndindex(2, 2, 2):
        name = f"Mag2_Tile{2 * row + column}_Ch{488 + c}_FltEmpty_Sh0_Rot0.ome.zarr"
        tile, x, y = TILES[row, column, c], 100.5 - 3 * column, -2 * row
        steps = [([2, side, side], [-5, y, x]) for side in (0.5, 1)]
        write_ome_zarr(f"in/a.ome.zarr/{name}", [tile, halved(tile)], axes, steps)
        os.remove(
            write_mesospim(f"a.ome.zarr_{name}", tile, x_pos=x, y_pos=y, Laser=f"{488 + c} nm")
        )
        write(f"MAX_a.ome.zarr_{name}.tif", tile[0])
    put("in/a.ome.zarr/.zgroup", {"zarr_format": 2})
    source = assert_reads("in/a.ome.zarr", halved(TILES[1, 0]), series=2, level=1)
    assert (source.names, source.voxel_size) == (["488 nm", "489 nm"], (1, 1, 2))
    assert_is_mosaic(spimray)


def test_mesospim_angles_and_zooms_are_series_of_their_own_size(spimray):
    write_mesospim("a.tiff", RUN[0, 0])
    write_mesospim("b.tiff", RUN[1, 0, :2, :3], rot=90.0, **{"Pixelsize in um": 4})
    assert assert_reads("in", RUN[1, 0, :2, :3], series=1).voxel_size == (4, 4, 2)
    spimray("convert", "in", "-o", "first.npy")
    assert_array_equal(np.load("first.npy"), RUN[0, 0])


@pytest.mark.parametrize(
    "name, text",
    [
        ("metadata.json", '{"session_config": {"µm/pix": "0.5", "Z step (µm)": "2"}}'),
        ("metadata.json", json.dumps({"session_config": {"um/pix": 0.5, "z_step_um": 2}})),
        ("metadata.txt", "Obj\tRes\tµm/pix\tX/Z Step (µm)\t\r\nTL 4x\t2048\t0.5\t2\t\r\n"),
    ],
)
def test_smartspim_tiles_lie_where_their_folders_say(spimray, name, text):
    for row, column, c, z in np.ndindex(TILES.shape[:4]):
        x, y, channel = 46560 + 30 * column, 20 * row - 20, ["Ex_488_Em_525", "Ex_561_Em_600"][c]
        for folder in [channel] + [f"{channel}_MIP"] * (z == 0):
            write(f"{folder}/{x:06}/{x:06}_{y:06}/{20 * z:06}.tiff", TILES[row, column, c, z])
    put(f"in/{name}", text.encode("latin-1"))
    source = assert_reads("in", TILES[0, 0])
    assert (source.voxel_size, source.origin) == ((0.5, 0.5, 2), (4656, -2, 0))
    assert assert_reads("in/Ex_561_Em_600/046590/046590_000000", TILES[1, 1, 1]).origin[0] == 4659
    assert_is_mosaic(spimray)


def test_the_allen_institute_files_a_smartspim_tree_one_folder_down(spimray):
    for row, column, c, z in np.ndindex(TILES.shape[:4]):
        tile = f"Ex_{445 + c}_Em_600/{30 * column}/{30 * column}_{20 * row}"
        write(f"SmartSPIM/{tile}/{20 * z:06}.tiff", TILES[row, column, c, z])
    write("derivatives/flat.tif", RUN[0, 0, 0])
    put("in/derivatives/metadata.json", {"session_config": {"um/pix": "0.5", "Z step": "2.00"}})
    assert Source("in").voxel_size == (0.5, 0.5, 2)
    assert_is_mosaic(spimray)


@pytest.mark.parametrize(
    "name", ["Ex_{0}_Ch{1}{2}/05_09_{3:06}_Ch{1}.tif", "Ex_{0}_Em_60{1}{2}/05_09_{3:06}.tif"]
)
def test_a_smartspims_stitched_planes_have_its_voxel_size(name):
    for c, z in np.ndindex(2, 3):
        for kind in ["_stitched"] + ["_MIP_stitched"] * (z == 0):
            write(name.format([488, 561][c], c, kind, 20 * z), RUN[0, c, z])
    put("in/metadata.nd.json", {})
    put("in/metadata_m7.json", {"session_config": {"um/pix": "0.5", "z_step_um": "2.00"}})
    source = assert_reads("in", RUN[0])
    assert (source.voxel_size, source.names) == ((0.5, 0.5, 2), ["ch488", "ch561"])


def test_smartspim_planes_may_be_pngs(spimray):
    for row, column, c, z in np.ndindex(TILES.shape[:4]):
        path = Path(f"in/Ex_{488 + c}_Ch{c}/{30 * column}/{30 * column}_{20 * row}/{20 * z:06}.png")
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(TILES[row, column, c, z]).save(path)
    put("in/metadata.json", {"session_config": {"um/pix": 0.5, "Z step (um)": 2}})
    assert assert_reads("in", TILES[0, 1], series=2).voxel_size == (0.5, 0.5, 2)
    assert_is_mosaic(spimray)
    os.truncate(path, 70)
    assert "2 of 3 planes" in assert_reads("in", TILES[1, 1, :, :2], series=3).said
    assert_refused(path.parent.rename("frames"), "holds no TIFF files")


@pytest.mark.parametrize("way, is_listed", [(-1, True), (1, True), (-1, False)])
def test_ultramicroscope_tiles_lie_in_rows_and_columns(spimray, way, is_listed):
    def name(row, column, c, z):
        return f"9-15-30_m_C57_Blaze[{row:02} x {column:02}]_C{c:02}_xyz-Table Z{z:04}.ome.tif"

    every = list(np.ndindex(TILES.shape[:4]))
    lines = "".join(f"\n{name(*i)};;({3 * i[1] - 90}, {70 + 2 * way * i[0]},0, 0)" for i in every)
    pixels = {"DimensionOrder": "XYZCT", "Type": "uint16", "SizeX": 6, "SizeY": 4, "SizeZ": 3}
    pixels |= {"SizeC": 2, "PhysicalSizeX": 0.5, "PhysicalSizeY": 0.5, "PhysicalSizeZ": 2}
    for row, column, c, z in every:
        planes = "".join(
            f'<TiffData FirstC="{i}" FirstZ="{k}" PlaneCount="1">'
            f'<UUID FileName="{name(row, column, i, k)}">{i}{k}</UUID></TiffData>'
            for i, k in np.ndindex(2, 3)
        )
        own = f'<Offset Offset_0="{3 * column - 90}" Offset_1="{70 + 2 * way * row}"/>'
        own += f'<TileConfiguration TileConfiguration="4{lines}"/>' * is_listed
        own = f'<ca:CustomAttributes xmlns:ca="ca">{own}</ca:CustomAttributes></Image>'
        has_xml = c == z == 0 and (row == column == 0 or not is_listed)
        xml = ome_xml(pixels, planes).replace("</Image>", own) if has_xml else None
        write(name(row, column, c, z), TILES[row, column, c, z], description=xml)
    assert assert_reads("in", TILES[1, 0], series=2).voxel_size == (0.5, 0.5, 2)
    assert_is_mosaic(spimray)


def test_an_ultramicroscope_names_its_channels_as_the_schema_of_2008_does():
    pixels = {"DimensionOrder": "XYZCT", "SizeX": 6, "SizeY": 4, "SizeZ": 3, "SizeC": 2}
    channels = '<LogicalChannel Name="Ex: 488"/><LogicalChannel Name="Ex: 640"/></Image>'
    xml = ome_xml(pixels, "<TiffData/>").replace("</Image>", channels)
    write("a.tif", RUN[0].reshape(6, 4, 6), description=xml)
    assert assert_reads("in/a.tif", RUN[0]).names == ["Ex: 488", "Ex: 640"]


def test_the_sides_of_an_ultramicroscopes_sheet_are_series():
    for x, side, z in np.ndindex(2, 2, 3):
        name = f"m_UltraII[00 x {x:02}]_Ill{['Left', 'Right'][side]}_xyz-Table Z{z:04}.tif"
        write(name, TILES[x, side, 0, z])
    assert "as UltraMicroscope names them" in assert_reads("in", TILES[1, 0, 0], series=2).said


def lattice_name(run, c, t, tile=""):
    return (
        f"{run}_ch{c}_stack{t:04}_{488 + 72 * c}nm_{880 * t:07}msec_{7000 + t:010}msecAbs{tile}.tif"
    )


def test_each_lattice_run_takes_its_own_settings():
    for run, t, c in np.ndindex(2, 2, 2):
        write(lattice_name(f"cell{run + 1}", c, t), TILES[run, t, c])
        put(f"in/cell{run + 1}_Settings.txt", lattice_settings(step=0.3 + run, binning=run + 1))
    source = assert_reads("in", TILES[1], series=1)
    assert (source.voxel_size, source.interval) == (pytest.approx((0.2, 0.2, 1.3)), 0.88)
    alone = Path("in", lattice_name("cell1", 1, 0))
    assert Source(alone).voxel_size == pytest.approx((0.1, 0.1, 0.3))
    assert Source(alone.rename(str(alone).replace("Abs", "Abs_decon"))).voxel_size == (0, 0, 0)
    put("in/cell1_Settings.txt", lattice_settings(camera="DU897"))
    assert "give --voxel-size and --deskew" in Source("in/cell1_ch0*").said


def test_a_tiled_lattice_scan_has_both_cameras_and_its_iterations_as_time():
    for t, x, c in np.ndindex(2, 2, 2):
        run = f"Scan_Iter_{t:04}_Cam{'BA'[c]}"
        write(lattice_name(run, c, 0, f"_{x:03}x_000y_001z_{t:04}t"), TILES[x, t, c])
    assert assert_reads("in", TILES[1], series=1).series == 2


@pytest.mark.parametrize(
    "name",
    [
        "SPM00/TM{t:05}/ANG{s:03}/SPC00_TM{t:05}_ANG{s:03}_CM0_CHN{c:02}_PH0.tif",
        "SPM{s:02}/TM{t:06}/SPM{s:02}_TM{t:06}_CM00_CHN{c:02}.klb",
        "TileScan 1--Stage{s:02}--t{t:02}--C{c:02}.tif",
        "TileScan_001_s{s:02}_t{t:02}_RAW_ch{c:02}.tif",
        "Position{s:03}/Series004_t{t}_ch{c:02}.tif",
        "{wave}nm/SPIM{side}/SPIM{side}-{t}.tif",
        "fish_wt_w{c}{setting}_s{s}_t{t}.TIF",
        "Images/r01c0{s}f01p01-ch{c}sk{t}fk1fl1.tiff",
        "pos{s}_time{t}_UltraII Filter{c:04}.tif",
        "Pos{s}/t{t}_{dye}.tif",
    ],
)
def test_names_give_series_time_and_channel(name):
    for s, t, c in np.ndindex(2, 2, 2):
        words = {"side": "AB"[s], "wave": [488, 561][c], "setting": ["GFP", "Cy5 640-wide"][c]}
        path = name.format(s=s, t=t, c=c, dye=["AF488", "DAPI"][c], **words)
        write(path, TILES[s, t, c])
        if "klb" in path:
            write_klb(f"in/{path}", TILES[s, t, c][None, None], (1, 1, 2, 4, 4))
            flat = f"in/{path}".replace(".klb", "_xyProjection.klb")
            write_klb(flat, TILES[s, t, c][None, None, :1], (1, 1, 2, 4, 4))
        if "_w" in path:
            write(path.replace("_s", "_thumb_s"), TILES[s, t, c, 0])
    source = assert_reads("in", TILES[1], series=1)
    assert source.series == 2 and "guess" not in source.said


def test_a_word_that_is_a_dye_elsewhere_may_count():
    for cycle, c in np.ndindex(4, 2):
        write(f"cy{cycle}_ch{c}.tif", RUN[cycle, c])
    write("overview.tif", RUN[0, 0, 0])
    assert_reads("in", RUN)


def test_the_wells_and_fields_of_a_leica_screen_are_series():
    for u, x, c, z in np.ndindex(TILES.shape[:4]):
        name = f"image--L0000--S00--U{u:02}--V00--J08--X{x:02}--Y00--T0000--Z{z:02}--C{c:02}.tif"
        write(f"chamber--U{u:02}--V00/field--X{x:02}--Y00/{name}", TILES[u, x, c, z])
    assert assert_reads("in", TILES[1, 0], series=2).series == 4


@pytest.mark.parametrize(
    "name, described, wrapping",
    [
        (
            "a 1--Stage{:02}--Z{:02}--C{:02}.tif",
            "Metadata/a 1.xlif",
            "<L><Element>{}</Element></L>",
        ),
        ("a 1_s{:02}_z{:02}_ch{:02}.tif", "MetaData/a 1.xml", "\ufeff{}"),
    ],
)
def test_las_x_notes_the_sizes_and_places_of_its_tiffs(spimray, name, described, wrapping):
    image, _ = lif_tile_scan(RUN[:, 0], [(0, 0), (6, 0), (0, 4), (6, 4)])
    text = wrapping.format(f"<Data>{image}</Data>").encode()
    put(f"in/{described}", text)
    put(f"in/{described}".replace("a 1", "a"), b"<other/>")
    for tile, z, c in np.ndindex(4, 3, 2):
        write(name.format(tile, z, c), RUN[tile, c, z])
    assert assert_reads("in", RUN[2], series=2).voxel_size == (0.5, 0.5, 2)
    assert_is_mosaic(spimray)
    put(f"in/{described}", text[:99])
    assert "without its settings" in assert_reads("in", RUN[0]).said


def write_scanimage(acquisition, run):
    """Five frames to a file, and four to a volume with the one that flies back."""
    settings = {"hChannels.channelSave": "[1;2]", "hStackManager.numSlices": 3}
    settings |= {"hFastZ.enable": "true", "hFastZ.numDiscardFlybackFrames": 1}
    settings |= {"hScan2D.logFramesPerFile": 5}
    software = "\n".join(f"SI.{key} = {value}" for key, value in settings.items())
    frames = np.pad(run.swapaxes(1, 2), [(0, 0), (0, 1), (0, 0), (0, 0), (0, 0)]).reshape(-1, 4, 6)
    Path("in").mkdir(exist_ok=True)
    for first in range(0, len(frames), 10):
        with tifffile.TiffWriter(f"in/fish_{acquisition:05}_{first // 10 + 1:05}.tif") as file:
            for number, page in enumerate(frames[first : first + 10], first):
                stamp = f"frameTimestamps_sec = {(number // 8) ** 2}\n"
                file.write(page, software=software, description=stamp, metadata=None)


def test_scanimage_pages_run_on_from_file_to_file():
    write_scanimage(1, RUN)
    write_scanimage(2, RUN[:0:-1])
    assert assert_reads("in", RUN).times() == [0, 1, 4, 9]
    assert_reads("in", RUN[:0:-1], series=1)
    assert "first 6 page(s) are left out" in assert_reads("in/*1_0000[234].tif", RUN[2:]).said
    assert_reads("in/fish_00001_00001.tif", RUN[:1])
    os.remove("in/fish_00001_00002.tif")
    source = Source("in")
    assert "missing" in source.said and source.padding()[1, :, 1:].all()
    assert_array_equal(source.read()[3], RUN[3])


def test_a_scanimage_page_that_is_left_out_of_the_chain_keeps_its_place():
    """As tifffile leaves it when it appends."""
    write_scanimage(1, RUN)
    with tifffile.TiffFile(path := Path("in/fish_00001_00002.tif"), is_scanimage=False) as file:
        before, after = file.pages[3], file.pages[5]
    content, link = bytearray(path.read_bytes()), before.offset + 2 + 12 * len(before.tags)
    content[link : link + 4] = after.offset.to_bytes(4, "little")
    path.write_bytes(content)
    assert_reads("in", RUN)


def test_scanimage_repeats_frames_in_a_fast_stack_too():
    settings = {"hChannels.channelSave": 1, "hFastZ.enable": "true", "hStackManager.numSlices": 3}
    settings |= {"hStackManager.framesPerSlice": 2, "hStackManager.numFramesPerVolume": 6}
    software = "\n".join(f"SI.{key} = {value}" for key, value in settings.items())
    write("a.tif", RUN[:2].swapaxes(1, 2).reshape(-1, 4, 6), software=software)
    assert_reads("in/a.tif", RUN[:2].reshape(4, 1, 3, 4, 6))
