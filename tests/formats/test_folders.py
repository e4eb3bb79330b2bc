"""Folders and globs of TIFF files."""

import os
import resource
from pathlib import Path

import numpy as np
import pytest

from support import files, phantoms
from support.containers import put
from support.sources import assert_reads, assert_refused

DATA = phantoms.noise((3, 2, 12, 6, 7))
VOLUME = DATA[0, 0]


def write_all(name, data=DATA, axes=3):
    """`name` takes the indices of the first axes of `data`, and gives the file for the rest."""
    for index in np.ndindex(data.shape[:axes]):
        path = Path("in", name(*index))
        path.parent.mkdir(parents=True, exist_ok=True)
        files.write_stack(path, data[index])


def test_slices_come_in_numeric_order_without_hidden_or_unrelated_files():
    write_all(lambda z: f"s{z + 1}.{'TIF' if z % 2 else 'tiff'}", VOLUME, 1)
    for name in ("._s1.tif", ".DS_Store", "Thumbs.db", "s13.txt"):
        put(f"in/{name}", b"no picture")
    files.write_stack("in/MAX_s.tif", VOLUME[0, :3])
    for path in ("in", "in/", "in/*", "i?"):
        said = assert_reads(path, VOLUME).said
        assert "as s{z}, with 12 of {z}" in said and "MAX_s.tif" in said and "gap" not in said
    assert_reads("in/s1?.*", VOLUME[9:])
    assert_refused("in/*.png", "no file matches")


@pytest.mark.parametrize(
    "name",
    [
        lambda t, c, z: f"t{t:03}_ch{c + 1}_z{z:03}.tif",
        lambda t, c, z: f"2024-05-01 embryo3 Z{z * 5} C={c} T={t}.tif",
        lambda t, c, z: f"img_channel{c:03}_position000_time{t:09}_z{z:03}.tif",
        lambda t, c, z: f"img_{t:09}_{['DAPI', 'GFP'][c]}_{z:03}.tif",
        lambda t, c, z: f"embryoT{t}_{[488, 561][c]}nm_{z}.ome.tif",
        lambda t, c, z: f"TM{t:05}/CHN{c:02}/PLN{z:04}.tif",
        lambda t, c, z: f"{c}_{t}_{z}.tif",
    ],
)
def test_names_of_slices_give_time_channel_and_z(name):
    write_all(name)
    assert "12 of {z}" in assert_reads("in/*/*" if "/" in name(0, 0, 0) else "in", DATA).said


@pytest.mark.parametrize(
    "name",
    [
        lambda t, c: f"cell_ch{c}_stack{t:04}_{[488, 560][c]}nm_{t * 900 + c:07}msec.tif",
        lambda t, c: f"run_w{c + 1}{['GFP', 'RFP'][c]}_t{t + 9}.TIF",
        lambda t, c: f"Cam_{['Left', 'Right'][c]}/{t:05}.tif",
    ],
)
def test_names_of_stacks_give_time_and_channel(name):
    write_all(name, axes=2)
    assert_reads("in", DATA)


@pytest.mark.parametrize(
    "name",
    [
        lambda c: f"{['DAPI', 'GFP'][c]}.tif",
        lambda c: f"stack_{[488, 561][c]}.tif",
        lambda c: f"Ex_{[470, 550][c]}_Em_{[525, 600][c]}/0.tif",
    ],
)
def test_dyes_and_wavelengths_are_channels(name):
    write_all(name, DATA[0], 1)
    assert_reads("in", DATA[0])


def test_clock_times_are_one_axis_and_projections_are_passed_over():
    clock = ["12-58-10", "12-58-50", "12-59-30"]
    write_all(lambda t: f"scan_{clock[t]}.tif", DATA[:, 0], 1)
    write_all(lambda t: f"MAX_scan_{clock[t]}.tif", DATA[:, 0].max(1), 1)
    assert_reads("in", DATA[:, :1])


def test_stage_positions_sort_as_decimals():
    write_all(lambda z: f"img_z{9 + z / 4}.tif", VOLUME, 1)
    assert "gap" not in assert_reads("in", VOLUME).said


