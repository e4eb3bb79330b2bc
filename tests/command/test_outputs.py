"""The files that `render` writes, and the scenes that it reads back."""

import json
import os
import resource
import signal
from pathlib import Path

import numpy as np
import pytest
import tifffile
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

from support import files, phantoms
from support.files import read_json, read_png

STACK = np.stack([phantoms.blobs((10, 30, 40), seed) for seed in (1, 2)], 1)  # ZCYX


@pytest.fixture
def stack(spimray):
    return files.write_hyperstack("in.tif", STACK, "ZCYX")


def test_a_bare_render_lies_as_the_slices_do(spimray, stack):
    spimray("render", stack, "--channels", 1, "-o", "out.png", "--report", "report.json")
    report, peaks = read_json("report.json"), STACK[:, 1].max(0)
    assert set(report) == set("device size pixel_size reduction peak_device_bytes windows".split())
    assert (report["size"], report["pixel_size"], report["reduction"]) == ([40, 30], 0.5, [1, 1, 1])
    assert report["peak_device_bytes"] > STACK[:, 1].nbytes
    [(low, high)] = report["windows"]
    gray = 255 * np.clip((peaks - float(low)) / (high - low), 0, 1)
    assert_allclose(read_png("out.png"), np.dstack([gray] * 3), atol=0.51)


def test_sixteen_bits_and_transparency(spimray, stack):
    options = ("--channels", 0, "--window", "0:65535", "--bits", 16)
    spimray("render", stack, *options, "-o", "deep.png")
    assert_array_equal(files.read_png_16("deep.png"), np.dstack([STACK[:, 0].max(0)] * 3))
    spimray("render", stack, *options, "--background", "transparent", "-o", "clear.png")
    assert_array_equal(files.read_png_16("clear.png")[..., 3], STACK[:, 0].max(0))


def test_layers_are_calibrated_float_pages(spimray, stack):
    layers = ("--values", "v.tif", "--depth", "d.tif", "--normals", "n.tif")
    spimray("render", stack, "--mode", "max,iso", "--iso", 9000, *layers)
    values, depth, normals = (tifffile.imread(name) for name in layers[1::2])
    assert (values.dtype, depth.shape, normals.shape) == (np.float32, (2, 30, 40), (6, 30, 40))
    assert_array_equal(values[0], STACK[:, 0].max(0))
    assert_allclose(depth[0], 2 * (STACK[:, 0].argmax(0) - 4.5), atol=1e-4)
    assert_array_equal(
        values[1], np.where(STACK[:, 1].max(0) >= 9000, values[1].clip(9000), np.nan)
    )
    assert np.isnan(normals[:3]).all()
    assert_array_equal(np.isfinite(normals[5]), STACK[:, 1].max(0) >= 9000)
    with tifffile.TiffFile("v.tif") as file:
        assert file.imagej_metadata["unit"] == "micron" and "images" not in file.imagej_metadata
        assert file.pages[0].tags["XResolution"].value == (2, 1)
    assert spimray.json("info", "n.tif")["voxel_size_um"][:2] == [0.5, 0.5]


def test_several_inputs_add_their_channels(spimray, stack):
    extra = phantoms.noise((10, 30, 40), "uint8")
    result = spimray("render", stack, files.write_stack("extra.tif", extra), "--values", "v.tif")
    assert_array_equal(tifffile.imread("v.tif"), [*STACK.max(0), extra.max(0)])
    assert "'extra.tif' states no voxel size; taking that of 'in.tif'" in result.stderr


MODELVIEW = "1,0,0,0,0,-1,0,0,0,0,-1,-3,0,0,0,1"
PROJECTION = "2,0,0,0,0,2,0,0,0,0,-1.2,-2.2,0,0,-1,0"


@pytest.mark.parametrize(
    "options",
    [
        "",
        "--azimuth -33.3 --elevation 1e1 --zoom 1.7 --gamma 0.7,1.3 --window 5%:,:99%",
        "--size 57x41 --perspective 35 --mode blend,mean --color hot,#00ff88 --background gray",
        "--mode iso --occlusion --smooth 2 --clip 1,0,1,20 --clip -1,0,0,-2 --crop 2:,:25,:",
        "--azimuth 20 --reduce 2,3,1 --slab 7 --interpolation nearest --voxel-size 1,1.1,3",
        f"--modelview {MODELVIEW} --projection {PROJECTION}",
    ],
)
def test_a_stored_scene_gives_the_same_pixels(spimray, stack, options):
    spimray("render", stack, *options.split(), "-o", "first.png", "--save-scene", "scene.json")
    assert read_png("first.png").max() > 50
    assert json.loads(Image.open("first.png").text["spimray"]) == read_json("scene.json")
    for stored in ("first.png", "scene.json"):
        spimray("render", "--scene", stored, "-o", "again.png")
        assert_array_equal(read_png("again.png"), read_png("first.png"))


