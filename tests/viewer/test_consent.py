"""Someone's scene runs no code and reaches no host without the user's word."""

import json
from pathlib import Path

import pytest

from support.containers import write_zarr
from support.server import Server


@pytest.fixture
def server(beads, spimray):
    write_zarr("a.zarr", beads[0, :, 0], (12, 40, 48))
    with Server(spimray.folder) as running:
        yield running


@pytest.fixture
def view(view):
    return lambda *words, **how: view(*words, env={"no_proxy": "127.0.0.1"}, **how)


def scene_of(**entries):
    Path("scene.json").write_text(json.dumps({"spimray": 1, "input": ["beads.tif"], **entries}))
    return "scene.json"


def asks(viewer):
    return "Request/Allow" in viewer.rest()["controls"]


def test_a_host_is_reached_only_once_the_user_agrees(view, server):
    viewer = view("beads.tif")
    viewer.drop(scene_of(input=[f"{server.url}/a.zarr"]))
    assert asks(viewer) and server.url.removeprefix("http://") in viewer.state["messages"][-1]
    viewer.click("Request/Refuse")
    assert not asks(viewer) and viewer.shown["input"] == ["beads.tif"] and not server.requests
    viewer.drop("scene.json")
    viewer.click("Request/Allow")
    assert viewer.shown["input"] == [f"{server.url}/a.zarr"]


def test_code_runs_once_the_user_agrees_and_a_flag_covers_only_its_own_scene(view, beads):
    viewer = view(scene_of(filter=["math:expr={v+1}"]), "--allow-code")
    assert viewer.shown["filter"] and not asks(viewer)
    viewer.drop(scene_of(filter=["math:expr={v+1}"], azimuth=5))
    assert asks(viewer) and "filter" not in viewer.shown
    viewer.click("Request/Allow")
    assert viewer.shown["filter"] and not asks(viewer)


def test_restoring_allows_nothing_that_was_held_back_even_if_it_is_switched_off(view, server):
    steps = ["math:expr={v+1}", f"math:expr=w:with={{@{server.url}/a.zarr}}"]
    viewer = view(Path("beads.tif").resolve())
    viewer.drop(scene_of(filter=steps))
    viewer.click("Request/Refuse", "Filters", "Step 2/on", "Step 1/on")
    viewer.quit()

    viewer = view("beads.tif", "--allow-code", "--allow-network")
    viewer.click("Offer 1/Restore", "Filters", "Step 1/on")
    assert asks(viewer) and "--allow-code" in viewer.state["messages"][-1]
    viewer.click("Request/Allow")
    assert viewer.shown["filter"] == steps[:1]
    viewer.click("Step 2/on")
    assert asks(viewer) and not server.requests
    viewer.click("Request/Allow")
    assert viewer.shown["filter"] == steps


def test_recent_files_are_offered_again_but_none_with_a_secret(view, server):
    url = f"{server.url}/a.zarr"
    viewer = view("beads.tif")
    for address in url.replace("://", "://me:secret@"), url, f"{url}?token=secret":
        viewer.click("Open")
        viewer.type(address)
        assert viewer.shown["input"][0].partition("?")[0].endswith("a.zarr")
    viewer.click("Open recent", "Recent 2")
    assert viewer.shown["input"][0].endswith("beads.tif")
    recent = json.loads(Path(".state/spimray/recent.json").read_text())
    assert recent == [[str(Path("beads.tif").resolve())], [url]]


def test_restoring_keeps_the_users_own_code_and_hosts_but_stores_no_secret(view, server):
    url = f"{server.url}/a.zarr"
    viewer = view(f"{url}?token=first", "-f", "math:expr={v+1}", "--labels", url)
    viewer.keys("2")
    viewer.quit()
    (record,) = Path(".state/spimray").iterdir()
    assert "first" not in record.read_text()

    viewer = view(f"{url}?token=second")
    viewer.click("Offer 1/Restore")
    assert not asks(viewer) and viewer.shown["filter"] and viewer.shown["labels"] == url
