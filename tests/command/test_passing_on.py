"""Pictures and messages leak nothing, and a stored scene does only what its user asked for."""

import json
import os
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
import tifffile
from numpy.testing import assert_array_equal
from PIL import Image

from support import containers, files, phantoms
from support.server import Server

VOLUME = phantoms.noise((6, 12, 14))


@pytest.fixture
def ada(spimray):
    """The command of a user with a home and a scratch folder."""
    for folder in ("home/ada/data", "scratch/ada", "outbox"):
        Path(folder).mkdir(parents=True)
    cache = Path.home() / ".cache"
    spimray.env = {"HOME": str(Path("home/ada").resolve()), "USER": "ada"}
    spimray.env["XDG_CACHE_HOME"] = os.environ.get("XDG_CACHE_HOME", str(cache))
    return spimray


def scene_in(path):
    return json.loads(Image.open(path).text["spimray"])


@pytest.mark.parametrize("absolute", [False, True])
@pytest.mark.parametrize("folder", ["home/ada/data", "scratch/ada"])
def test_a_scene_does_not_name_its_user_and_still_finds_its_files(ada, folder, absolute):
    folder = Path(folder).resolve() if absolute else Path(folder)
    stack, labels = (files.write_stack(folder / name, VOLUME) for name in ("in.tif", "l.tif"))
    words = stack, "--labels", labels, "-f", f"math:expr={{w}}:with=@{stack}"
    done = ada("render", *words, "-o", "outbox/a.png", "--save-scene", "outbox/a.json", "-v")
    stored = json.dumps(scene_in("outbox/a.png")) + Path("outbox/a.json").read_text()
    assert "/ada" not in stored + done.stderr
    ada("render", "--scene", "outbox/a.png", "--allow-code", "-o", "again.png")
    assert_array_equal(files.read_png("again.png"), files.read_png("outbox/a.png"))
    assert "/ada" not in ada("info", folder / "absent.tif", status=1).stderr


@pytest.mark.parametrize("user", ["ada", "", "u1815"])
@pytest.mark.parametrize("name", ["ada/in.tif", "ada_data/in.tif", "metadata/2024-ada.tif"])
def test_nor_within_a_longer_name_or_whatever_the_account_is_called(ada, user, name):
    ada.env |= {"USER": user, "LOGNAME": ""}
    Path("scratch", name).parent.mkdir(exist_ok=True)
    stack = files.write_stack(f"scratch/{name}", VOLUME)
    said = ada("render", stack, "--save-scene", "outbox/a.json").stderr
    stored = Path("outbox/a.json").read_text()
    assert not re.search("(?<![a-z])ada", stored + said)
    assert ("metadata" in stored) == ("metadata" in name)
    ada("render", "--scene", "outbox/a.json", "--values", "v.tif")
    assert_array_equal(tifffile.imread("v.tif"), VOLUME.max(0))


def test_a_project_moves_as_a_whole_though_its_paths_were_absolute(spimray):
    Path("project/figures").mkdir(parents=True)
    stack = files.write_stack(Path("project/in.tif").resolve(), VOLUME)
    spimray("render", stack, "-o", "project/figures/a.png")
    shutil.move("project", "moved")
    spimray("render", "--scene", "moved/figures/a.png", "--values", "v.tif")
    assert_array_equal(tifffile.imread("v.tif"), VOLUME.max(0))


@pytest.mark.parametrize("folder", ["~", "data/$USER"])
def test_a_folder_that_is_really_called_so_is_meant(ada, folder):
    Path(folder).mkdir(parents=True)
    files.write_stack(f"./{folder}/in.tif", VOLUME)
    Path("s.json").write_text(json.dumps({"spimray": 1, "input": f"{folder}/in.tif"}))
    ada("render", "--scene", "s.json", "--values", "v.tif")
    assert_array_equal(tifffile.imread("v.tif"), VOLUME.max(0))


@pytest.fixture
def server(tmp_path):
    with Server(tmp_path) as running:
        yield running


@pytest.fixture
def store(spimray, server):
    containers.write_zarr("in.zarr", VOLUME, (3, 12, 14))
    files.write_stack("in.tif", VOLUME)
    return f"{server.url}/in.zarr"


def test_no_secret_of_an_address_is_stored_or_printed(spimray, store):
    url = store.replace("://", "://ada:s3cr%40t@") + "?signature=5ig"
    words = url, "--labels", url, "-f", f"math:expr={{w}}:with={{@{url}}}", "--reduce", "2,2,2"
    said = spimray("render", *words, "-v", "-o", "a.png", "--save-scene", "a.json").stderr
    said += spimray("info", url).stdout
    said += spimray("info", url, url, "--level", url, status=2).stderr
    said += spimray("info", url.replace("in.zarr", "x" * 1500), status=1).stderr
    said += json.dumps(scene_in("a.png")) + Path("a.json").read_text()
    assert store in said and not any(secret in said for secret in ("ada:", "s3cr", "5ig"))


