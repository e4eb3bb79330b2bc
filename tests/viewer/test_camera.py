"""The mouse and the keys, judged by where the screen shows two beads."""

import numpy as np
import pytest

from support.viewer import BEADS, bead_place

VOXEL = np.array([0.5, 0.5, 2])
MIDDLE = np.array([48, 40, 12]) * VOXEL / 2
SHARP = ["beads.tif", "--window", "200:1000,200:2000"]


def world(channel):
    return (np.array(BEADS[channel]) + 0.5) * VOXEL


def middle(viewer):
    x, y, width, height = viewer.state["controls"]["3D"]
    return np.array([x + width / 2, y + height / 2])


def rotation(axis, degrees):
    axis, angle = np.array(axis) / np.linalg.norm(axis), np.radians(degrees)
    cross = np.cross(np.eye(3), axis)
    return np.eye(3) + np.sin(angle) * cross + (1 - np.cos(angle)) * cross @ cross


def test_drags_turn_the_specimen_about_the_screens_axes_even_over_a_pole(view, beads):
    viewer = view(*SHARP)
    start, pixel = middle(viewer).astype(int), viewer.shown["pixel-size"]
    degrees_a_pixel = 200 / min(viewer.shown["size"])
    quarter = round(90 / degrees_a_pixel)
    turned = np.eye(3)
    for right, down in (0, quarter), (60, 0), (-70, 90):
        viewer.drag(start, np.add(start, (right, down)))
        # The near side is at -z, and follows the hand.
        turned = rotation((down, -right, 0), np.hypot(right, down) * degrees_a_pixel) @ turned
        for channel in 0, 1:
            expected = middle(viewer) + (turned @ (world(channel) - MIDDLE))[:2] / pixel
            assert bead_place(viewer, channel) == pytest.approx(expected, abs=3)


def test_pan_zoom_and_double_click_keep_to_the_pointer(view, beads):
    viewer = view(*SHARP, "--azimuth", 20)
    for button in 2, 3:
        before = bead_place(viewer, 0)
        viewer.drag((600, 400), (590, 410), (570, 425), button=button)
        assert bead_place(viewer, 0) - before == pytest.approx([-30, 25], abs=1)

    before = bead_place(viewer, 0)
    viewer.click(before, button=4, times=3)
    assert viewer.scene["zoom"] == pytest.approx(1.2**3, rel=0.01)
    assert bead_place(viewer, 0) == pytest.approx(before, abs=2)

    viewer.click(before, times=2)
    assert viewer.scene["center"] == pytest.approx(world(0), abs=0.5)
    assert bead_place(viewer, 0) == pytest.approx(middle(viewer), abs=2)
    xy, xz, zy = (pane["scene"]["center"] for pane in viewer.state["panes"][1:])
    assert [zy[0], xz[1], xy[2]] == list(world(0))


def test_each_key_changes_its_option_and_undo_retraces_every_step(view, beads):
    viewer = view("beads.tif", "--azimuth", 25)
    scenes = [viewer.scene]
    for key, changes in [
        ("2", {"view": "xz", "azimuth": 0}),
        ("3", {"view": "zy"}),
        ("p", {"perspective": 30}),
        ("Right", {"time": 1}),
        ("Left", {"time": 0}),
        ("Left", {"time": 2}),
        ("m", {"mode": "attenuated"}),
        ("1", {"view": "xy"}),
    ]:
        viewer.keys(key)
        assert viewer.scene == {**scenes[-1], **changes}
        scenes.append(viewer.scene)
    viewer.drag((600, 300), (620, 310), (640, 330), (700, 330))
    scenes.append(viewer.scene)
    viewer.keys("r")
    assert viewer.scene == scenes[-2] != scenes[-1]

    for scene in reversed(scenes):
        viewer.keys("ctrl+z")
        assert viewer.state["scene"] == scene
    viewer.keys("ctrl+z", "ctrl+shift+z", "ctrl+shift+z")
    assert viewer.scene == scenes[2]
    viewer.keys("Right", "ctrl+shift+z")
    assert viewer.scene == {**scenes[2], "time": 1}


def test_matrices_can_be_copied_typed_in_and_left_again(view, beads):
    viewer = view(*SHARP, "--azimuth", 30, "--perspective", 30)
    before = [bead_place(viewer, channel) for channel in (0, 1)]
    viewer.click("Geometry", "Cuts", "Volume", "modelview/Copy")
    modelview = np.array(viewer.screen.clipboard().split(","), float).reshape(4, 4)
    cosine, sine = np.cos(np.radians(30)), np.sin(np.radians(30))
    assert modelview[0, :3] == pytest.approx([cosine, 0, -sine])

    viewer.click("modelview/numbers")
    viewer.keys("ctrl+a")
    half_turn = np.diag([-1, -1, 1, 1]) @ modelview
    viewer.type(str(half_turn.round(9).tolist()))
    viewer.keys("ctrl+Return")
    assert "modelview" in viewer.scene
    viewer.click("Display")
    after = [bead_place(viewer, channel) for channel in (0, 1)]
    assert np.array(after) == pytest.approx(2 * middle(viewer) - before, abs=1.5)

    viewer.drag((600, 400), (601, 400), button=3)
    assert "modelview" not in viewer.scene
    assert bead_place(viewer, 1) == pytest.approx(after[1], abs=2.5)


def test_at_display_scale_2_and_after_a_resize_picture_and_pointer_are_exact(view, beads):
    viewer = view(*SHARP, size=(1300, 860), env={"GDK_SCALE": "2"})
    assert viewer.state["controls"]["Open"][3] == 2 * 24
    viewer.keys("Tab")
    for size in (1300, 860), (1001, 777):
        viewer.resize(*size)
        assert viewer.state["controls"]["3D"] == [0, 0, *size]
        assert viewer.shown["size"] == list(size)
        expected = np.array(size) / 2 + (world(1) - MIDDLE)[:2] / viewer.shown["pixel-size"]
        assert bead_place(viewer, 1) == pytest.approx(expected, abs=1)
        viewer.point(expected)
        assert "[9, 29, 9]" in viewer.rest()["pointer"]