def test_names_without_a_common_form_count_off():
    write_all(lambda z: ["a.tif", "b 2.tif", "c.tif"][z], VOLUME[:3], 1)
    assert "order of their names" in assert_reads("in", VOLUME[:3]).said


def test_positions_are_series():
    write_all(lambda s, c: f"Pos{s}_ch{c + 1}.tif", axes=2)
    source = assert_reads("in", DATA[2], series=2)
    assert (source.series, source.names) == (3, ["ch1", "ch2"])


def test_a_pattern_overrides_the_guess():
    write_all(lambda t, c: f"x_ch{t}_stack{c}_{['red', 'yellow'][c]}.tif", axes=2)
    assert_reads("in", DATA.reshape(6, *VOLUME.shape))
    assert "as ch{t}_stack{c}" in assert_reads("in", DATA, pattern="ch{t}_stack{c}").said
    assert assert_reads("in", DATA, pattern="ch{t}_*_{c}.tif").names == ["red", "yellow"]
    assert_reads("in", DATA[1].reshape(24, 6, 7), pattern="ch1_stack{z}")
    assert_refused("in", "the same place", pattern="ch{t}")
    assert_refused("in", "matches none", pattern="view{t}")
    assert_refused("in", "option 'pattern'", pattern="ch{q}")


def test_files_keep_their_own_axes_and_calibration():
    Path("in").mkdir()
    for t in range(3):
        files.write_hyperstack(f"in/{t}.tif", DATA[t].swapaxes(0, 1), "ZCYX")
    assert assert_reads("in", DATA).voxel_size == (0.5, 0.5, 2)


@pytest.mark.parametrize("odd", [VOLUME[0, :5], VOLUME[0].astype("u1"), VOLUME[:2]])
@pytest.mark.parametrize("z", [0, 5, 11])
def test_a_slice_of_another_size_is_named(spimray, odd, z):
    write_all(lambda z: f"s{z}.tif", VOLUME, 1)
    files.write_stack(f"in/s{z}.tif", odd)
    spimray.fails("info", "in", "-q", saying=f"'in/s{z}.tif'")


@pytest.mark.parametrize("kept", [None, 0, 100, 900])
def test_an_acquisition_that_was_cut_short_opens_up_to_its_last_whole_time_point(kept):
    write_all(lambda t, c: f"t{t}_c{c}.tif", axes=2)
    os.remove("in/t2_c1.tif") if kept is None else os.truncate("in/t2_c1.tif", kept)
    assert "2 of 3 time points" in assert_reads("in", DATA[:2]).said
    os.truncate("in/t1_c0.tif", 100)
    assert_refused("in", "t1_c0.tif")


def test_more_files_than_may_be_open_at_once(spimray):
    volume = phantoms.noise((200, 4, 4))
    write_all(lambda z: f"{z}.tif", volume, 1)
    few = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64))}
    assert spimray.json("info", "in", "--stats", **few)["stats"][0]["sum"] == volume.sum()


def test_numbers_without_labels_get_a_proposal_that_can_be_given(spimray):
    write_all(lambda t, c: f"fish 7_{t}_{c}.tif", axes=2)
    said = spimray("info", "in", "--quiet").stderr
    assert "fish 7_{c}_{t} is a guess" in said and "--pattern 'fish 7_{t}_{c}'" in said
    assert "guess" not in assert_reads("in", DATA, pattern="fish 7_{t}_{c}").said
    assert assert_reads("in", DATA[1, 1], pattern="7_{s}_{s}", series=3).series == 6


def test_series_may_differ_in_size():
    write_all(lambda s, c: f"Pos{s}_ch{c}.tif", DATA[:1], 2)
    write_all(lambda c: f"Pos1_ch{c}.tif", DATA[1, :, :5, :4], 1)
    assert_reads("in", DATA[1, :, :5, :4], series=1)


def test_a_first_file_without_a_number_comes_first_and_a_copy_is_passed_over():
    write_all(lambda t, c: f"fish_ch{c}{f'({t})' * (t > 0)}.tif", axes=2)
    assert_reads("in", DATA)
    write_all(lambda z: f"slices/z{z}.tif", VOLUME, 1)
    files.write_stack("in/slices/z3(1).tif", VOLUME[0])
    assert "z3(1).tif" in assert_reads("in/slices", VOLUME).said
