import os
import subprocess

import pytest

from support.paths import ROOT


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("no_proxy", "127.0.0.1")


@pytest.fixture(scope="session")
def zarr_peer():
    python = ROOT / "build/zarr-venv/bin/python"
    if not (ROOT / "build/zarr-venv/requirements.txt").exists():
        missing = pytest.fail if os.environ.get("CI") else pytest.skip
        missing("./dev test installs zarr and ome-zarr")
    program = [python, "-I", ROOT / "tests/support/zarr_peer.py"]
    return lambda *words: subprocess.run([*program, *words], check=True)


@pytest.fixture(scope="session")
def peer_stores(zarr_peer, tmp_path_factory):
    """A folder of arrays that the zarr package wrote, each beside an .npy of what it holds."""
    folder = tmp_path_factory.mktemp("stores")
    zarr_peer("write", folder)
    return folder
