"""What an output may replace, and what a killed run leaves."""

import json
import os
import shutil
import time
from pathlib import Path

import numpy as np
import pytest
import tifffile
from numpy.testing import assert_array_equal

from support import containers, files, phantoms

VOLUME = phantoms.noise((5, 12, 14))
ENDINGS = "tif", "ome.tif", "ome.zarr", "npy"
SEGMENT = "filter", "in.tif", "-f", "otsu", "-f", "label"
SMALL_OUTPUTS = {
    "picture": ("render", "in.tif", "-o"),
    "report": ("render", "in.tif", "--report"),
    "scene": ("render", "in.tif", "--save-scene"),
    "layer": ("render", "in.tif", "--values"),
    "table": (*SEGMENT, "--measure"),
    "movie's report": ("movie", "in.tif", "--frames", 1, "-o", "frames/", "--report"),
}


@pytest.fixture(autouse=True)
def stack(spimray):
    files.write_hyperstack("in.tif", VOLUME)


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def assert_refused(spimray, *words, saying):
    before = contents()
    spimray.fails(*words, "-q", saying=saying, status=2)
    assert contents() == before


def voxels(spimray, path):
    spimray("convert", path, "-o", "voxels.npy", "--overwrite")
    return np.load("voxels.npy")


@pytest.mark.parametrize("ending", ENDINGS)
@pytest.mark.parametrize("command", ["convert", "filter"])
def test_a_volume_is_replaced_only_when_asked(spimray, command, ending):
    spimray("convert", "in.tif", "-o", output := f"out.{ending}")
    words = command, "in.tif", "-f", "flip", "-o", output
    assert_refused(spimray, *words, saying="--overwrite")
    spimray(*words, "--overwrite")
    assert_array_equal(voxels(spimray, output), VOLUME[..., ::-1])
    assert_refused(spimray, command, output, "-o", output, "--overwrite", saying="an input")


def test_an_operand_is_an_input_too(spimray):
    spimray("convert", "in.tif", "-o", "flat.ome.zarr")
    words = "filter", "in.tif", "-f", "math:expr={v/w}:with=@flat.ome.zarr/0", "--overwrite"
    assert_refused(spimray, *words, "-o", "flat.ome.zarr", saying="an input")


@pytest.mark.parametrize(
    "addition", ["labels/nuclei/.zgroup", "tables/areas.csv", "0/notes.txt", "7/.zgroup"]
)
def test_what_was_added_to_a_store_is_never_deleted(spimray, addition):
    spimray("convert", "in.tif", "-o", "out.ome.zarr")
    containers.put(f"out.ome.zarr/{addition}", b"{}")
    words = "convert", "in.tif", "-o", "out.ome.zarr", "--overwrite"
    assert_refused(spimray, *words, saying=f"out.ome.zarr/{addition.split('/')[0]}")


def test_nor_are_its_further_attributes(spimray):
    spimray("convert", "in.tif", "-o", "out.ome.zarr")
    attributes = Path("out.ome.zarr/.zattrs")
    attributes.write_text(json.dumps({**json.loads(attributes.read_text()), "genotype": "w1118"}))
    words = "convert", "in.tif", "-o", "out.ome.zarr", "--overwrite"
    assert_refused(spimray, *words, saying="'genotype'")


@pytest.mark.parametrize("kind", SMALL_OUTPUTS)
def test_a_small_output_replaces_only_its_own_kind(spimray, kind):
    others = {
        "stack": Path("in.tif").read_bytes(),
        "bare_voxels": VOLUME.tobytes(),
        "notes": b"embryo 3 drifted\n",
        "settings": b"[camera]\nexposure = 20\n",
        "metadata": b'{"Summary": {"frame": 1}}',
    }
    tifffile.imwrite("flat", VOLUME[0].astype(np.float32), imagej=True)
    for name, content in others.items():
        Path(name).write_bytes(content)
    for name in (*others, "flat"):
        assert_refused(spimray, *SMALL_OUTPUTS[kind], name, saying=f"'{name}'")
    spimray(*SMALL_OUTPUTS[kind], "own")
    first = Path("own").stat().st_ino
    spimray(*SMALL_OUTPUTS[kind], "own")
    assert Path("own").stat().st_ino != first