@pytest.mark.parametrize("secret", ["s3cr", "ada:s3cr", "ada:pw=s3cr", "s3cr" * 40])
def test_an_operands_address_needs_no_braces(spimray, store, secret):
    url = store.replace("://", f"://{secret}@") + "?until=12:30&signature=s3cr"
    words = "render", "in.tif", "--values", "v.tif", "--save-scene", "a.json", "-f"
    said = spimray(*words, f"math:with=@{url}:expr={{v+w}}").stderr + Path("a.json").read_text()
    assert_array_equal(tifffile.imread("v.tif"), 2.0 * VOLUME.max(0))
    for slip in (
        f"math:@{url}",
        f"math:with={{@{url}",
        f"math:with={url}",
        f"mean:size={url}",
        url,
    ):
        said += spimray(*words, slip, status=2).stderr
    assert store in said and "s3cr" not in said


@pytest.mark.parametrize("key", ["input", "labels", "filter"])
def test_a_stored_scene_reaches_a_host_only_on_the_users_word(spimray, server, store, key):
    value = f"convolve:kernel={{@{store}}}" if key == "filter" else store
    Path("s.json").write_text(json.dumps({"spimray": 1, "input": "in.tif", key: value}))
    for words in (("render", "-o", "a.png"), ("filter", "--measure", "a.csv"), ("bench",)):
        spimray.fails(*words, "--scene", "s.json", saying="127.0.0.1", status=2)
    assert not server.requests
    spimray("render", "--scene", "s.json", "--allow-network", "-o", "a.png")
    spimray("render", "--scene", "s.json", store, "-o", "a.png")


def test_nor_does_it_by_way_of_a_file(spimray, server):
    Path("in.xml").write_text(
        '<SpimData><SequenceDescription><ImageLoader format="bdv.n5">'
        f"<n5>{server.url}/in.n5</n5></ImageLoader><ViewSetups><ViewSetup><id>0</id></ViewSetup>"
        '</ViewSetups><Timepoints type="range"><first>0</first><last>0</last></Timepoints>'
        "</SequenceDescription></SpimData>"
    )
    Path("s.json").write_text('{"spimray": 1, "input": "in.xml"}')
    spimray.fails("render", "--scene", "s.json", "-o", "a.png", saying="127.0.0.1", status=2)
    assert not server.requests


def width_of_cube(spimray, *words):
    spimray("render", *words, "--size", "99x99", "--pixel-size", 1, "--values", "v.tif")
    return np.isfinite(tifffile.imread("v.tif")).any(0).sum()


@pytest.mark.parametrize("filters", [(), ("-f", "flip")])
def test_a_stored_voxel_size_fills_in_only_what_a_new_file_does_not_state(spimray, filters):
    cube = np.ones((7, 21, 21), np.uint8)
    old, new = (files.write_hyperstack(name, cube, pixel=1) for name in ("old.tif", "new.tif"))
    spimray("render", old, "--voxel-size", "3,3,3", *filters, "-o", "old.png")
    assert width_of_cube(spimray, "--scene", "old.png") == 63
    assert width_of_cube(spimray, "--scene", "old.png", f"./{old}") == 63
    assert width_of_cube(spimray, "--scene", "old.png", files.write_stack("bare.tif", cube)) == 63
    assert width_of_cube(spimray, "--scene", "old.png", new, "--voxel-size", "3,3,3") == 63
    assert width_of_cube(spimray, "--scene", "old.png", new, "-o", "new.png") == 21
    assert width_of_cube(spimray, "--scene", "new.png") == 21


def test_a_stored_resolution_and_layout_are_not_forced_on_a_new_file(spimray):
    VOLUME.tofile("old.raw")
    spimray("render", "old.raw", "--raw", "uint16:14,12,6", "--reduce", "2,2,2", "-o", "old.png")
    spimray("render", "--scene", "old.png", "--report", "r.json")
    assert files.read_json("r.json")["reduction"] == [2, 2, 2]
    VOLUME[::-1, ::-1].tofile("new.raw")
    for new in ("new.raw", files.write_stack("new.tif", VOLUME[:, ::-1])):
        spimray("render", "--scene", "old.png", new, "--values", "v.tif")
        assert_array_equal(tifffile.imread("v.tif"), VOLUME.max(0)[::-1])
