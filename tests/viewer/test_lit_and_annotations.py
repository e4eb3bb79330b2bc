"""The curve and the light of the mode lit, and dropped annotations."""

import shlex
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import spimray as package
from support.files import read_png, write_stack


def test_a_lit_picture_is_made_by_dragging_and_comes_again_by_its_command(view, spimray, screen):
    way = np.linalg.norm(np.indices((24, 24, 24)) - 11.5, axis=0)
    write_stack("ball.tif", (100 + 900 / (1 + np.exp(way - 8))).astype(np.uint16))
    viewer = view("ball.tif", size=(700, 710))
    viewer.click("mode", "lit")
    low, high = viewer.shown["window"][0]
    assert [low, high] == pytest.approx(package.render("ball.tif", mode="lit").windows[0], 1e-6)

    def picture():
        viewer.point((0, 0))
        viewer.keys("Escape")
        viewer.rest()
        return viewer.pixels("3D")

    studio = picture()
    viewer.fill("light above", 0)
    viewer.fill("light above", 35)
    assert viewer.scene["light"][1] == 35
    assert_array_equal(picture(), studio)
    viewer.drag(viewer.place("light dial"), viewer.place("light dial", 0.7, 0.5))
    assert list(map(float, viewer.scene["light"])) == pytest.approx([72, 0], abs=5)
    left, right = np.array_split(picture(), 2, 1)
    assert right.mean() > 1.3 * left.mean()

    viewer.fill("Channel 0/window start", 0)
    viewer.fill("Channel 0/window end", 1000)
    viewer.fill("Channel 0/curve", "0.2:0,1:1")
    plot = "Channel 0/histogram"
    viewer.drag(viewer.place(plot, 0.5, 0.3), viewer.place(plot, 0.6, 0.445))
    [curve] = viewer.shown["opacity-curve"]
    points = np.array([point.split(":") for point in curve.split(",")], float)
    assert points == pytest.approx(np.array([(0.2, 0), (0.6, 0.25), (1, 1)]), abs=0.02)
    assert viewer.shown["window"] == [[0, 1000]]

    shown = picture()
    viewer.keys("s", "ctrl+c")
    viewer.rest()
    spimray(*shlex.split(screen.clipboard())[1:-1], "again.png")
    for name in "ball.png", "again.png":
        assert_array_equal(read_png(name), shown)
    viewer.click(viewer.place(plot, 0.6, 0.445), button=3)
    assert viewer.scene["opacity-curve"] == ["0.2:0,1:1"]


def test_dropped_annotations_join_the_volume_and_a_faulty_one_changes_nothing(view, beads):
    texts = {
        "points.txt": "A title\nX\tY\tZ\n12\t10\t12\n",
        "tracks.csv": "track;t;x;y;z\n1;0;2,5;3;4\n1;1;9;9;2\n",
        "spots.xml": '<Tracks><particle><detection t="0" x="5" y="5" z="0"/></particle></Tracks>',
        "trace.swc": "1 1 2 9 1 1 -1\n2 3 9 2 1 1 1\n",
        "faulty.csv": "a,b\n1,2\n",
    }
    for name, text in texts.items():
        Path(name).write_text(text)
    viewer = view(size=(700, 560))
    viewer.drop("points.txt")
    assert "open that first" in viewer.rest()["messages"][0]

    def files():
        return [Path(viewer.shown.get(option, "")).name for option in ("points", "tracks", "swc")]

    def middle():
        viewer.keys("Escape")
        viewer.rest()
        pixels = viewer.pixels("3D")
        return pixels[len(pixels) // 2, len(pixels[0]) // 2]

    viewer.drop("points.txt", "beads.tif")
    assert files() == ["points.txt", "", ""]
    marked = middle()
    Path("points.txt").write_text("x,y,z\n2,2,2\n")
    viewer.drop("points.txt")
    assert marked[0] > 200 and (middle() != marked).any()

    viewer.drop("spots.xml", "trace.swc", "tracks.csv")
    assert files() == ["points.txt", "spots.xml", "trace.swc"]
    assert any("tracks.csv' is left out" in text for text in viewer.state["messages"])
    before = viewer.scene
    viewer.drop("faulty.csv")
    assert viewer.scene == before and "no row names the columns" in viewer.state["messages"][-1]
    viewer.keys("ctrl+z")
    viewer.click("Channels", "Close points")
    assert files() == ["", "", ""]