def test_a_scene_holds_the_automatic_choices_and_no_device_or_output(spimray):
    files.write_stack("in.tif", phantoms.blobs((40, 80, 80)))
    outputs = ("-o", "out.png", "--save-scene", "scene.json", "--report", "report.json")
    spimray("render", "in.tif", "--azimuth", 30, "--device-memory", "256K", *outputs)
    scene, report = read_json("scene.json"), read_json("report.json")
    assert (scene["spimray"], scene["input"], scene["azimuth"]) == (1, ["in.tif"], 30)
    assert scene["reduce"] == report["reduction"] != [1, 1, 1]
    assert (scene["window"], scene["size"]) == (report["windows"], report["size"])
    assert not set(scene) & {"device", "device-memory", "output", "report", "save-scene"}
    spimray("render", "--scene", "out.png", "-o", "again.png")
    assert_array_equal(read_png("again.png"), read_png("out.png"))


def test_flags_and_a_new_input_override_a_scene(spimray, stack):
    spimray("render", stack, "--azimuth", 10, "--roll", 5, "--clip", "1,0,0,9", "-o", "first.png")
    files.write_hyperstack("other.tif", STACK[::-1], "ZCYX")
    overrides = ("--azimuth=20", "--clip", "0,1,0,8", "--clip", "0,0,1,7", "other.tif")
    spimray("render", *overrides, "--scene", "first.png", "--save-scene", "scene.json")
    scene = read_json("scene.json")
    assert (scene["input"], scene["azimuth"], scene["roll"]) == (["other.tif"], 20, 5)
    assert scene["clip"] == [[0, 1, 0, 8], [0, 0, 1, 7]]


def test_stored_windows_and_colours_follow_their_channels(spimray, stack):
    def stored_after(*words):
        spimray("render", *words, "--save-scene", "scene.json")
        return read_json("scene.json")

    stored_after(stack, "--window", "0:10,0:20", "--color", "red,blue", "--gamma", 2)
    swapped = stored_after("--scene", "scene.json", "--channels", "1,0")
    assert (swapped["window"], swapped["color"]) == ([[0, 20], [0, 10]], ["blue", "red"])
    first = stored_after("--scene", "scene.json", "--channels", 0)
    assert (first["window"], first["color"], first["gamma"]) == ([[0, 10]], "red", 2)
    second = stored_after("--scene", "scene.json", "--channels", 1)
    assert second["window"] == stored_after(stack, "--channels", 1)["window"]


@pytest.mark.parametrize("name", ["胚 é/stack 1.tif", os.fsdecode(b"caf\xe9/-a,b.tif")])
def test_a_scenes_paths_start_from_its_own_folder(spimray, name):
    for folder in (Path("project", name).parent, Path("project/figures")):
        folder.mkdir(parents=True)
    files.write_hyperstack(Path("project", name), STACK, "ZCYX")
    spimray("render", "-o", "figures/图 1.png", "--", name, cwd="project")
    Path("project").rename("moved")
    spimray("render", "--scene", "moved/figures/图 1.png", "-o", "again.png")
    assert_array_equal(read_png("again.png"), read_png("moved/figures/图 1.png"))


