"""Luxendo Image."""

import os

import h5py
import numpy as np
import pytest

from support import phantoms
from support.sources import Source, assert_reads, assert_refused, lit_point
from support.vendor_files import luxendo_metadata, write_luxendo

DATA = phantoms.noise((3, 2, 4, 8, 12))
CENTRE = [[1, 0, 0, -5.5], [0, 1, 0, -3.5], [0, 0, 1, -1.5]]
MIRROR = [[-0.5, 0, 0, 100], [0, 0.5, 0, 200], [0, 0, 2, 300]]


@pytest.mark.parametrize(
    "as_stored", [str, np.bytes_, lambda text: np.frombuffer(text.encode(), "u1")]
)
def test_one_file_has_levels_and_its_steps_apply_first_to_last(spimray, as_stored):
    text = luxendo_metadata([CENTRE, MIRROR], channel="1", channel_description="Green")
    source = assert_reads(write_luxendo("a.h5", DATA[0, 0], as_stored(text)), DATA[0, 0])
    assert (source.format, source.voxel_size, source.names) == ("luxendo", (0.5, 0.5, 2), ["Green"])
    assert assert_reads("a.h5", DATA[0, 0, :, ::2, ::3], level=1).voxel_size == (1.5, 1, 2)
    assert spimray.json("info", "a.h5")["origin_um"] == [100 + 3, 200 - 2, 300 - 4]


def write_experiment(data):
    """The second view has only the second channel. The specimen drifts along y."""
    os.makedirs("run/raw")
    with h5py.File("run/main.lux.h5", "w") as main:
        for t in range(3):
            for c, view in [(0, "left"), (1, "left"), (1, "right")]:
                drift = [[1, 0, 0, 0], [0, 1, 0, 3 * t], [0, 0, 1, 0]]
                stamp = f"2021-04-{19 + (t > 0)}T{'23:59:50' if t == 0 else f'00:0{t}:00'}.25Z"
                text = luxendo_metadata([CENTRE, MIRROR, drift], stamp, channel=f"{488 + c}")
                write_luxendo(f"run/raw/{t}{c}{view}.lux.h5", data[t, c] + (view == "right"), text)
                group = main.create_group(f"timepoint_{t:05}/channel_{c}/{view}")
                for name in ("Data", "Data_3_2_1", "metadata"):
                    group[name] = h5py.ExternalLink(f"raw/{t}{c}{view}.lux.h5", name)
    return "run/main.lux.h5"


def test_a_main_file_links_views_channels_and_time_points():
    source = assert_reads(path := write_experiment(DATA), DATA)
    assert (source.series, source.names, source.times()) == (2, ["488", "489"], [0, 70, 130])
    assert assert_reads(path, DATA[:, 1:, :, ::2, ::3] + 1, series=1, level=1).names == ["489"]
    assert Source(path, dataset="timepoint_00001/channel_0/left/Data").format == "hdf5"


def test_the_main_file_stands_for_its_folder():
    os.rename(write_experiment(DATA), "run/main_processed.lux.h5")
    write_luxendo("run/main_raw.lux.h5", DATA[0, 0], "{}")
    assert assert_reads("run", DATA).series == 2


def test_raw_folders_give_stacks_objectives_and_channels_without_a_main_file():
    for stack, side, t, c in np.ndindex(2, 2, 3, 2):
        name = ["left", "right"][side]
        folder = f"run/raw/stack_{stack}-fish_channel_{c}-{['GFP', 'Cy5'][c]}_obj_{name}"
        os.makedirs(folder, exist_ok=True)
        volume, text = DATA[t, c] + 2 * stack + side, luxendo_metadata([MIRROR])
        write_luxendo(f"{folder}/Cam_{name}_{t:05}.lux.h5", volume, text)
    for series in range(4):
        assert "guess" not in assert_reads("run", DATA + series, series=series).said


def test_each_time_point_has_its_own_place(render_once):
    data = np.zeros_like(DATA)
    data[..., 1, 2, 3] = 1000
    path = write_experiment(data)
    first, last = (lit_point(render_once, path, time=t, channels=0) for t in (0, 2))
    assert np.subtract(last, first) == pytest.approx([0, 6, 0], abs=0.1)


def test_a_link_that_leads_nowhere_is_padding_or_the_end():
    path = write_experiment(DATA)
    os.remove("run/raw/00left.lux.h5")
    os.truncate("run/raw/21left.lux.h5", 900)
    source = Source(path)
    assert "2 of 3 time points" in source.said and "missing time point 0, channel 0" in source.said
    assert (source.read()[1] == DATA[1]).all()
    os.rename("run/raw", "elsewhere")
    assert_refused(path, "copy the experiment's folder as a whole")
    assert "metadata of" in Source(write_luxendo("a.lux.h5", DATA[0, 0], "{")).said
