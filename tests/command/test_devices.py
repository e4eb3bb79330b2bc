"""Choosing a device, falling back, and its limits."""

import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
import tifffile
from numpy.testing import assert_array_equal

from support import files, phantoms
from support.files import read_json
from support.paths import COMMAND

OUTPUTS = ("--values", "values.tif", "--report", "report.json")
VOLUME = phantoms.noise((10, 12, 14))
FROM_BEHIND = VOLUME.max(0)[:, ::-1]


@pytest.fixture
def from_behind(spimray):
    return "render", files.write_hyperstack("in.tif", VOLUME), "--azimuth", 180, *OUTPUTS


@pytest.fixture
def cpu_only(devices):
    if [device["type"] for device in devices] != ["cpu"]:
        pytest.skip("this needs a machine whose one device is its CPU")


def test_the_list_names_one_chosen_usable_device(spimray, devices):
    [chosen] = [device for device in devices if device["chosen"]]
    assert chosen["usable"] and chosen["max_alloc_bytes"] > 0 and chosen["type"] in ("cpu", "gpu")
    assert [device["index"] for device in devices] == list(range(len(devices)))
    assert f"{chosen['name']} ({chosen['type']})  <- used" in spimray("devices").stdout


def test_a_device_is_named_by_type_index_or_name(spimray, from_behind, devices):
    cpu = next(device for device in devices if device["type"] == "cpu")
    for wish in ("cpu", cpu["index"], cpu["name"][2:-2].upper()):
        assert "GPU was found" not in spimray(*from_behind, "--device", wish).stderr
        assert read_json("report.json")["device"] == cpu["name"]
    spimray.fails(*from_behind, env={"SPIMRAY_DEVICE": "abacus"}, saying="matches 'abacus'")
    spimray(*from_behind, "--device", "cpu", env={"SPIMRAY_DEVICE": "abacus"})
    spimray.fails(*from_behind, env={"SPIMRAY_SAMPLING": "x"}, saying="image or buffer", status=2)


def test_without_a_gpu_the_cpu_is_announced_once_but_never_swapped_in(
    spimray, from_behind, cpu_only
):
    assert spimray(*from_behind).stderr.count("rendering on the CPU") == 1
    spimray.fails(*from_behind, "--device", "gpu", saying="no OpenCL device matches 'gpu'")


def test_without_opencl_only_rendering_fails(spimray, from_behind, cpu_only):
    Path("vendors").mkdir()
    bare = {"env": {"OCL_ICD_VENDORS": "vendors", "OCL_ICD_FILENAMES": ""}}
    spimray.fails(*from_behind, saying="pocl-opencl-icd", **bare)
    spimray.fails("devices", saying="pocl-opencl-icd", **bare)
    assert spimray.json("devices", status=1, **bare) == []
    assert spimray.json("info", "in.tif", "--stats", **bare)["stats"][0]["sum"] == VOLUME.sum()
    assert "--azimuth" in spimray("render", "--help", **bare).stdout


def test_a_missing_linker_is_named(spimray, from_behind, cpu_only):
    spimray.fails(*from_behind, saying="needs the linker 'ld'", env={"PATH": "/nowhere"})


@pytest.mark.parametrize(
    ("fault", "on_gpu", "message"),
    [
        ("sound", True, ""),
        ("images", True, "using the slower buffer form"),
        ("answer", False, "fails the self-check"),
        ("build", False, "cannot build the kernel"),
    ],
)
def test_a_troubled_gpu_gives_way(with_fake_gpu, from_behind, fault, on_gpu, message):
    spimray = with_fake_gpu(fault)
    stderr = spimray(*from_behind).stderr
    assert_array_equal(tifffile.imread("values.tif"), FROM_BEHIND)
    assert (read_json("report.json")["device"] == "Faulty GPU") == on_gpu
    assert message in stderr and stderr.count("falling back") == (not on_gpu)
    assert ("self_check.cl:" in stderr) == (fault == "build")  # the compiler's log

    gpu = spimray.json("devices")[1]
    assert gpu["usable"] == gpu["chosen"] == on_gpu
    if not on_gpu:
        assert message in gpu["problem"]
        named = spimray(*from_behind, "--device", "gpu", status=1)
        assert message in named.stderr.splitlines()[-1]


def test_a_device_error_ends_cleanly(with_fake_gpu, from_behind):
    with_fake_gpu("reset").fails(*from_behind, saying="CL_INVALID_COMMAND_QUEUE")


