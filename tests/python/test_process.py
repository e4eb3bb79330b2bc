"""The package within its process: the C interface, the GIL, signals, forks and the viewer."""

import ctypes
import os
import signal
import subprocess
import sys
import threading
import time

import numpy as np
import pytest
import tifffile
import zarr
from numpy.testing import assert_array_equal

import spimray
from spimray import _library
from support.paths import BUILD, ROOT
from support.server import Server


def python(code, **variables):
    environment = {**os.environ, "PYTHONPATH": str(ROOT / "lib/python"), **variables}
    command = [sys.executable, "-c", code]
    return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=120)


def test_structs_and_constants_are_those_of_the_headers():
    claims = [f"{name} == {value}" for name, value in _library.CONSTANTS.items()]
    for name, struct in _library.STRUCTS.items():
        claims.append(f"sizeof({name}) >= {ctypes.sizeof(struct)}")
        for field, _ in struct._fields_:
            own = getattr(struct, field)
            claims.append(f"offsetof({name}, {field}) == {own.offset}")
            claims.append(f"sizeof((({name} *)0)->{field}) == {own.size}")
    code = "#include <spimray.h>\n" + "".join(f'_Static_assert({x}, "{x}");\n' for x in claims)
    compiler = ["cc", "-fsyntax-only", f"-I{ROOT}/lib/include", "-xc", "-"]
    assert subprocess.run(compiler, input=code, text=True).returncode == 0


@pytest.fixture
def endless(volume):
    """Loading it would take an hour or more, all of it inside the library."""
    spimray.render(volume, azimuth=10)
    array = np.broadcast_to(volume[0, 0, :1], (1 << 22, 1000, 1000))
    return spimray.Renderer(array, reduce=(32, 100, 100), size=8)


class Alarm(Exception):
    pass


def ring(*_):
    raise Alarm


@pytest.mark.parametrize(
    "number, handler, raised",
    [(signal.SIGINT, signal.default_int_handler, KeyboardInterrupt), (signal.SIGALRM, ring, Alarm)],
)
def test_other_threads_run_and_a_signal_ends_the_call(endless, volume, number, handler, raised):
    before, sent = signal.signal(number, handler), []

    def interrupt():
        sent.append(time.monotonic())
        os.kill(os.getpid(), number)

    try:
        threading.Timer(0.3, interrupt).start()
        with pytest.raises(raised):
            endless.render()
    finally:
        signal.signal(number, before)
    assert time.monotonic() - sent[0] < 2
    assert_array_equal(endless.render(volume, reduce=1, size=None).values[0], volume.max(0))


def test_progress_can_cancel_and_its_exceptions_arrive(endless):
    seen = []
    with pytest.raises(spimray.CancelledError):
        endless.render(progress=lambda *report: seen.append(report) or len(seen) < 4)
    assert len(seen) == 4 and seen[-1][0] == "loading" and 0 <= seen[-1][1] < 1
    with pytest.raises(Alarm):
        endless.render(progress=ring)


def test_a_forked_child_is_told_to_spawn_and_does_not_hang():
    ended = python(
        "import os, spimray\n"
        "renderer = spimray.Renderer([[1, 2]]); renderer.render()\n"
        "if os.fork(): os.wait()\n"
        "else: renderer.render(azimuth=3)"
    )
    assert "spimray.DeviceError: OpenCL does not survive a fork" in ended.stderr


def test_it_works_while_python_exits():
    ended = python("import atexit, spimray; atexit.register(lambda: print(spimray.render([[1]])))")
    assert (ended.returncode, ended.stdout) == (0, "<spimray.Frame H=1 W=1 C=1>\n"), ended.stderr


def test_without_opencl_files_still_open_and_rendering_says_what_to_install(tmp_path):
    code = "import spimray; print(spimray.Source('demo:').axes); spimray.render('demo:')"
    ended = python(code, OCL_ICD_VENDORS=str(tmp_path))
    assert "ZYX" in ended.stdout and "pocl-opencl-icd" in ended.stderr.splitlines()[-1]


@pytest.fixture
def viewer(tmp_path, monkeypatch):
    """A script stands in for the window: it renders what it is given, and turns the camera."""
    viewer = tmp_path / "bin/spimray-view"
    viewer.parent.mkdir()
    viewer.write_text(
        f'#!/bin/sh\necho "$1" >> "{tmp_path}/scenes"\n'
        f'exec "{BUILD}/bin/spimray" render "$@" --roll 180 --values "{tmp_path}/v.tif"'
    )
    viewer.chmod(0o755)
    monkeypatch.setenv("SPIMRAY_PREFIX", str(tmp_path))
    monkeypatch.setattr("tempfile.tempdir", str(viewer.parent))
    return viewer


def test_view_hands_the_array_to_the_viewer_and_returns_its_options(tmp_path, viewer, volume):
    array = np.stack([volume, volume // 2], -1)
    options = spimray.view(array, axes="ZYXC", spacing=(1, 0.5, 0.5), gamma=2)
    shown = tifffile.imread(tmp_path / "v.tif")
    assert_array_equal(shown, np.moveaxis(array.max(0), -1, 0)[:, ::-1, ::-1])
    assert_array_equal(spimray.render(array, **options).values, shown)
    assert options["gamma"] == "2" and list(viewer.parent.iterdir()) == [viewer]


def test_view_gives_an_array_the_same_path_each_time_so_its_work_is_found(tmp_path, viewer, volume):
    for array in volume, volume.copy(), volume // 2:
        spimray.view(array)
    first, again, other = (tmp_path / "scenes").read_text().splitlines()
    assert first == again != other


def test_view_keeps_the_secrets_of_urls_and_returns_paths_that_last(
    tmp_path, viewer, monkeypatch, volume
):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    zarr.save(str(tmp_path / "a.zarr"), volume)
    np.save(tmp_path / "k.npy", np.ones((1, 1, 1), np.uint8))
    with Server(tmp_path) as server:
        url = f"{server.url}/a.zarr?token=1"
        options = spimray.view(url, labels=url, filter=f"convolve:kernel=@{tmp_path}/k.npy")
        spimray.render(url, **options)
    assert server.requests and all(path.endswith("?token=1") for path in server.requests)


@pytest.mark.skipif(not (BUILD / "bin/spimray-view").exists(), reason="the viewer is left out")
def test_view_without_a_display_raises_the_viewers_message(monkeypatch, volume):
    monkeypatch.delenv("DISPLAY", raising=False)
    monkeypatch.delenv("WAYLAND_DISPLAY", raising=False)
    with pytest.raises(spimray.Error, match="display"):
        spimray.view(volume)