def test_a_scene_may_be_written_by_hand(spimray, stack):
    scene = {"spimray": 1, "input": stack, "size": "30x20", "window": ["0:50%", [5, 20000]]}
    scene.update(crop=[[2, None], ":", "1:9"], bits=8, slab=None, color=["red", "blue"], clip=[])
    Path("scene.json").write_text("\ufeff" + json.dumps(scene, indent=1), newline="\r\n")
    spimray("render", "--scene", "scene.json", "-o", "stored.png")
    options = "--size 30x20 --window 0:50%,5:20000 --crop 2:,:,1:9 --color red,blue"
    spimray("render", stack, *options.split(), "-o", "typed.png")
    assert_array_equal(read_png("stored.png"), read_png("typed.png"))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"spimray": 1,\n "azimuth": }', "invalid JSON in line 2"),
        ('{"spimray": 1, "azimuth": 1, "azimuth": 2}', "duplicate"),
        ('{"spimray": 1, "azimut": 3}', "did you mean 'azimuth'"),
        ('{"spimray": 1, "output": "stolen.png"}', "unknown option 'output'"),
        ('{"spimray": 1, "zoom": "big"}', "option 'zoom'"),
        ('{"spimray": 1, "center": [1, 2]}', "expected x,y,z"),
        ('{"spimray": 1, "window": [[1, 2, 3], [4]]}', "inner list"),
        ('{"spimray": 1, "input": [3]}', "'input'"),
        ('{"spimray": 2}', "update spimray"),
        ("[1, 2]", '"spimray": 1'),
    ],
)
def test_a_bad_scene_names_its_fault(spimray, stack, text, cause):
    Path("scene.json").write_text(text)
    spimray.fails("render", stack, "--scene", "scene.json", "-o", "out.png", saying=cause)


def test_a_foreign_png_carries_no_scene(spimray):
    Image.new("L", (2, 2)).save("other.png")
    spimray.fails("render", "--scene", "other.png", "-o", "out.png", saying="carries no scene")
    spimray.fails("render", "other.png", "-o", "out.png", saying="--scene")


def test_an_unwritable_output_is_refused_before_any_other_is_written(spimray, stack):
    Path("folder.tif").mkdir()
    good = ("render", stack, "-o", "out.png")
    spimray.fails(*good, "--values", "none/v.tif", saying="'none/v.tif': its folder does not exist")
    spimray.fails(*good, "--values", "folder.tif", saying="is a folder")
    spimray.fails(*good, "--report", "in.tif/r.json", saying="Not a directory")
    spimray.fails(*good, "--report", "./out.png", saying="named for both", status=2)
    spimray.fails("render", stack, "-o", "out.jpg", saying="name it .png", status=2)


def test_an_output_never_replaces_an_input(spimray, stack):
    spimray("render", stack, "-o", "figure.png")
    Path("link.tif").symlink_to(stack)
    for words in (
        (stack, "--values", "./in.tif"),
        (stack, "--values", "link.tif"),
        ("--scene", "figure.png", "-o", "figure.png"),
        ("--scene", "figure.png", "--save-scene", "in.tif"),
    ):
        spimray.fails("render", *words, saying="would be replaced", status=2)
    assert_array_equal(tifffile.imread(stack), STACK)


def test_a_write_that_fails_halfway_keeps_the_older_files(spimray, stack):
    outputs = ("render", stack, "-q", "--size", "1200x1200", "-o", "out.png", "--values", "v.tif")
    spimray(*outputs)
    older = Path("out.png").read_bytes(), Path("v.tif").read_bytes()

    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (8 << 20, 8 << 20))

    spimray.fails(
        *outputs, "--gamma", 2, saying="'v.tif': File too large", preexec_fn=limit_file_size
    )
    assert (Path("out.png").read_bytes(), Path("v.tif").read_bytes()) == older


def test_a_link_or_a_pipe_is_written_through(spimray, stack):
    Path("real.png").touch()
    Path("link.png").symlink_to("real.png")
    result = spimray("render", stack, "-o", "link.png", "--report", "/dev/stdout")
    assert Path("link.png").is_symlink() and read_png("real.png").shape == (30, 40, 3)
    assert json.loads(result.stdout)["size"] == [40, 30]

    Path("log.txt").write_text("earlier\n")
    with open("log.txt", "a") as log:
        spimray("render", stack, "--report", "/dev/stdout", stdout=log)
    assert Path("log.txt").read_text() == "earlier\n" + result.stdout


def test_ctrl_c_ends_with_130_and_no_file(spimray):
    files.write_sparse_stack("in.tif", (4000, 4000, 4000), (0, 0, 0))
    with spimray.start("render", "in.tif", "--device-memory", "8M", "-o", "out.png") as process:
        next(line for line in process.stderr if "downsampled" in line)
        process.send_signal(signal.SIGINT)
        assert process.wait(10) == 130
    assert os.listdir() == ["in.tif"]
