"""The keyframe panel and the export of movies."""

import os
import subprocess
from pathlib import Path

import numpy as np
import pytest

from support.files import read_json, read_png
from support.paths import COMMAND


def test_keyframes_are_added_scrubbed_reordered_previewed_and_exported(view, beads, spimray):
    viewer = view("beads.tif", size=(900, 600))
    viewer.click("Movie", "Add this view")
    viewer.drag((500, 300), (560, 300))
    viewer.click("3D", button=4)
    viewer.keys("Left")
    last = viewer.shown
    viewer.click("Add this view")
    viewer.fill("Keyframe 2/frame", 4)
    viewer.fill("scrub value", 2)
    assert viewer.shown["azimuth"] == pytest.approx(last["azimuth"] / 2, abs=0.01)
    assert viewer.shown["time"] == 1

    viewer.click("Keyframe 2/up", "Keyframe 1/go")
    first = viewer.shown
    assert first["azimuth"] == pytest.approx(last["azimuth"], abs=0.01)
    assert first["pixel-size"] / first["zoom"] == pytest.approx(
        last["pixel-size"] / last["zoom"], rel=1e-3
    )
    viewer.click("Preview")
    assert viewer.shown["azimuth"] == pytest.approx(0, abs=1e-6) and viewer.shown["time"] == 0

    viewer.click("Export movie")
    viewer.type("frames/%d.png")
    assert viewer.rest()["messages"][-1].startswith("Saved")
    assert len(list(Path("frames").iterdir())) == 5
    written = Path("frames/0.png").stat().st_mtime_ns
    viewer.click("Export movie")
    viewer.type("frames/%d.png")  # Enter does not replace them
    viewer.click("Chooser/Cancel")
    viewer.rest()
    assert Path("frames/0.png").stat().st_mtime_ns == written
    width, height = first["size"]
    on_screen, exported = viewer.pixels("3D"), read_png("frames/4.png")[:height, :width]
    brightest = [
        np.unravel_index(p[100:, :, 1].argmax(), (height - 100, width))
        for p in (on_screen, exported)
    ]
    assert np.abs(np.subtract(*brightest)).max() <= 4

    viewer.click("Save keyframes")
    viewer.type("keys.json")
    assert [key["frame"] for key in read_json("keys.json")] == [0, 4]
    command = viewer.screen.clipboard().replace("beads.mp4", "cluster/%d.png")
    path = f"{COMMAND.parent}:{os.environ['PATH']}"
    subprocess.run(command, shell=True, check=True, env={**os.environ, "PATH": path})
    for frame in range(5):
        assert np.array_equal(read_png(f"cluster/{frame}.png"), read_png(f"frames/{frame}.png"))
