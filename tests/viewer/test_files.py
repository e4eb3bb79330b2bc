"""What goes into the viewer, and what comes out of it."""

import json
import os
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest
import tifffile

from support.files import read_json, read_png, write_sparse_stack, write_stack
from support.paths import COMMAND
from support.viewer import PATIENCE, records, wait_for


def test_screen_screenshot_command_and_saved_scene_all_give_the_same_pixels(view, beads, spimray):
    name = "胚 it's $(x)"
    Path("beads.tif").rename(f"{name}.ome.tif")
    Path(f"{name}.png").write_text("older")
    viewer = view(f"{name}.ome.tif", "--save-scene", "end.json")
    viewer.drag((600, 300), (660, 340))
    viewer.click("3D", button=4)
    viewer.click("Figure", "scale-bar", "box")
    viewer.fill("text value", "a 'r' q; b")
    viewer.keys("p", "Right")
    viewer.point((0, 0))
    viewer.rest()
    viewer.keys("Escape")  # the note on the scale bar
    screen = viewer.pixels("3D")
    assert len(np.unique(screen)) > 100

    viewer.keys("s", "ctrl+c")
    command = viewer.screen.clipboard()
    viewer.click("size 2")
    viewer.keys("s")
    viewer.quit()
    assert Path(f"{name}.png").read_text() == "older"
    assert np.array_equal(read_png(f"{name}-2.png"), screen)
    assert read_png(f"{name}-3.png").shape == (2 * screen.shape[0], 2 * screen.shape[1], 3)

    for scene in f"{name}-2.png", "end.json", f"{name}-3.png":
        spimray("render", "--scene", scene, "-o", "again.png")
        assert np.array_equal(read_png("again.png"), read_png(scene) if ".png" in scene else screen)
    assert read_json("end.json")["text"] == "a 'r' q; b"

    Path("elsewhere").mkdir()
    path = f"{COMMAND.parent}:{os.environ['PATH']}"
    subprocess.run(
        command, shell=True, check=True, cwd="elsewhere", env={**os.environ, "PATH": path}
    )
    (copied,) = Path("elsewhere").iterdir()
    assert np.array_equal(read_png(copied), screen)


def test_a_bad_file_shows_its_error_and_leaves_the_volume_on_show(view, beads):
    viewer = view("beads.tif", "--azimuth", 30)
    scene, pixels = viewer.scene, viewer.pixels("3D")
    Path("bad.tif").write_bytes(b"II*\0" + bytes(50))
    Path("bad.json").write_text("{")
    for name in "bad.tif", "bad.json":
        viewer.drop(name)
        assert name in viewer.rest()["messages"][0] and viewer.scene == scene
        viewer.click("Dismiss")
        viewer.point((0, 0))
        viewer.rest()
        assert np.array_equal(viewer.pixels("3D"), pixels)
    viewer.keys("ctrl+shift+z", "Right")
    assert viewer.shown["time"] == 1 and not viewer.state["messages"]


def test_the_chooser_and_drops_open_files_folders_and_saved_pictures(view, beads, spimray):
    Path("planes").mkdir()
    for z, plane in enumerate(beads[0, :, 0]):
        write_stack(f"planes/z{z}.tif", plane)
    write_stack("other.tif", beads[0, :, 1])
    spimray("render", "beads.tif", "--azimuth", 40, "--gamma", 0.7, "-o", "figure.png")

    viewer = view()

    def inputs():
        return [Path(path).name for path in viewer.shown["input"]]

    viewer.click("Open a file")
    viewer.click("Chooser/beads.tif", times=2)
    assert inputs() == ["beads.tif"]
    viewer.keys("ctrl+o")
    viewer.type("other.tif")
    assert inputs() == ["other.tif"]
    viewer.drop("planes", "other.tif")
    assert inputs() == ["planes", "other.tif"] and len(viewer.shown["window"]) == 2
    viewer.drop("figure.png")
    assert inputs() == ["beads.tif"]
    assert (viewer.shown["azimuth"], viewer.shown["gamma"]) == (40, 0.7)
    viewer.keys("ctrl+z", "ctrl+z")
    assert inputs() == ["other.tif"]


def test_a_saved_picture_opens_by_argument_and_a_changed_file_is_read_again(view, beads, spimray):
    write_stack("stack.tif", beads[0, :, 0])
    spimray("render", "stack.tif", "--roll", 40, "-o", "figure.png")
    viewer = view("figure.png", "--gamma", 2)
    assert (viewer.shown["roll"], viewer.shown["gamma"]) == (40, 2)
    viewer.drop("stack.tif")
    viewer.rest()
    write_stack("stack.tif", beads[0, :5, 0])
    viewer.drop("stack.tif")
    assert viewer.rest()["pointer"].startswith("48 × 40 × 5 ")


def test_a_missing_first_file_leaves_the_offer_of_the_demo(view):
    viewer = view("missing.tif", rest=False)
    assert "missing.tif" in viewer.rest()["messages"][0]
    viewer.click("Show the demo")
    assert viewer.state["scene"]["input"] == ["demo:"]
    viewer.process.send_signal(signal.SIGINT)
    assert viewer.process.wait(PATIENCE) == 130