@pytest.mark.parametrize(
    "name, words",
    [
        ("a.png", SMALL_OUTPUTS["picture"]),
        ("a.json", SMALL_OUTPUTS["report"]),
        ("a.csv", SMALL_OUTPUTS["table"]),
        ("a.mp4", ("movie", "in.tif", "--frames", 1, "-o")),
    ],
)
def test_a_volume_under_another_ending_is_still_a_volume(spimray, name, words):
    shutil.copy("in.tif", name)
    assert_refused(spimray, *words, name, saying="holds a volume")


def test_json_replaces_no_json_of_another_kind(spimray):
    spimray("render", "in.tif", "--report", "report.json", "--save-scene", "scene.json")
    Path("keyframes.json").write_text('[{"frame": 0, "azimuth": 3}]')
    Path("stage.json").write_text('{"x_um": 100}')
    for kind in ("report", "scene"):
        for other in {"report", "scene", "keyframes", "stage"} - {kind}:
            assert_refused(spimray, *SMALL_OUTPUTS[kind], f"{other}.json", saying=f"only a {kind}")


def test_a_frame_replaces_no_volume(spimray):
    containers.put("frames/0001.png", Path("in.tif").read_bytes())
    words = "movie", "in.tif", "--frames", 3, "-o", "frames/"
    assert_refused(spimray, *words, saying="frames/0001.png")


def test_a_report_does_not_replace_the_metadata_of_a_store(spimray):
    containers.write_n5("other.n5", VOLUME, (5, 12, 14))
    assert_refused(spimray, *SMALL_OUTPUTS["report"], "other.n5/attributes.json", saying="a volume")


@pytest.mark.parametrize("kind, name", [("table", "steps.csv"), ("scene", "steps.json")])
def test_a_pipeline_file_is_an_input(spimray, kind, name):
    Path(name).write_text("otsu\nlabel\n")
    assert_refused(spimray, *SMALL_OUTPUTS[kind], name, "--pipeline", name, saying="an input")


def write_endless_store(planes=1 << 14):
    containers.zarr_header("endless.zarr", (planes, 256, 256), (16, 256, 256), "|u1")


def start_writing(spimray, output):
    """A run that is sure to be still at work, with its hidden files made."""
    write_endless_store()
    process = spimray.start("filter", "endless.zarr", "-f", "median:size=9", "-o", output)
    while not any(path.stat().st_size for path in Path("out").glob("*") if path.is_dir()):
        assert process.poll() is None
        time.sleep(0.01)
    return process


def test_a_run_sweeps_what_a_killed_one_left_and_spares_a_living_one(spimray):
    Path("out").mkdir()
    with start_writing(spimray, "out/a.ome.zarr") as process:
        hidden = set(os.listdir("out"))
        spimray("convert", "in.tif", "-o", "out/b.tif")
        assert set(os.listdir("out")) == {*hidden, "b.tif"}
        process.kill()
    spimray("render", "in.tif", "-o", "out/c.png")
    assert set(os.listdir("out")) == {"b.tif", "c.png"}


def test_what_another_machine_left_is_swept_by_the_same_output_or_after_a_day(spimray):
    Path("out").mkdir()
    with start_writing(spimray, "out/a.ome.zarr") as process:
        process.kill()
    for path in Path("out").iterdir():
        path.rename(path.with_name(path.name.replace("-h", "-hf")))
    young, old = Path("out/.spimray-1-0-h0-j0.part"), Path("out/.spimray-2-0-h0-j0.part")
    for path in (young, old):
        path.write_text("voxels")
    os.utime(old, (0, time.time() - 90000))
    spimray("convert", "in.tif", "-o", "out/b.tif")
    assert len(os.listdir("out")) == 4 and not old.exists()
    spimray("convert", "in.tif", "-o", "out/a.ome.zarr")
    assert set(os.listdir("out")) == {"a.ome.zarr", "b.tif", young.name}


@pytest.mark.parametrize("ending", ["npy", "ome.tif"])
def test_a_volume_that_its_disk_cannot_hold_is_refused_before_the_work(spimray, ending):
    side = 1 << 15
    planes = 2 * shutil.disk_usage(".").total // side**2 + 1
    containers.zarr_header("huge.zarr", (planes, side, side), (16, 256, 256), "|u1")
    assert "its disk has" in spimray("convert", "huge.zarr", "-o", f"out.{ending}", status=1).stderr
    assert sorted(os.listdir()) == ["huge.zarr", "in.tif"]