@pytest.mark.parametrize("form", ["image", "buffer"])
def test_every_slab_reaches_its_place_on_a_gpu(with_fake_gpu, form):
    """Several slabs lie side by side and behind each other, and the crop cuts the first of each."""
    volume = np.random.default_rng(3).integers(0, 60000, (90, 200, 700), np.uint16)
    files.write_stack("in.tif", volume)
    words = "render", "in.tif", *OUTPUTS, "--crop", "3:,11:,5:", "--azimuth", 90
    with_fake_gpu("sound")(*words, env={"SPIMRAY_SAMPLING": form})
    assert read_json("report.json")["device"] == "Faulty GPU"
    assert_array_equal(tifffile.imread("values.tif"), volume[5:, 11:, 3:].max(2)[::-1].T)


def render_spot(spimray, path, *options, **how):
    """Returns stderr, the report, and the brightest value with its column and row."""
    stderr = spimray("render", path, *OUTPUTS, *options, **how).stderr
    values = tifffile.imread("values.tif")
    row, column = np.unravel_index(np.nanargmax(values), values.shape)
    return stderr, read_json("report.json"), values[row, column], np.array((column, row))


@pytest.mark.parametrize("fault", ["allocate", "lazy"])
def test_a_failed_allocation_is_retried_smaller(with_fake_gpu, fault):
    files.write_stack("in.tif", phantoms.spot((100, 128, 128), (50, 60, 70)))
    stderr, report, value, _ = render_spot(with_fake_gpu(fault), "in.tif", "--azimuth", 180)
    assert "trying again" in stderr and "downsampled" in stderr
    assert report["device"] == "Faulty GPU" and value >= 40000 / 2


@pytest.mark.parametrize("view", [(), ("--azimuth", 30, "--elevation", 20, "--size", "200x200")])
def test_a_volume_past_the_largest_allocation_keeps_its_voxel(spimray, view):
    files.write_sparse_stack("in.tif", (512, 1024, 1024), (701, 333, 77))
    how = {"env": {"POCL_MEMORY_LIMIT": "1"}}
    stderr, report, value, place = render_spot(spimray, "in.tif", "--device", "cpu", *view, **how)
    assert "downsampled by {},{},{}".format(*report["reduction"]) in stderr
    assert np.prod(report["reduction"]) in (3, 4) and value >= 200 / 16
    if not view:
        assert report["size"] == [1024, 1024] and np.abs(place - (701, 333)).max() <= 1


def test_a_volume_longer_than_an_image_keeps_its_voxel(spimray):
    files.write_stack("in.tif", phantoms.spot((8, 8, 5000), (4999, 3, 5)))
    how = {"env": {"SPIMRAY_SAMPLING": "image", "SPIMRAY_DEVICE": "cpu"}}
    limit = next(d for d in spimray.json("devices", **how) if d["chosen"])["max_image_size"][0]
    stderr, report, value, place = render_spot(spimray, "in.tif", "--pixel-size", 1, **how)
    assert report["reduction"] == [-(-5000 // limit), 1, 1] and report["size"] == [5000, 8]
    assert ("downsampled" in stderr) == (limit < 5000)
    assert value >= 40000 / 2 and np.abs(place - (4999, 3)).max() <= 1


@pytest.mark.unsanitized
def test_streaming_stays_within_the_budget_and_400_mib(spimray):
    if not shutil.which("time"):
        pytest.skip("GNU time is not installed")
    files.write_sparse_stack("in.tif", (1024, 1024, 1024), (1, 2, 3))
    words = ["render", "in.tif", "-q", "--device", "cpu", "--device-memory", "32M", *OUTPUTS]
    spimray(*words)  # the compiler's memory is not the point
    timed = subprocess.run(["time", "-f", "%M", COMMAND, *words], capture_output=True, check=True)
    assert int(timed.stderr.splitlines()[-1]) < (32 + 400) << 10
    assert read_json("report.json")["peak_device_bytes"] <= 32 << 20


@pytest.mark.parametrize("depth", [1025, 2050], ids=["2^31", "2^32"])
def test_a_mark_past_a_32_bit_index_is_found(spimray, devices, form, depth):
    device, voxels = next(device for device in devices if device["chosen"]), depth * 2**21
    if device["max_alloc_bytes"] < 1.1 * voxels or device["memory_bytes"] < 2.5 * voxels:
        pytest.skip("the device has too little memory")
    if form == "image" and device["type"] == "cpu":
        pytest.skip("a CPU takes minutes over an image of this size")
    files.write_sparse_stack("in.tif", (depth, 1024, 2048), (2040, 1000, depth - 1))
    if (form, depth) == ("buffer", 1025):
        assert spimray.json("info", "in.tif", "--stats")["stats"][0]["sum"] == 200

    how = {"env": {"SPIMRAY_SAMPLING": form}}
    camera = ("--center", f"2040.5,1000.5,{depth - 0.5}", "--size", "65x65", "--pixel-size", 1)
    _, report, value, place = render_spot(spimray, "in.tif", *camera, "--azimuth", 20, **how)
    assert report["reduction"] == [1, 1, 1] and tuple(place) == (32, 32)
    assert value == pytest.approx(200, abs=2)
