"""No work is lost, however the viewer ends."""

import json
import signal
import stat
from contextlib import closing
from pathlib import Path

import pytest

from support.files import write_stack
from support.viewer import PATIENCE, Screen, Viewer, records


def offers(viewer):
    return sum(name.endswith("/Restore") for name in viewer.rest()["controls"])


def kept(viewer):
    viewer.rest()
    viewer.wait(lambda state: not state["unsaved"])


def test_scene_steps_and_keyframes_return_from_any_folder_and_looking_leaves_nothing(view, beads):
    view("beads.tif", "--azimuth", 10).quit()
    assert not records()

    write_stack("kernel.tif", beads[0, 0, 0, :3, :3])
    viewer = view("beads.tif", "-f", "convolve:kernel=@kernel.tif", "-f", "flip:axis=x")
    viewer.click("Movie", "Add this view")
    viewer.keys("2", "Right")
    viewer.click("Add this view", "Filters", "Step 1/on")
    scene = viewer.scene
    viewer.quit()
    (record,) = records()
    assert [stat.S_IMODE(p.stat().st_mode) for p in (record, record.parent)] == [0o600, 0o700]

    Path("elsewhere").mkdir()
    Path("elsewhere/link.tif").symlink_to("../beads.tif")
    viewer = view(
        "link.tif", folder="elsewhere", env={"XDG_STATE_HOME": str(record.parents[1].resolve())}
    )
    assert offers(viewer) == 1 and "filter" not in viewer.scene
    viewer.click("Offer 1/Restore")
    assert viewer.scene == {**scene, "input": ["link.tif"]} and offers(viewer) == 0
    viewer.click("Movie", "Keyframe 1/go")
    assert viewer.shown["time"] == 0 and "Keyframe 2/go" in viewer.state["controls"]
    viewer.click("Filters", "Step 1/on")
    assert len(viewer.shown["filter"]) == 2 and not viewer.state["messages"]
    viewer.quit()
    assert len(records()) == 1


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP, signal.SIGKILL])
def test_a_signal_leaves_even_a_step_that_is_being_typed(view, beads, number):
    viewer = view("beads.tif", "-f", "maximum:size=3")
    viewer.click("Filters", "Step 1/step", "Step 1/size")
    viewer.do("key", "5")
    if number == signal.SIGKILL:
        kept(viewer)
    viewer.process.send_signal(number)
    assert viewer.process.wait(PATIENCE) == (-number if number == signal.SIGKILL else 130)
    viewer = view("beads.tif")
    viewer.click("Offer 1/Restore")
    assert viewer.shown["filter"] == ["maximum:size=5"]


def test_a_lost_display_loses_nothing(view, beads, spimray):
    screen = Screen()
    with closing(Viewer(screen, spimray.folder, "beads.tif")) as viewer:
        viewer.rest()
        viewer.keys("3")
        kept(viewer)
        screen.close()
        viewer.process.wait(PATIENCE)
    viewer = view("beads.tif")
    viewer.click("Offer 1/Restore")
    assert viewer.shown["view"] == "zy"


def test_opening_another_file_keeps_the_work_and_undo_leads_back_into_it(view, beads):
    write_stack("other.tif", beads[0, :, 0])
    viewer = view("beads.tif")
    viewer.keys("2")
    viewer.drop("other.tif")
    assert offers(viewer) == 0
    viewer.drop("beads.tif")
    assert offers(viewer) == 1
    viewer.click("Offer 1/Restore")
    assert viewer.shown["view"] == "xz"
    viewer.keys("ctrl+z")
    assert viewer.shown["view"] == "xy" and offers(viewer) == 1
    viewer.click("Not now")
    assert offers(viewer) == 0 and len(records()) == 1


def test_two_viewers_and_an_unanswered_offer_do_not_overwrite_each_other(view, beads):
    first = view("beads.tif")
    first.click("Movie", "Add this view")
    kept(first)
    second = view("beads.tif")
    assert offers(second) == 0  # that work is still going on
    second.keys("2")
    second.quit()
    first.close()
    third = view("beads.tif")
    third.keys("3")
    third.quit()

    last = view("beads.tif")
    assert offers(last) == 3
    last.click("Offer 2/Discard", "Offer 2/Restore")  # keyframes first, then the newest
    assert last.shown["view"] == "xz"
    last.quit()
    found = [json.loads(path.read_text()) for path in records()]
    assert [len(record["extras"].get("keyframes", [])) for record in found] == [0, 1]


def test_records_are_bounded_and_views_do_not_crowd_out_keyframes(view, beads):
    viewer = view("beads.tif")
    viewer.click("Movie", "Add this view")
    viewer.quit()
    (work,) = records()
    _, _, own = work.stem.split("-")
    for i in range(300):
        work.with_name(f"view-{i:016x}-{own if i > 280 else f'{i:016x}'}.json").write_text("{")
    work.with_name(f"view-{0:016x}-{own}.json.part").touch()
    work.with_name("notes.txt").touch()

    viewer = view("beads.tif")
    assert offers(viewer) == 1  # a damaged record is none
    viewer.keys("2")
    viewer.quit()
    names = [path.name for path in records()]
    assert len(names) == 202 and {work.name, "notes.txt"} <= set(names)
    assert sum(name.startswith("view") and own in name for name in names) == 10


def test_work_that_cannot_be_shown_or_loaded_stays_on_offer(view, beads):
    write_stack("labels.tif", beads[0, :, 0] // 1000)
    viewer = view("beads.tif", "--labels", "labels.tif")
    viewer.keys("2")
    viewer.quit()
    Path("labels.tif").unlink()
    viewer = view("beads.tif")
    viewer.click("Offer 1/Restore")
    assert "labels.tif" in viewer.rest()["messages"][-1] and offers(viewer) == 1
    viewer.quit()

    (record,) = records()
    record.write_text(json.dumps({**json.loads(record.read_text()), "extras": {"off": [7]}}))
    viewer = view("beads.tif")
    viewer.click("Offer 1/Restore")
    assert "cannot restore" in viewer.rest()["messages"][-1]


def test_without_a_place_for_the_work_it_says_so_once_and_goes_on(view, beads):
    Path(".state").touch()
    viewer = view("beads.tif")
    viewer.keys("2")
    kept(viewer)
    assert "cannot keep your work" in viewer.state["messages"][-1]
    viewer.keys("3")
    assert viewer.shown["view"] == "zy"
    viewer.quit()
    assert viewer.log.read_text().count("cannot keep") == 1
