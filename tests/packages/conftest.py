"""A machine with nothing but an old C library, in which a user who is not root runs a package."""

import json
import os
import re
import shutil
import subprocess
import urllib.request

import numpy as np
import pytest
import tifffile
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage

from support.files import read_json
from support.paths import DATA, ROOT

# What every manylinux system has beside glibc. Its C++ library is as old as RHEL 9's.
ASSUMED = ("libstdc++.so.6", "libgcc_s.so.1", "libz.so.1", "libexpat.so.1")


@pytest.fixture(scope="session")
def conda(tmp_path_factory):
    """Makes an environment of packages."""

    def create(*words):
        prefix = tmp_path_factory.mktemp("conda") / "env"
        command = [os.environ["SPIMRAY_CONDA"], "create", "--quiet", "--yes", "--prefix", prefix]
        subprocess.run([*command, "--override-channels", "-c", "conda-forge", *words], check=True)
        return prefix

    return create


class Machine:
    def __init__(self, libraries, prefix, home):
        self.prefix, self.home, self.system = prefix, home, ["--ro-bind", libraries, "/lib64"]
        self.files, self.path = {DATA: DATA, prefix: prefix}, f"{prefix}/bin"

    def add_this_system(self):
        """Its compiler and libraries, but not its list of drivers."""
        self.system = (
            "--ro-bind /usr /usr --symlink usr/lib /lib --symlink usr/lib64 /lib64".split()
        )
        self.path += ":/usr/bin"

    def start(self, *words):
        sandbox = ["--unshare-user", "--uid", 1000, "--gid", 1000, "--die-with-parent"]
        sandbox += ["--proc", "/proc", "--dev", "/dev", "--ro-bind", "/sys", "/sys"]
        sandbox += ["--tmpfs", "/tmp", "--bind", self.home, self.home, "--chdir", self.home]
        for place, source in self.files.items():
            sandbox += ["--ro-bind-try", source, place]
        return subprocess.Popen(
            list(map(str, (shutil.which("bwrap"), *self.system, *sandbox, *words))),
            env={"HOME": str(self.home), "PATH": self.path},
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )

    def __call__(self, *words, status=0):
        """Gives what it printed, or what it complained of."""
        process = self.start(*words)
        out, err = process.communicate()
        assert process.returncode == status, out + err
        return err if status else out

    def drivers(self):
        return [device["driver"] for device in json.loads(self("spimray", "devices", "--json"))]

    def check_rendering(self):
        volume = np.random.default_rng(0).integers(0, 4000, (9, 20, 30), np.uint16)
        tifffile.imwrite(self.home / "in.tif", volume, compression="zlib")
        self("spimray", "render", "in.tif", "--azimuth=180", "--values=v.tif", "-o", "a.png")
        assert_array_equal(tifffile.imread(self.home / "v.tif"), volume.max(0)[:, ::-1])
        example = re.search("```python\n(.*?)```", (ROOT / "README.md").read_text(), re.S)[1]
        self("python", "-c", example)
        assert (self.home / "figure.png").exists()
        self.check_deconvolution()

    def check_formats(self):
        """Each library that reads files is another build than Debian's."""
        if not DATA.exists():
            pytest.skip(f"there are no real files in {DATA}")
        entries = read_json(DATA / "MANIFEST.json") + read_json(DATA / "vendor/MANIFEST.json")
        entries = [entry for entry in entries if entry["truth"]["t0"]]
        assert len(entries) > 70
        for entry in entries:
            info = json.loads(self("spimray", "info", DATA / entry["open"], "--stats", "--json"))
            for found, expected in zip(info["stats"], entry["truth"]["t0"], strict=True):
                assert found == pytest.approx(expected, 1e-9), entry["open"]

    def check_deconvolution(self):
        """Another PoCL is another compiler, and one has failed at this."""
        volume = np.random.default_rng(0).uniform(50, 4000, (5, 12, 40)).astype(np.float32)
        psf = np.array([[[1, 2, 1], [2, 8, 2], [1, 2, 1]]], np.float32) / 20
        np.save(self.home / "in.npy", volume)
        np.save(self.home / "psf.npy", psf)
        step = "deconvolve:psf=@psf.npy:iterations=1:accelerate=false"
        self("spimray", "filter", "in.npy", "-f", step, "-o", "out.npy")
        expected = volume * ndimage.convolve(volume / ndimage.convolve(volume, psf), psf)
        assert_allclose(np.load(self.home / "out.npy").squeeze(), expected, 1e-4)

    def check_viewers(self):
        assert "cannot open a window" in self("spimray", "view", "demo:", status=1)
        module = "spimray._library.find('lib/spimray/libspimray-web.so')"
        self("python", "-c", f"import ctypes, spimray; ctypes.CDLL(str({module}))")

    def check_serving(self):
        with self.start("spimray", "serve", "demo:", "--port=0") as server:
            try:
                address = server.stdout.readline().strip()
                assert address.startswith("http://127.0.0.1:"), server.stderr.read()
                with urllib.request.urlopen(address.replace("/?", "/frame.png?")) as reply:
                    assert reply.read().startswith(b"\x89PNG")
            finally:
                server.kill()


@pytest.fixture(scope="session")
def bare_machine(conda, tmp_path_factory):
    """Takes a version of glibc, and the environment that is installed there."""
    systems = {}

    def make(glibc, prefix):
        if glibc not in systems:
            parts = conda(f"sysroot_linux-64={glibc}", "libstdcxx-ng=11", "libzlib", "libexpat")
            systems[glibc] = folder = tmp_path_factory.mktemp("lib64")
            of_glibc = parts.glob("*/sysroot/lib64/*.so.[0-9]")
            for library in (*of_glibc, *(parts / "lib" / name for name in ASSUMED)):
                shutil.copy(library, folder)
        return Machine(systems[glibc], prefix, tmp_path_factory.mktemp("home"))

    return make
