"""The panels' controls, the slices, the status line and playback."""

import shutil
import subprocess

import numpy as np
import pytest

from support.viewer import BEADS, bead_place, wait_for


def test_a_channel_keeps_its_settings_while_others_come_and_go(view, beads):
    viewer = view("beads.tif")
    first = viewer.shown["window"]
    viewer.fill("Channel 1/gamma value", "0,5")
    viewer.fill("Channel 1/window end", 1500)
    viewer.click("Channel 1/color", "Channel 1/cyan")
    settings = {
        "gamma": [1, 0.5],
        "color": ["green", "cyan"],
        "window": [first[0], [first[1][0], 1500]],
    }
    assert settings.items() <= viewer.shown.items()

    viewer.click("Channel 0/shown")
    alone = {"channels": [1], "gamma": 0.5, "color": "cyan", "window": [settings["window"][1]]}
    assert {key: viewer.shown[key] for key in alone} == alone
    viewer.click("Channel 1/shown")
    assert "one channel at least" in viewer.state["messages"][-1]
    viewer.click("Channel 0/shown")
    assert settings.items() <= viewer.shown.items() and viewer.shown["channels"] == ["all"]

    viewer.fill("Channel 0/window start", 1e6)
    assert "is empty" in viewer.state["messages"][-1] and viewer.shown["window"][0] == first[0]
    viewer.drag(
        viewer.place("Channel 1/histogram", 0.01), viewer.place("Channel 1/histogram", 0.25)
    )
    assert viewer.shown["window"][1] == pytest.approx([95 + (2001 - 95) / 4, 1500], abs=30)


def test_colour_and_gamma_cast_no_rays_and_an_idle_viewer_does_nothing(view, beads):
    viewer = view("beads.tif", "--azimuth", 30)
    before, seen = viewer.pixels("3D"), len(viewer.states)
    count = viewer.state["panes"][0]["count"]
    viewer.drag(*(viewer.place("Channel 0/gamma", across) for across in (0.5, 0.6, 0.7)))
    viewer.click("Channel 1/color", "Channel 1/cyan")
    viewer.point((0, 0))
    viewer.rest()
    frames = [state["panes"][0] for state in viewer.states[seen:]]
    assert {frame["kernel_ms"] for frame in frames if frame["count"] > count} == {0}
    assert (viewer.pixels("3D") != before).any()

    # Once its timers have run out, none of its threads is scheduled for a whole second.
    viewer.wait_until_asleep(1)


def test_the_slices_cross_at_the_cursor_and_the_status_line_reads_the_voxel(view, beads):
    viewer = view("beads.tif", "--window", "200:1000,200:2000", "--time", 2)
    viewer.click("xy slice", button=5, times=3)  # from plane 6 to the second bead's
    place = bead_place(viewer, 1, "xy slice")
    viewer.click(place)
    assert viewer.rest()["pointer"].startswith("x 4.") and "µm" in viewer.state["pointer"]
    for name in "xz slice", "zy slice", "3D":
        viewer.point(bead_place(viewer, 1, name))
        line = viewer.rest()["pointer"]
        assert "[9, 29, 9]" in line and line.endswith(": 2002"), name
        assert f"ch0: {beads[2, 9, 0, 29, 9]} " in line


def test_clicks_reach_the_ruler_the_points_and_a_slices_button(view, beads):
    viewer = view("beads.tif", "--window", "200:1000,200:2000")
    places = [bead_place(viewer, channel) for channel in (0, 1)]
    viewer.click("Ruler", *places)
    assert float(viewer.rest()["ruler"].split()[0]) == pytest.approx(21.6, abs=0.2)
    viewer.click("Points", *places)
    viewer.rest()
    viewer.click("Save points")
    viewer.type("points.csv")
    viewer.rest()
    points = np.loadtxt("points.csv", delimiter=",", skiprows=1)[:, :3]
    assert points == pytest.approx(np.add(BEADS, 0.5) * (0.5, 0.5, 2), abs=0.1)
    viewer.click("Enlarge xz")
    assert (viewer.shown["mode"], viewer.shown["view"]) == ("slice", "xz")


