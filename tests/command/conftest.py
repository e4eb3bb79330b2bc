import os
import shutil
import subprocess

import pytest

from support.paths import MPI


@pytest.fixture
def mpirun(spimray, monkeypatch):
    if not (MPI.exists() and shutil.which("mpirun")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("spimray-mpi is not built")
    launcher = ["mpirun", "--allow-run-as-root", "--oversubscribe", "--bind-to", "none"]
    launcher += ["--mca", "pml", "ob1", "--mca", "btl", "self,vader"]
    # Open MPI unloads its plugins, so only whole stacks show a sanitizer that a leak is theirs.
    monkeypatch.setenv("ASAN_OPTIONS", "fast_unwind_on_malloc=0", prepend=":")

    def run(ranks, *words, status=0):
        command = [*launcher, "-n", ranks, MPI, *words]
        done = subprocess.run(list(map(str, command)), capture_output=True, text=True, timeout=120)
        assert done.returncode == status, done.stderr
        return done

    return run
