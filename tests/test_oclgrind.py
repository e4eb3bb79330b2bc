"""Oclgrind interprets the kernels, and checks every access.

It sees buffers, which start zeroed, and not the tiles and planes within them. The few lines that
use AVX2 are replaced by their plain form. Uninitialised values take long, and are checked by
./dev faults alone: as a GPU with buffers, and not in SHUFFLING, since elsewhere that check crashes,
or takes images for uninitialised.
"""

import os
import re
import shutil
import subprocess
import sys
from collections import Counter

import numpy as np
import pytest
from numpy.testing import assert_allclose

from faults.sweep import ALL_FAULTS
from support.filtering import Filters
from support.kernel_tour import FILTERS, PICTURES, result_of
from support.paths import BUILD, ROOT

# Oclgrind 21.10 takes a vector comparison's true lane for 255 where it should be -1.
MISCOMPUTED = {"percentile:p=50:size=1,3,1", "reduced"}
# Its check of uninitialised values crashes on a shuffle that leaves lanes open, and takes minutes
# over an FFT.
SHUFFLING = [
    "restored",
    "drift",
    "stripes",
    "shaded blend",
    "scale:factor=1.3:interpolation=nearest",
    "rotate:angle=20",
    "padding",
]
# These modes differ from the others in nothing that depends on the sampling form.
ALIKE = {"attenuated", "mean", "min", "depth"}
UNOPTIMISED = "-cl-opt-disable -Dalways_inline="


def grind(folder, device, form, names, *checks, options=""):
    """Gives the jobs' results, and the kernels that they launched."""
    log, results = folder / "log.txt", folder / "results.npz"
    preload = f"LD_PRELOAD={BUILD / 'lib' / 'liboclgrind_device.so'}:$LD_PRELOAD"
    oclgrind = ["oclgrind", "--data-races", "--check-api", "--max-errors", "3", "--log", log]
    python = ["sh", "-c", f'{preload} exec "$@"', "sh", sys.executable]
    tour = subprocess.run(
        [*oclgrind, *checks, *python, "-m", "support.kernel_tour", form, results, *names],
        cwd=ROOT / "tests",
        env=os.environ
        | {"DEVICE_TYPE": device, "SPIMRAY_SAMPLING": form, "SPIMRAY_KERNEL_OPTIONS": options},
        stdout=subprocess.PIPE,
        text=True,
    )
    assert log.read_text()[:2000] == "", (device, form)
    assert tour.returncode == 0, (device, form, "the last kernel was", tour.stdout.split()[-1:])
    return dict(zip(names, np.load(results).values())), set(tour.stdout.split())


def without(jobs, names):
    return [name for name in jobs if name not in names]


@pytest.mark.unsanitized
def test_every_kernel_runs_without_a_fault(tmp_path, render_once, monkeypatch):
    if not shutil.which("oclgrind"):
        pytest.skip("oclgrind is not installed")
    monkeypatch.delenv("SPIMRAY_DEVICE", raising=False)
    run, launched = Filters(), {"cpu": set(), "gpu": set()}
    expected = {name: result_of(name, render_once, run) for name in PICTURES | FILTERS}
    run.close()
    as_gpu = [*without(PICTURES, ALIKE | {*SHUFFLING}), *SHUFFLING, *without(FILTERS, SHUFFLING)]
    tours = [("cpu", "buffer", [*PICTURES, *FILTERS], [], ""), ("gpu", "image", as_gpu, [], "")]
    if ALL_FAULTS:
        tours += [
            ("gpu", "buffer", without(PICTURES, SHUFFLING), ["--uninitialized"], UNOPTIMISED),
            ("gpu", "buffer", without(FILTERS, SHUFFLING), ["--uninitialized"], ""),
        ]
    for device, form, names, checks, options in tours:
        results, kernels = grind(tmp_path, device, form, names, *checks, options=options)
        launched[device] |= kernels
        for name in without(results, MISCOMPUTED):
            margin = 2 if name in PICTURES else 1e-3
            assert_allclose(results[name], 1.0 * expected[name], 1e-4, margin, err_msg=name)

    source = "".join(path.read_text() for path in (ROOT / "kernels").rglob("*.cl"))
    for name, count in Counter(re.findall(r"\bkernel\b[^;{}]*?\bvoid\s+(\w+)\(", source)).items():
        devices = sum(name in kernels for kernels in launched.values())
        assert devices >= count, f"add a job that runs each '{name}' to support/kernel_tour.py"
