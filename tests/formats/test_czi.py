"""Zeiss CZI."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from support import czi, phantoms
from support.paths import ROOT
from support.sources import Source, assert_reads, assert_refused, saved_windows

DATA = phantoms.noise((3, 2, 3, 6, 9))
COLORS = phantoms.noise((20, 37, 3))


@pytest.mark.parametrize("compression", [None, "zstd0", "zstd1", "hi-lo", "jxr"])
def test_every_compression_in_grey_and_in_colour(compression):
    volume = phantoms.noise((1, 2, 2, 18, 21))
    assert assert_reads(czi.write("a", czi.planes(volume, compression)[::-1]), volume).said == ""
    for pixels in (COLORS, (COLORS >> 8).astype("u1"))[: 1 + (compression != "hi-lo")]:
        path = czi.write("b", [czi.subblock(pixels, compression)])
        source = assert_reads(path, pixels.transpose(2, 0, 1)[:, None])
        assert (source.names[0], source.colors[0]) == ("red", "#ff0000")


def test_channels_sizes_and_times_come_through(spimray):
    about = '<Channels><Channel Name="GFP"/><Channel Name="µ"><Color>#FF102030</Color></Channel>'
    looks = "<Channel><Low>0.2</Low><High>0.4</High><Color>#00FF33</Color></Channel><Channel/>"
    xml = czi.document(dimensions=about + "</Channels>", display=looks)
    source = assert_reads(czi.write("a", czi.planes(DATA), xml, stamps=[50, 52, 57]), DATA)
    assert (source.format, source.voxel_size, source.times()) == ("czi", (0.5, 0.5, 2), [0, 2, 7])
    assert (source.names, source.colors) == (["GFP", "µ"], ["#00ff33", "#102030"])
    assert saved_windows(spimray, "a") == [(13107, 26214), None]
    listed = "<T><Positions><List><Offsets>0 1.5 4</Offsets></List></Positions></T>"
    assert Source(czi.write("b", czi.planes(DATA), czi.document(dimensions=listed))).times()[2] == 4


@pytest.mark.parametrize("compression", [None, "hi-lo"])
def test_the_higher_tile_lies_on_top_and_gaps_are_padding(compression):
    """Tiles may lie elsewhere in each plane."""
    rng, blocks = np.random.default_rng(1), []
    expected, covered = np.zeros((2, 14, 20), "u2"), np.zeros((2, 14, 20), bool)
    for z in range(2):
        for m, (y, x) in enumerate([(0, 0), (8, 11), *rng.integers(0, (9, 12), (3, 2))]):
            expected[z, y : y + 6, x : x + 9], covered[z, y : y + 6, x : x + 9] = (
                DATA[m % 3, z, m // 3],
                1,
            )
            blocks.append(
                czi.subblock(DATA[m % 3, z, m // 3], compression, X=x - 50, Y=y + 7, Z=z, M=m)
            )
    source = assert_reads(czi.write("a", blocks[::-1]), expected)
    assert_array_equal(source.padding()[0, 0], ~covered)
    assert source.said == ""


def test_scenes_and_their_tiles_are_series_at_their_places(spimray):
    places = [(0, 0, 0), (0, 1, 7), (1, 0, 100)]
    blocks = [czi.subblock(DATA[i, 0, 0], S=s, M=m, X=x) for i, (s, m, x) in enumerate(places)]
    scenes = '<S><Scenes><Scene Index="0"><CenterPosition>1000,-20</CenterPosition></Scene>'
    czi.write("a", blocks, czi.document(dimensions=scenes + "</Scenes></S>"))
    assert assert_reads("a", DATA[2, 0, 0], series=1).series == 2
    for series, (_, _, x) in enumerate(places):
        assert_reads("a", DATA[series, 0, 0], series=series, dataset="tiles")
        about = spimray.json("info", "a", "--series", series, "--dataset", "tiles")
        assert about["origin_um"] == [1000 + (x - 16 / 2) * 0.5, -20 - 6 / 2 * 0.5, 0]


def test_views_have_their_own_depth_and_illuminations_their_own_channels(spimray):
    views = "".join(
        f"<View><Offset>{angle}</Offset><PositionX>{x}</PositionX><PositionY>5</PositionY>"
        "<PositionZ>-8</PositionZ></View>"
        for angle, x in [(10, 100), (100, 300)]
    )
    channels = '<Channels><Channel Name="left"/><Channel Name="right"/></Channels>'
    blocks = [
        czi.subblock(DATA[v, i, z], V=v, I=i, C=i, Z=z)
        for v, i in np.ndindex(2, 2)
        for z in range(3 - v)
    ]
    xml = czi.document(
        image="<SizeZ>3</SizeZ>", dimensions=f"{channels}<V><Views>{views}</Views></V>"
    )
    czi.write("a", blocks, xml)
    for series, (v, i) in enumerate(np.ndindex(2, 2)):
        source = assert_reads("a", DATA[v, i, : 3 - v], series=series)
        assert source.names == [["left", "right"][i]] and "cut short" not in source.said
        assert ("90 degrees" in source.said) == v
    assert spimray.json("info", "a", "--series", 2)["origin_um"] == [300 - 2.25, 5 - 1.5, -8]


@pytest.mark.parametrize("shrink", [2, 3])
def test_a_pyramid_is_levels_and_no_part_of_level_0(shrink):
    plane = phantoms.noise((18, 36))
    blocks = [czi.subblock(plane[:, x : x + 18], X=x - 5, M=x) for x in (0, 18)]
    blocks += [
        czi.subblock(plane[::shrink, x : x + 18 : shrink], shrink=shrink, X=x - 5) for x in (0, 18)
    ]
    assert assert_reads(czi.write("a", blocks), plane).levels == 2
    coarse = assert_reads("a", plane[::shrink, ::shrink], level=1)
    assert coarse.voxel_size[0] == 0.5 * shrink and not coarse.padding().any()
    assert Source(czi.write("b", [*blocks, czi.subblock(plane, Z=1, X=-5)])).levels == 1


def test_a_subblock_may_hold_a_stack_and_channels_may_differ_in_type():
    stack = czi.subblock(DATA[0, 0].reshape(-1, 9), "zstd0", depth=3)
    czi.write("a", [stack, czi.subblock(DATA[1, 0, 0].astype("f4"), C=1)])
    assert_reads("a", DATA[1, 0, 0].astype("f4"))
    assert_reads("a", DATA[0, 0], series=1)


def test_an_acquisition_in_several_files_opens_from_any():
    for t, name in enumerate(["run.czi", "run(1).czi", "run (2).czi"]):
        czi.write(name, [czi.subblock(DATA[t, 0, 0], T=t)], part=t)
    czi.write("run(3).czi", [czi.subblock(DATA[0, 1, 0], T=3)], part=3, acquisition=b"other")
    for name in ("run.czi", "run (2).czi"):
        assert assert_reads(name, DATA[:, :1, :1]).said == ""
    os.remove("run(1).czi")
    source = Source("run.czi")
    assert "one of at least 3 files" in source.said and source.padding()[1].all()


def test_a_missing_plane_is_padding():
    blocks = czi.planes(DATA)
    source = Source(czi.write("a", blocks[:8] + blocks[9:]))
    assert "missing time point 1, channel 0, z 1" in source.said
    assert source.padding().sum() == source.padding()[1, 0, 1].size


def test_a_stopped_acquisition_ends_early_but_a_channel_may_skip_time_points():
    blocks = czi.planes(DATA[:, :, :1])
    assert "2 of 3 time points" in assert_reads(czi.write("a", blocks[:-1]), DATA[:2, :, :1]).said
    source = Source(czi.write("b", [*blocks[:3], blocks[4]]))
    assert source.padding().all((2, 3, 4)).tolist() == [[0, 0], [0, 1], [0, 1]]


def test_planes_that_are_only_claimed_take_no_memory():
    kind, code, dims, data = czi.subblock(DATA[0, 0, :2].reshape(-1, 9), depth=2)
    deep = dims.replace(b"Z\0\0\0\0\0\0\0\2\0", b"Z\0\0\0\0\0\0\0\xff\xff")
    assert_refused(czi.write("a", [(kind, code, deep, data)] * 9), "claims more than")


def test_a_file_without_its_end_gives_its_whole_time_points():
    content = Path(
        czi.write("a", czi.planes(DATA, "zstd0"), czi.document(image="<SizeT>3</SizeT>"))
    ).read_bytes()
    Path("b").write_bytes(content[: content.rindex(b"ZISRAWSUBBLOCK") + 330])
    said = assert_reads("b", DATA[:2]).said
    assert "still being written" in said and "2 of 3 time points" in said
    Path("c").write_bytes(content[:1300])
    assert_refused("c", "no whole plane")
    Path("d").write_bytes(content.replace(b"</Metadata>", b"<<Metadata>"))
    assert "metadata of 'd' is missing or damaged" in assert_reads("d", DATA).said


def test_what_cannot_be_decoded_is_an_error_and_no_zeros():
    plane = DATA[0, 0, 0]
    for compression, data, saying in [
        (None, plane.tobytes()[:-2], "106 bytes instead of 108"),
        ("zstd0", czi.zstd(plane[1:].tobytes()), "90 bytes instead of 108"),
        ("zstd1", b"\7" + czi.zstd(plane.tobytes()), "zstd1 header"),
        ("jxr", czi.jpeg_xr(COLORS)[:-9], "not valid JPEG XR"),
        ("jxr", czi.jpeg_xr(COLORS[:16, :16]), "not valid JPEG XR"),
        ("jpeg", b"any", "bfconvert"),
    ]:
        assert_refused(czi.write("a", [czi.subblock(plane, compression, data=data)]), saying)


def test_a_level_in_jpeg_xr_may_be_a_pixel_off():
    plane = phantoms.noise((40, 40))
    level = czi.subblock(plane[:20, :20], "jxr", shrink=2, data=czi.jpeg_xr(plane[:21, :19]))
    czi.write("a", [czi.subblock(plane), level])
    assert_reads("a", np.pad(plane[:20, :19], [(0, 0), (0, 1)], "edge"), level=1)


@pytest.mark.unsanitized
def test_damaged_jpeg_xr_does_not_take_the_program_down(spimray):
    """libjxr crashes on many of these."""
    plane, rng, outcomes = phantoms.noise((64, 64)) >> 6, np.random.default_rng(0), set()
    whole = np.frombuffer(czi.jpeg_xr(plane), "u1")
    for _ in range(30):
        data = whole.copy()
        data[rng.integers(150, len(data), 20)] = rng.integers(0, 256, 20)
        czi.write("a", [czi.subblock(plane, "jxr", data=data.tobytes())])
        with spimray.start("info", "a", "--stats") as process:
            assert "not valid JPEG XR" in process.communicate()[1] or process.returncode == 0
        outcomes.add(process.returncode)
    assert outcomes - {0} == {1}


FORK_WATCHER = """
import ctypes, time
from support.paths import ROOT
from support.sources import Source
inside, most = [], []
@ctypes.CFUNCTYPE(None)
def before_fork():
    inside.append(1)
    time.sleep(0.1)
    most.append(len(inside))
    inside.pop()
getattr(ctypes.CDLL(None), "__register_atfork")(before_fork, None, None, None)
Source("a").read()
print(max(most))
"""


@pytest.mark.unsanitized
def test_decoders_of_jpeg_xr_are_forked_one_at_a_time():
    """The handler of NumPy's OpenBLAS hangs otherwise."""
    plane = np.zeros((1024, 1024), "u2")
    data = czi.jpeg_xr(plane)
    czi.write("a", [czi.subblock(plane, "jxr", data=data, Z=z) for z in range(4)])
    env = {**os.environ, "PYTHONPATH": str(ROOT / "tests")}
    assert subprocess.check_output([sys.executable, "-c", FORK_WATCHER], env=env) == b"1\n"
