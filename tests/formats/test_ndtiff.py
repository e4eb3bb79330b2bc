"""Micro-Manager's NDTiff."""

import json
import os
import random
from pathlib import Path

import numpy as np
import pytest

from support import phantoms
from support.sources import Source, assert_reads, assert_refused, saved_windows
from support.vendor_files import write_ndtiff

DATA = phantoms.noise((3, 2, 3, 4, 5))
SUMMARY = {"PixelSize_um": 0.5, "z-step_um": 2}
PLANES = [
    ({"time": t, "channel": "RG"[c], "z": z - 1}, DATA[t, c, z], {"ElapsedTime-ms": 1000 * t * t})
    for t, z, c in np.ndindex(3, 3, 2)
]


@pytest.mark.parametrize("version", [2, 3])
def test_the_index_decides_whichever_file_is_opened(spimray, version):
    later = random.Random(0).sample(PLANES[2:], 16)
    replaced = (PLANES[0][0], DATA[2, 1, 2], PLANES[0][2])
    write_ndtiff("run", [replaced, *PLANES[:2], *later], SUMMARY, 8, version)
    looks = {"G": {"Min": 7, "Max": 800, "Color": -0xFF0100}}
    Path("run/display_settings.txt").write_text(json.dumps(looks))
    for path in ["run", *Path("run").rglob("*.index"), *Path("run").rglob("*_1.tif")]:
        source = assert_reads(path, DATA)
        assert (source.format, source.voxel_size, source.said) == ("ndtiff", (0.5, 0.5, 2), "")
        assert (source.names, source.colors) == (["R", "G"], [None, "#00ff00"])
        assert source.times() == [0, 1, 4]
    assert saved_windows(spimray, "run") == [None, (7, 800)]


def test_other_axes_are_series_at_their_places(spimray):
    stage = [{"XPosition_um_Intended": -10 * p, "YPosition_um_Intended": 3} for p in range(3)]
    planes = [({"position": f"Pos{5 * p}"}, DATA[p, 0, 0], stage[p]) for p in (2, 0, 1)]
    write_ndtiff("a", planes, SUMMARY | {"AffineTransform": "-0.5_0.0_0.0_0.5"})
    assert assert_reads("a", DATA[2, 0, 0], series=2).series == 3
    assert spimray.json("info", "a", "--series", 2)["origin_um"] == [20 - 1.25, 3 - 1, 0]
    colors = DATA[:, 0, 0].astype("u1")
    tiles = [({"row": -1, "column": x}, np.moveaxis(colors, 0, -1), {}) for x in (0, 1)]
    write_ndtiff("b", tiles, SUMMARY | {"GridPixelOverlapX": 1, "GridPixelOverlapY": 2})
    assert assert_reads("b", colors[:, None], series=1).names == ["red", "green", "blue"]
    assert spimray.json("info", "b", "--series", 1)["origin_um"] == [2, -1, 0]


def test_a_growing_acquisition_gives_its_whole_time_points():
    write_ndtiff("run", PLANES, SUMMARY)
    index, stack = Path("run/NDTiff.index"), Path("run/run_NDTiffStack.tif")
    index.write_bytes(index.read_bytes() + bytes(500))
    assert assert_reads("run", DATA).said == ""
    stack.write_bytes(stack.read_bytes()[:-40])
    said = assert_reads("run", DATA[:2]).said
    assert "1 of the 18 planes" in said and "2 of 3 time points" in said


def test_missing_files_are_named():
    write_ndtiff("run", PLANES, SUMMARY, per_file=6)
    os.remove("run/run_NDTiffStack_1.tif")
    source = Source("run")
    assert "missing time point 1 " in source.said and source.padding()[1].all()
    os.rename("run/NDTiff.index", "NDTiff.index")
    pages = np.stack([pixels for _, pixels, _ in PLANES[:6]])
    assert "without its NDTiff.index" in assert_reads("run/run_NDTiffStack.tif", pages).said
    assert_refused("NDTiff.index", "must lie beside it")
