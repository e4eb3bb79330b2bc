"""Leica LIF."""

from pathlib import Path

import numpy as np
import pytest

from support import phantoms
from support.sources import Source, assert_reads, assert_refused, lit_point, saved_windows
from support.vendor_files import lif_image, write_lif

DATA = phantoms.noise((3, 2, 3, 4, 5))
STEPS = {"X": 5e-7, "Y": 5e-7, "Z": 2e-6, "T": 1.5}


@pytest.mark.parametrize("order", ["TZCYX", "CTZYX", "ZTYXC", "TCYZX"])
def test_strides_decide_and_no_order_is_assumed(order):
    image = lif_image(DATA.transpose(["TCZYX".index(axis) for axis in order]), order, STEPS)
    source = assert_reads(write_lif("a", [image], version=1 + (order != "CTZYX")), DATA)
    assert (source.format, source.voxel_size, source.interval) == ("lif", (0.5, 0.5, 2), 1.5)


def test_images_tiles_and_rotations_are_series(spimray):
    tiles = "".join(f'<Tile PosX="{x}e-6" PosY="20e-6" PosZ="3e-6"/>' for x in (100, 102, 104))
    scan = f'<Attachment Name="TileScanInfo" FlipX="0" FlipY="1" SwapXY="1">{tiles}</Attachment>'
    floats = DATA[0, 0, 0] / np.float32(3)
    write_lif("a", [lif_image(floats, "ZX"), lif_image(DATA, "MRZYX", STEPS, more=scan)])
    assert assert_reads("a", floats[:, None]).series == 7
    assert_reads("a", DATA[2, 1], series=6)
    assert spimray.json("info", "a", "--series", 6)["origin_um"] == [20, -104, 3 - 1]


def test_names_colours_ranges_and_stamps_come_through(spimray):
    ticks = [0x1D27ACE506A6F90 + 10**7 * (t * t + i) for t in (0, 3, 4) for i in range(6)]
    words = " ".join(f"{each:x}" for each in ticks)
    older = "".join(f'<TimeStamp HighInteger="{n >> 32}" LowInteger="{n % 2**32}"/>' for n in ticks)
    bands = '<MultiBand Channel="1" DyeName="Leica/DAPI"/><MultiBand Channel="3" DyeName="Cy5"/>'
    detectors = "".join(f'<Detector Channel="{c}" IsActive="{c % 2}"/>' for c in (1, 2, 3))
    more = (
        '<Attachment Name="ViewerScaling"><ChannelScalingInfo BlackValue="0.2" WhiteValue="0.4"/>'
        '</Attachment><Attachment Name="HardwareSetting"><ATLConfocalSettingDefinition>'
        f"<Spectro>{bands}</Spectro><DetectorList>{detectors}</DetectorList>"
        "</ATLConfocalSettingDefinition></Attachment>"
    )
    for stamps in (f' NumberOfTimeStamps="18">{words}', f">{older}"):
        about = f"{more}<TimeStampList{stamps}</TimeStampList>"
        write_lif(
            "a", [lif_image(DATA, "TCZYX", STEPS, ['LUTName="Cyan"', 'LUTName="Red"'], about)]
        )
        source = Source("a")
        assert (source.names, source.colors) == (["DAPI", "Cy5"], ["#00ffff", "#ff0000"])
        assert source.times() == [0, 9, 16]
    assert saved_windows(spimray, "a") == [(13107, 26214), None]


def test_wavelengths_are_channels():
    write_lif("a", [lif_image(DATA, "WCZYX", {"W": 1e-8})])
    names = assert_reads("a", DATA.reshape(6, 3, 4, 5)).names
    assert names == [f"{wavelength} nm" for wavelength in (500, 500, 510, 510, 520, 520)]


def test_a_stack_that_runs_down_is_not_shown_mirrored(render_once):
    volume, depths = np.zeros((8, 4, 4), "u1"), []
    volume[1, 2, 2] = 200
    for name, step in [("up", 2e-6), ("down", -2e-6)]:
        write_lif(name, [lif_image(volume[:: int(np.sign(step))], "ZYX", STEPS | {"Z": step})])
        depths.append(lit_point(render_once, name)[2])
    assert depths == pytest.approx([3, 3], abs=0.1)


def test_a_truncated_file_gives_what_is_whole():
    content = Path(write_lif("a", [lif_image(DATA, "TCZYX")] * 3)).read_bytes()
    Path("b").write_bytes(content[: -DATA.nbytes - 100])
    assert "2 of its 3 series" in assert_reads("b", DATA).said
    assert "2 of 3 time points" in assert_reads("b", DATA[:2], series=1).said
    for end, saying in [(200, "truncated"), (-3 * DATA.nbytes - 60, "voxels of its images")]:
        Path("c").write_bytes(content[:end])
        assert_refused("c", saying)


def test_a_short_block_does_not_run_into_the_next():
    xml, data = lif_image(DATA, "TCZYX")
    write_lif("a", [(xml, data[:-2]), (xml, data)])
    assert "2 of 3 time points" in assert_reads("a", DATA[:2]).said
