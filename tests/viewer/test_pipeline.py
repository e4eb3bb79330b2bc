"""The filter panel."""

import csv
import json
from pathlib import Path

import numpy as np
import tifffile
from scipy import ndimage

from support.files import write_hyperstack


def add(viewer, search):
    viewer.click("Add filter")
    viewer.type(search)


def test_steps_are_added_edited_reordered_switched_off_and_exported(view, beads, spimray):
    viewer = view("beads.tif", "--window", "200:1000,200:2000")
    viewer.click("Filters")
    add(viewer, "maxim")
    viewer.fill("Step 1/size", "3,3,1")
    viewer.click("Add filter")
    viewer.screen.xdotool("type", "thresh")
    viewer.click("threshold")
    viewer.fill("Step 2/value", 500)
    steps = ["maximum:size=3,3,1", "threshold:value=500"]
    assert viewer.shown["filter"] == steps
    assert viewer.pixels("3D").max() > 200  # the mask has got a window of its own

    viewer.click("Step 2/up")
    assert viewer.shown["filter"] == steps[::-1]
    viewer.click("Step 2/on")
    assert viewer.shown["filter"] == steps[1:]
    viewer.click("Step 2/remove")
    assert "Step 2/on" not in viewer.rest()["controls"]
    viewer.keys("ctrl+z")
    assert "Step 2/on" in viewer.rest()["controls"] and viewer.shown["filter"] == steps[1:]
    viewer.keys("ctrl+z", "ctrl+z")
    assert viewer.shown["filter"] == steps

    viewer.click("Save pipeline")
    viewer.type("steps.txt")
    assert Path("steps.txt").read_text().split()[-2:] == steps
    viewer.click("Export result")
    viewer.type("mask.tif")
    viewer.rest()
    expected = ndimage.maximum_filter(beads, (1, 1, 1, 3, 3)) > 500
    assert np.array_equal(tifffile.imread("mask.tif"), expected)

    add(viewer, "label")
    viewer.click("Measure")
    viewer.type("objects.csv")
    viewer.rest()
    with open("objects.csv") as table:
        assert [row["voxels"] for row in csv.DictReader(table)] == ["9"] * 6

    viewer.click("List objects", "Objects/t", "Objects/t")
    viewer.click(viewer.place("Objects/Row 2", across=0.01))
    assert viewer.shown["time"] == 2 and viewer.shown["center"] == [4.75, 14.75, 19]


def test_a_failing_step_shows_its_error_and_the_last_good_pipeline_stays_alive(view, beads):
    viewer = view("beads.tif", "-f", "flip:axis=x")
    viewer.click("Filters")
    add(viewer, "crop:start=900,0,0")
    assert "filter step 2 (crop)" in viewer.rest()["messages"][-1]
    assert "pipeline failed" in viewer.state["status"] and len(viewer.scene["filter"]) == 2
    viewer.drag((600, 300), (650, 300))
    assert viewer.shown["azimuth"] > 0 and viewer.shown["filter"] == ["flip:axis=x"]

    viewer.fill("Step 2/start", -1)
    assert viewer.scene["filter"][1] == "crop:start=900,0,0"
    viewer.fill("Step 2/start", "8,0,0")
    viewer.point((0, 0))
    assert viewer.rest()["pointer"].startswith("40 × 40 × 12") and not viewer.state["messages"]


def test_code_in_a_dropped_scene_does_not_run_but_the_users_own_does(view, beads):
    for name, steps in {"code": ["math:expr={v+1}"], "plain": ["flip:axis=x"]}.items():
        scene = {"spimray": 1, "input": ["beads.tif"], "filter": steps}
        Path(f"{name}.json").write_text(json.dumps(scene))
    viewer = view()
    viewer.drop("code.json")
    assert "--allow-code" in viewer.rest()["messages"][-1]
    assert not any("filter" in pane["scene"] for state in viewer.states for pane in state["panes"])

    viewer.drop("plain.json")
    viewer.rest()
    viewer.click("Filters")
    add(viewer, "math:expr={v+1}")
    assert len(viewer.shown["filter"]) == 2


def test_export_and_measure_are_of_what_is_shown_and_replace_only_on_a_click(view, beads):
    write_hyperstack("one.tif", beads[0, :, 0])
    viewer = view("one.tif", "--crop", "30:,:20,:", "-f", "threshold:value=500", "-f", "label")
    write_hyperstack("out.tif", beads[1, :, 1])
    viewer.click("Filters", "Export result")
    viewer.type("out.tif")
    viewer.rest()
    assert np.array_equal(tifffile.imread("out.tif"), beads[1, :, 1])
    viewer.click("Chooser/Choose")
    assert viewer.rest()["messages"][-1].startswith("Saved")
    assert np.array_equal(tifffile.imread("out.tif"), beads[0, :, 0, :20, 30:] > 500)

    for button, refusal in ("Measure", "holds a volume"), ("Export result", "is an input"):
        name = "out.tif" if button == "Measure" else "one.tif"
        before = Path(name).read_bytes()
        viewer.click(button)
        viewer.type(name)
        viewer.click("Chooser/Choose")
        assert refusal in viewer.rest()["messages"][-1] and Path(name).read_bytes() == before
