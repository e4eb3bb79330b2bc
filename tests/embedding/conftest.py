import os
import re
import subprocess

import pytest
import tifffile
from numpy.testing import assert_array_equal

from support.files import read_png
from support.paths import BUILD, ROOT


@pytest.fixture(scope="session")
def run():
    """Runs a program with nothing in its environment that leads to the checkout."""

    def run(*words, cwd=None, **variables):
        hidden = ("SPIMRAY_PREFIX", "PYTHONPATH", "LD_LIBRARY_PATH")
        environment = {name: os.environ[name] for name in os.environ if name not in hidden}
        ended = subprocess.run(
            list(map(str, words)),
            cwd=cwd,
            env=environment | {name: str(value) for name, value in variables.items()},
            capture_output=True,
            text=True,
        )
        assert ended.returncode == 0, ended.stdout + ended.stderr
        return ended.stdout

    return run


@pytest.fixture(scope="session")
def prefix(run, tmp_path_factory):
    """An installation that was moved."""
    folder = tmp_path_factory.mktemp("install")
    run("cmake", "--install", BUILD, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved")


@pytest.fixture(scope="session")
def blocks():
    """The code blocks of a page that are in a language."""
    return lambda page, language: re.findall(
        rf"^```{language}\n(.*?)^```", (ROOT / page).read_text(), re.M | re.S
    )


@pytest.fixture
def renders_a_real_volume(run, data, tmp_path):
    """Checks an installed command, from a folder of its own."""

    def check(*command):
        brain = data / "volumes/fly_brain_8bit.tif"
        outputs = ["--values", "v.tif", "-o", "brain.png"]
        run(*command, "render", brain, "--azimuth=180", "--text=brain", *outputs, cwd=tmp_path)
        expected = tifffile.imread(brain).max(0)[:, ::-1]
        assert_array_equal(tifffile.imread(tmp_path / "v.tif"), expected)
        assert read_png(tmp_path / "brain.png").shape[:2] == expected.shape

    return check