def test_during_a_long_load_the_window_answers_and_can_cancel(view, beads):
    viewer = view("beads.tif")
    scene = viewer.scene
    write_sparse_stack("huge.tif", (4096, 4096, 4096), (1, 2, 3))
    Path("slow.json").write_text('{"spimray": 1, "input": ["huge.tif"], "filter": ["otsu"]}')
    viewer.drop("slow.json")
    viewer.wait(lambda state: state["task"])
    viewer.keys("question")
    viewer.click("Close help", "Cancel work")
    assert viewer.scene == scene and viewer.shown["input"] == scene["input"]


def test_a_volume_over_budget_says_so_and_comes_in_full_where_one_looks(view):
    write_sparse_stack("large.tif", (64, 1024, 1024), (512, 512, 32))
    viewer = view("large.tif", "--device-memory", "48M", "--window", "0:200")
    assert "voxels at 1/" in viewer.state["status"]
    viewer.click("3D", button=4, times=16)
    assert viewer.rest()["status"] == ""
    viewer.keys("Escape")
    assert viewer.pixels("3D").max() > 200


def bytes_read(viewer):
    return int(Path(f"/proc/{viewer.process.pid}/io").read_text().split()[1])


def test_loading_in_the_background_can_be_cancelled_and_resumed(view):
    write_sparse_stack("huge.tif", (4096, 4096, 4096), (1, 2, 3))
    viewer = view("huge.tif", "--device-memory", "48M", "--window", "0:200", rest=False)
    viewer.click("Cancel loading")
    assert viewer.rest()["status"].startswith("loading stopped  ·  preview at")
    viewer.wait_until_asleep(0.3)

    before = bytes_read(viewer)
    viewer.keys("2")
    assert viewer.shown["view"] == "xz" and "loading stopped" in viewer.state["status"]
    assert bytes_read(viewer) - before < 32 << 20  # the smallest preview reads 64 MiB

    viewer.click("Resume loading")
    viewer.wait(lambda state: "%" in state["status"] and bytes_read(viewer) - before > 64 << 20)


def test_a_drop_of_more_files_than_can_be_channels_is_refused_whole(view, beads):
    viewer = view("beads.tif")
    scene = viewer.scene
    viewer.drop(*(write_stack(f"z{z}.tif", beads[0, 0, 0]) for z in range(65)))
    assert "drop their folder" in viewer.rest()["messages"][0] and viewer.scene == scene


@pytest.mark.parametrize("display", ["", ":absent"])
def test_with_no_display_it_points_to_render(spimray, display):
    env = {"DISPLAY": display, "WAYLAND_DISPLAY": ""}
    spimray.fails("view", "demo:", "--save-scene", "s.json", saying="'spimray render", env=env)


def test_wrong_usage_is_refused_before_a_window_opens(spimray):
    env = {"DISPLAY": "", "WAYLAND_DISPLAY": ""}
    spimray.fails("view", "--ui-scale", "big", saying="'ui-scale'", status=2, env=env)
    spimray.fails("view", "--gamma", "-1", "-q", saying="'gamma'", status=2, env=env)
    spimray.fails("view", "--save-scene", "no/s.json", saying="'no/s.json'", env=env)


def test_the_time_is_the_planes_own_and_a_reused_scene_yields_to_the_file(view, beads, spimray):
    planes = {"DeltaT": np.repeat([5, 7.5, 3730], 12).tolist(), "DeltaTUnit": ["s"] * 36}
    sizes = {f"PhysicalSize{axis}": 0.25 for axis in "XYZ"}
    tifffile.imwrite(
        "new.ome.tif", beads[:, :, 0], metadata={"axes": "TZYX", "Plane": planes, **sizes}
    )
    old = {"spimray": 1, "input": "beads.tif", "voxel-size": [3, 3, 3], "time-interval": 9}
    Path("old.json").write_text(json.dumps(old))
    viewer = view("new.ome.tif", "--scene", "old.json")
    assert "voxel-size" not in viewer.scene and not records()
    for shown in "2.5 s", "1:02:05":
        viewer.keys("Right")
        assert viewer.rest()["clock"] == shown


def test_a_damaged_kernel_cache_mends_itself(screen, beads, spimray, devices):
    """The viewer starts again, in a new window, so only its trace is followed."""
    if not any(device["platform"].startswith("Portable Computing") for device in devices):
        pytest.skip("PoCL is not installed")
    env = {"POCL_CACHE_DIR": "cache", "SPIMRAY_VIEW_TRACE": "trace"}
    spimray("devices", "--device", "cpu", env=env)
    for path in Path("cache").rglob("*.so"):
        os.truncate(path, path.stat().st_size // 2)
    trace = Path("trace")
    trace.touch()
    env = {**screen.env, **env, "XDG_STATE_HOME": str(spimray.folder)}
    with subprocess.Popen([COMMAND, "view", "beads.tif", "--device", "cpu"], env=env) as viewer:
        try:
            wait_for(lambda: viewer.poll() or b'"final":true' in trace.read_bytes(), "a picture")
            viewer.terminate()
            assert viewer.wait(PATIENCE) == 130
        finally:
            viewer.kill()
