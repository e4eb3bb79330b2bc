"""Nikon ND2."""

from pathlib import Path

import numpy as np
import pytest

from support import nd2, phantoms
from support.sources import Source, assert_reads, assert_refused, saved_windows

DATA = phantoms.noise((3, 2, 3, 4, 5, 3))  # T, position, Z, Y, X, C
FRAMES = list(DATA.reshape(-1, 4, 5, 3))
POINTS = [(100, 200, 7), (0, 0, 0), (110, 230, 9)]
LOOPS = [nd2.time_loop(3), nd2.position_loop(POINTS, [1, 0, 1]), nd2.z_loop(3, dZStep=-2.0)]


def at_position(index):
    return DATA[:, index].transpose(0, 4, 1, 2, 3)


@pytest.mark.parametrize("form", ["binary", "packed", "xml"])
@pytest.mark.parametrize("compress", [False, True])
def test_loops_channels_and_times_come_through(spimray, form, compress):
    planes = [{"sDescription": name, "uiColor": 0x0080FF << i} for i, name in enumerate("aµc")]
    times = [10 * (i // 6) ** 2 + i % 6 for i in range(18)]
    nd2.write("a", FRAMES, LOOPS, form, compress, times, planes=planes, windows=[(5, 900)])
    for series in range(2):
        source = assert_reads("a", at_position(series), series=series)
        assert (source.format, source.series, source.voxel_size) == ("nd2", 2, (0.5, 0.5, 2))
        assert (source.names, source.colors[0]) == (list("aµc"), "#ff8000")
        assert source.times() == [0, 10, 40]
    assert saved_windows(spimray, "a") == [(5, 900), None, None]
    assert spimray.json("info", "a", "--series", 1)["origin_um"] == [110 - 1.25, 230 - 1, 9]


def test_positions_lie_along_the_axes_of_a_turned_camera(spimray):
    """The picture's x runs along the stage's y, and its y against the stage's x."""
    turn = {"dStgLgCT11": 0.0, "dStgLgCT12": -1.0, "dStgLgCT21": 1.0, "dStgLgCT22": 0.0}
    nd2.write("a", FRAMES, LOOPS, **turn)
    first, second = (spimray.json("info", "a", "--series", i)["origin_um"] for i in range(2))
    assert np.subtract(second, first).tolist() == [30, -10, 2]


def test_loops_nest_in_any_order_and_time_may_have_phases():
    phases = [nd2.time_loop(count)["uLoopPars"] for count in (2, 7, 1)]
    time = {"eType": 8, "uLoopPars": {"pPeriod": phases, "pPeriodValid": b"\1\0\1"}}
    spectrum = {"eType": 6, "uLoopPars": {"uiCount": 3}}
    loops = [nd2.z_loop(3, dZLow=-3.0, dZHigh=5.0), spectrum, time]
    frames = list(DATA[:, 0].swapaxes(0, 1).reshape(-1, 4, 5, 3))
    assert assert_reads(nd2.write("a", frames, loops), at_position(0)).voxel_size[2] == 4


def test_without_loops_frames_are_time_points_and_colour_is_blue_first():
    frames = (DATA[:, 0, 0] >> 8).astype("u1")
    path = nd2.write("a", list(frames), planes=[{"uiCompCount": 3}])
    source = assert_reads(path, frames.transpose(0, 3, 1, 2)[:, :, None])
    assert source.colors == ["#0000ff", "#00ff00", "#ff0000"]
    assert_reads(
        nd2.write("b", [DATA[0, 0, 0, ..., :1] / np.float32(7)]),
        DATA[0, 0, 0, ..., 0] / np.float32(7),
    )


def test_missing_frames_are_padding_and_an_early_end_is_cut_off():
    source = Source(nd2.write("a", [FRAMES[0], None, *FRAMES[2:14]], LOOPS))
    assert source.shape[0] == 2 and source.padding().sum() == source.padding()[0, :, 1].size
    assert "2 of 3 time points" in source.said and "missing time point 0, z 1" in source.said
    assert "1 of 2 positions" in Source(nd2.write("b", FRAMES[:3], LOOPS)).said
    assert "2 frames more" in Source(nd2.write("c", FRAMES[:5], LOOPS[2:])).said


def test_a_file_without_its_map_is_searched():
    content = Path(nd2.write("a", FRAMES, LOOPS)).read_bytes()
    Path("b").write_bytes(content[: content.index(b"ImageDataSeq|17!") + 50])
    assert "17 whole frames" in assert_reads("b", at_position(0)).said
    assert "2 of 3 time points" in assert_reads("b", at_position(1)[:2], series=1).said
    Path("c").write_bytes(Path("b").read_bytes().replace(b"ImageAttributes", b"OtherAttributes"))
    assert_refused("c", "lacks the size of its frames")


def test_what_cannot_be_decoded_is_an_error():
    content = Path(nd2.write("a", FRAMES[:1], form="xml", compress=True)).read_bytes()
    start = content.index(b"ImageDataSeq|0!") + 40
    for changed, saying in [
        (content[:start] + b"oops" + content[start + 4 :], "not valid zlib"),
        (
            content.replace(
                b'ion runtype="lx_int32" value="0"', b'ion runtype="lx_int32" value="1"'
            ),
            "bfconvert",
        ),
        (content.replace(b"<uiWidth ", b"<<iWidth "), "metadata at byte"),
    ]:
        Path("b").write_bytes(changed)
        assert_refused("b", saying)
