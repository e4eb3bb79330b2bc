"""Measures the filters beside their peers, and prints the tables of docs/performance.md.

On a CPU, each side goes from a NumPy array to a new one; the peers are SciPy and, if it is
installed, pyclesperanto. On a GPU, the data stays on the device, and the peer is CuPy. Before a
time is reported, spimray's result is compared with the peer's.
"""

import argparse
import os
import subprocess
import sys
import time
from pathlib import Path
from statistics import median

import numpy as np
import tifffile
from scipy import ndimage

sys.path.append(str(Path(__file__).resolve().parents[1]))

import bandwidth
import scenes
from bench import BUILD, FOLDER, SPIMRAY, print_table, run_json
from support.filtering import Filters

# The step, the same in the terms of an ndimage module, and in those of pyclesperanto.
WORK = [
    (
        "gaussian:sigma=2",
        lambda nd, v: nd.gaussian_filter(v, 2, output=np.float32),
        lambda cle, v: cle.gaussian_blur(v, sigma_x=2, sigma_y=2, sigma_z=2),
    ),
    (
        "median:size=3",
        lambda nd, v: nd.median_filter(v, 3),
        lambda cle, v: cle.median(v, radius_x=1, radius_y=1, radius_z=1),
    ),
    (
        "top-hat:size=21",
        lambda nd, v: nd.white_tophat(v, 21),
        lambda cle, v: cle.top_hat(v, radius_x=10, radius_y=10, radius_z=10),
    ),
]
BOX_SIZES = 3, 11, 31, 101


def timed(function, *arguments, repeats, slow_ms=np.inf):
    """The result, and the median milliseconds. Only a slow call goes without a warm-up."""
    times = []
    while len(times) <= repeats and (len(times) != 1 or times[0] < slow_ms):
        start = time.perf_counter()
        result = function(*arguments)
        times.append(1e3 * (time.perf_counter() - start))
    return result, median(times[1:] or times)


def compare(run, volume, step, theirs):
    """On some planes in the middle, since comparing takes far longer than filtering."""
    depth, height, width = volume.shape
    planes = depth // 2, depth // 2 + 4
    ours = run(volume, step, box=((0, 0, planes[0]), (width, height, planes[1])))
    expected = theirs(slice(*planes))
    np.testing.assert_allclose(ours, expected, atol=1e-5 * expected.max())


def clesperanto():
    try:
        import pyclesperanto

        pyclesperanto.select_device(device_type="cpu")
        return pyclesperanto
    except (ImportError, AttributeError):
        return None


def on_cpu(volume, repeats):
    run, cle = Filters(device="cpu"), clesperanto()
    for step, scipys, clesperantos in WORK:
        ours, ms = timed(run, volume, step, repeats=repeats)
        limit = 1e3 * (volume.nbytes + ours.nbytes) / bandwidth.read_rate()
        theirs, peer_ms = timed(scipys, ndimage, volume, repeats=1, slow_ms=5000)
        compare(run, volume, step, theirs.__getitem__)
        row = [
            f"`{step}`",
            round(ms),
            round(peer_ms),
            peer_ms / ms,
            "not installed",
            "",
            limit / ms,
        ]
        if cle:
            clesperantos(cle, volume[:4])
            _, cle_ms = timed(
                lambda f=clesperantos: np.asarray(f(cle, volume)), repeats=1, slow_ms=5000
            )
            row[4:6] = round(cle_ms), cle_ms / ms
        yield row


def resident_ms(path, device, steps):
    timer = [BUILD / "bin" / "filter-timer", path, *steps]
    environment = {**os.environ, "SPIMRAY_DEVICE": device}
    return list(map(float, subprocess.check_output(timer, env=environment).split()))


def on_gpu(volume, times, repeats):
    import cupy
    from cupyx.scipy import ndimage as cupys

    def finished(function):
        result = function(cupys, resident)
        cupy.cuda.Device().synchronize()
        return result

    run, resident = Filters("image", device="gpu"), cupy.asarray(volume)
    for step, function, _ in WORK:
        theirs, peer_ms = timed(finished, function, repeats=repeats)
        compare(run, volume, step, lambda planes, theirs=theirs: theirs[planes].get())
        limit = 1e3 * (volume.nbytes + theirs.nbytes) / bandwidth.gpu_rate()
        yield f"`{step}`", times[step], peer_ms, peer_ms / times[step], limit / times[step]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", choices=["cpu", "gpu"], default="cpu")
    parser.add_argument("--size", type=int, help="N of the embryo scene; 512, or 1024 on a GPU")
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("steps", nargs="*", help="further steps to time on resident data")
    wishes = parser.parse_args()
    listing = run_json(SPIMRAY, "devices", "--json", "--device", wishes.device)
    name = next(device["name"] for device in listing if device["chosen"])
    is_gpu = wishes.device == "gpu"
    path = scenes.file_of("embryo", wishes.size or (1024 if is_gpu else 512), FOLDER)
    boxes = {box: [f"{box}:size={n}" for n in BOX_SIZES] for box in ("maximum", "mean")}
    steps = [*boxes["maximum"], *boxes["mean"], *(work[0] for work in WORK), *wishes.steps]
    times = dict(zip(steps, resident_ms(path, wishes.device, steps)))
    rows = ([f"`{box}`", *map(times.get, own)] for box, own in boxes.items())
    print_table("Boxes on resident data, ms", ["size", *map(str, BOX_SIZES)], rows)
    if wishes.steps:
        print_table("On resident data", ["step", "ms"], ((s, times[s]) for s in wishes.steps))

    volume = tifffile.imread(path)
    title = f"{name}, {os.cpu_count()} cores; uint16, {' x '.join(map(str, volume.shape[::-1]))}"
    heading = ["step", "spimray, ms", "CuPy, ms" if is_gpu else "SciPy, ms", "speed-up"]
    heading += [] if is_gpu else ["pyclesperanto, ms", "speed-up"]
    rows = on_gpu(volume, times, wishes.repeats) if is_gpu else on_cpu(volume, wishes.repeats)
    print_table(title, [*heading, "share of the memory's limit"], rows)


if __name__ == "__main__":
    main()
