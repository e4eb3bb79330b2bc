"""PoCL's cache of compiled kernels: shared, read-only, full or damaged."""

import ctypes
import os
import resource
import shutil
import subprocess
from pathlib import Path

import pytest
import tifffile
from numpy.testing import assert_array_equal

from faults.sweep import ALL_FAULTS
from support import files, phantoms
from support.paths import COMMAND

VOLUME = phantoms.noise((6, 12, 14))
RENDER = ("render", "in.tif", "-q", "--device", "cpu", "--values")
IN_CACHE = {"POCL_CACHE_DIR": "cache"}


def job(number):
    """Listing the devices builds and runs only the self-check, which is quicker."""
    if ALL_FAULTS:
        return *RENDER, f"{number}.tif", "--azimuth", "180"
    return "devices", "-q", "--device", "cpu"


@pytest.fixture(scope="module")
def filled(tmp_path_factory, devices):
    """A folder in which eight processes compiled at once, and their outcomes."""
    if not any(device["platform"].startswith("Portable Computing") for device in devices):
        pytest.skip("PoCL is not installed")
    folder = tmp_path_factory.mktemp("eight")
    files.write_hyperstack(folder / "in.tif", VOLUME)
    how = {
        "cwd": folder,
        "env": {**os.environ, **IN_CACHE},
        "stderr": subprocess.PIPE,
        "text": True,
    }
    processes = [
        subprocess.Popen([COMMAND, *job(i)], stdout=subprocess.PIPE, **how) for i in range(8)
    ]
    return folder, [(*process.communicate(), process.returncode) for process in processes]


@pytest.fixture
def cache(filled, spimray):
    shutil.copy(filled[0] / "in.tif", ".")
    return Path(shutil.copytree(filled[0] / "cache", "cache"))


def assert_blames_the_cache(spimray, *sayings, **how):
    """PoCL may print a line of its own first."""
    last = spimray(*RENDER, "v.tif", status=1, env=IN_CACHE, **how).stderr.splitlines()[-1]
    assert last.startswith("spimray: error: ") and "kernel cache" in last and "'cache" in last
    assert all(saying in last for saying in sayings)
    assert sorted(os.listdir()) == ["cache", "in.tif"]


def test_eight_processes_share_a_cold_cache(filled, cache, spimray):
    folder, outcomes = filled
    for number, (out, err, status) in enumerate(outcomes):
        assert (err, status) == ("", 0)
        if ALL_FAULTS:
            assert_array_equal(tifffile.imread(folder / f"{number}.tif"), VOLUME.max(0)[:, ::-1])
        else:
            assert "(cpu)  <- used" in out
    spimray(*RENDER, "v.tif", env=IN_CACHE)
    assert_array_equal(tifffile.imread("v.tif"), VOLUME.max(0))


def heed_permissions():
    """Takes from a child of root the right to write anywhere. Other users never had it."""
    capbset_drop, dac_override = 24, 1
    ctypes.CDLL(None).prctl(capbset_drop, dac_override, 0, 0, 0)


def assert_renders(spimray, env=IN_CACHE, **how):
    spimray(*RENDER, "v.tif", env=env, **how)
    assert_array_equal(tifffile.imread("v.tif"), VOLUME.max(0))


@pytest.fixture
def temporary(cache):
    """Where kernels go instead, with those that it will need."""
    folder = Path(f"tmp/spimray-kernels-{os.geteuid()}")
    shutil.copytree(cache, folder).chmod(0o700)
    return {**IN_CACHE, "TMPDIR": "tmp"}


def test_a_read_only_cache_gives_way_to_a_temporary_one(cache, temporary, spimray):
    cache.chmod(0o555)
    if subprocess.run(["test", "-w", cache], preexec_fn=heed_permissions).returncode == 0:
        pytest.skip("this user can write to any folder")
    assert_renders(spimray, temporary, preexec_fn=heed_permissions)


def test_so_does_a_home_that_cannot_be_made(temporary, spimray):
    unset = {"POCL_CACHE_DIR": "", "XDG_CACHE_HOME": ""}
    assert_renders(spimray, {**temporary, **unset, "HOME": "in.tif/home"})


def test_no_code_is_run_from_a_folder_that_others_can_write(cache, temporary, spimray, devices):
    if len(devices) > 1:
        pytest.skip("with other devices, this is only a warning")
    next(Path("tmp").iterdir()).chmod(0o777)
    shutil.rmtree(cache)
    cache.touch()
    done = spimray(*RENDER, "v.tif", status=1, env=temporary)
    assert "kernel cache in 'cache': Not a directory" in done.stderr


@pytest.mark.parametrize("room", [4 << 10, 100 << 10], ids=["for sources", "for kernels"])
def test_a_cache_without_room_anywhere_is_named(cache, spimray, room):
    shutil.rmtree(cache)
    limit = resource.RLIMIT_FSIZE, (room, room)
    assert_blames_the_cache(spimray, preexec_fn=lambda: resource.setrlimit(*limit))


@pytest.mark.parametrize("kept", [0, 0.5])
@pytest.mark.parametrize("names", ["program.bc", "*.so"])
def test_a_damaged_cache_mends_itself(cache, spimray, names, kept):
    for path in cache.rglob(names):
        os.truncate(path, int(kept * path.stat().st_size))
    assert_renders(spimray)
    assert sorted(os.listdir()) == ["cache", "in.tif", "v.tif"]


def test_mending_spares_what_is_whole(cache, spimray):
    def kernels():
        return {path: path.stat().st_ino for path in cache.glob("??/**/*") if path.is_file()}

    before = kernels()
    (cache / ".spimray-1-0-h0-j0.part").write_text("of a process that died")
    os.utime(cache / ".spimray-1-0-h0-j0.part", (0, 0))
    spimray(*job(0), env=IN_CACHE)
    assert before.items() <= kernels().items() and not list(cache.glob(".spimray*"))