def test_cuts_and_voxel_size_reach_the_picture(view, beads):
    viewer = view("beads.tif", "--window", "200:1000,200:2000")

    def beads_on_show():
        viewer.click("Display")  # away from the guides
        viewer.rest()
        pixels = viewer.pixels("3D")
        viewer.click("Geometry")
        return [pixels[..., 1].max() > 128, pixels[..., 0].max() > 128]

    place = bead_place(viewer, 0)
    viewer.click("Geometry")
    viewer.rest()
    assert (viewer.pixels("3D").max(2) > 64).sum() > 1000  # the box
    viewer.drag(viewer.place("crop x", 0.01), viewer.place("crop x", 0.5))
    assert viewer.scene["crop"] == [[24, 48], [0, 40], [0, 12]] and beads_on_show() == [1, 0]
    viewer.click("Display")
    assert bead_place(viewer, 0) == pytest.approx(place, abs=0.5)

    viewer.click("Geometry", "Uncrop", "Clipping plane")
    assert beads_on_show() == [0, 1]
    viewer.click("Flip")
    assert beads_on_show() == [1, 0]
    viewer.click("Flip")
    viewer.fill("clip value", 7)
    assert viewer.scene["clip"] in ([0, 0, -1, -7], [[0, 0, -1, -7]])
    viewer.click("Clipping plane", "Slab")
    assert beads_on_show() == [0, 0]
    viewer.fill("slab depth value", 7)
    assert beads_on_show() == [0, 1]

    viewer.click("Slab")
    viewer.fill("voxel-size z", 3)
    viewer.click("Deskew")
    viewer.fill("deskew angle value", 31.8)
    viewer.click("Reverse")
    assert viewer.shown["voxel-size"] == [0.5, 0.5, 3]
    assert viewer.shown["deskew"] == "angle=31.8:axis=y:step=-3"


def test_playback_shows_each_time_point_in_turn_with_one_window_and_is_one_undo(view, beads):
    viewer = view("beads.tif")
    first, seen = viewer.shown, len(viewer.states)

    def times():
        shown = [state["panes"][0]["scene"]["time"] for state in viewer.states[seen:]]
        return [time for time, last in zip(shown, [0, *shown]) if time != last]

    viewer.keys("space", "a")
    viewer.wait(lambda _: len(times()) >= 5)
    viewer.keys("space", "a")
    assert viewer.shown["azimuth"] != 0 and viewer.shown["window"] == first["window"]
    assert times() == list(np.arange(1, len(times()) + 1) % 3)
    viewer.keys("ctrl+z")
    assert viewer.shown == first

    viewer.click(viewer.place("time", 0.99))
    assert viewer.shown["time"] == 2
    viewer.keys("question")
    viewer.click("Close help")


def test_a_field_takes_shortcuts_by_their_letter_in_any_layout(view, beads, screen):
    if not shutil.which("setxkbmap"):
        pytest.skip("this needs setxkbmap")
    subprocess.run(["setxkbmap", "fr"], env=screen.env, check=True)  # A is where Q would be
    try:
        viewer = view("beads.tif", "--text", "old")
        viewer.click("Figure", "text value")
        viewer.keys("End", "ctrl+a", "ctrl+c", "End", "ctrl+v", "KP_Enter")
        assert viewer.scene["text"] == "oldold"
    finally:
        subprocess.run(["setxkbmap", "us"], env=screen.env, check=True)


def test_the_kernels_of_other_modes_are_prepared_for_the_data_on_show(view, beads, spimray):
    log = view("beads.tif").warm_ups
    wait_for(lambda: "slice" in log.read_text(), "the last warm-up")
    commands = [line.split("\t")[3:] for line in log.read_text().splitlines()]
    assert all({"cast:type=uint16", "0,0"} <= set(words) for words in commands)
    assert {"40", "lit", "iso"} <= {words[-1] for words in commands}
    spimray(*commands[-1])


def test_tools_without_room_in_a_narrow_window_are_in_a_menu(view, beads):
    viewer = view("beads.tif", size=(640, 480))
    assert "Points" not in viewer.state["controls"]
    viewer.click("More tools", "Points", "3D")
    assert "Save points" in viewer.state["controls"]
