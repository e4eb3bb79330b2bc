"""Measures `deconvolve` beside plain Richardson-Lucy, to the same error against the truth.

The truth is a benchmark scene, which is blurred and given shot noise. On a CPU the peers are
SciPy's float32 FFT on all cores, and RedLionfish; each goes from a NumPy array to a new one. On a
GPU the peer is CuPy, and the data stays on the device. SciPy and CuPy pad nothing: their borders
wrap, as those of the blur do, and the errors leave out a margin.
"""

import argparse
import sys
import time
from pathlib import Path

import numpy as np
import scipy.fft
import tifffile

sys.path.append(str(Path(__file__).resolve().parents[1]))

import scenes
from bench import FOLDER, SPIMRAY, print_table, run_json
from filters import resident_ms, timed
from reference.deconvolution import gaussian
from support.filtering import Filters

PSF = gaussian((3, 1.5, 1.5)).astype(np.float32)
INNER = np.s_[16:-16, 16:-16, 16:-16]


def transfer_function(xp, fft, shape):
    kernel = xp.zeros(shape, np.float32)
    kernel[tuple(map(slice, PSF.shape))] = xp.asarray(PSF)
    return fft.rfftn(xp.roll(kernel, [-(side // 2) for side in PSF.shape], (0, 1, 2)))


def plain(xp, fft, data, rounds):
    def convolved(volume, by):
        spectrum = fft.rfftn(volume)
        spectrum *= by
        return fft.irfftn(spectrum, volume.shape)

    transfer = transfer_function(xp, fft, data.shape)
    back, data = transfer.conj(), data.astype(np.float32)
    estimate = data.copy()
    for _ in range(rounds):
        blurred = convolved(estimate, transfer)
        estimate *= convolved(xp.divide(data, blurred, out=blurred), back)
    if xp is not np:
        xp.cuda.Device().synchronize()
    return estimate


def lionfish(data, rounds):
    import RedLionfishDeconv

    return RedLionfishDeconv.doRLDeconvolutionFromNpArrays(data, PSF, niter=rounds, method="cpu")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", choices=["cpu", "gpu"], default="cpu")
    parser.add_argument("--scene", default="embryo")
    parser.add_argument("--shape", type=int, nargs=3, metavar=("Z", "Y", "X"))
    parser.add_argument("--rounds", type=int, default=30, help="of the peers")
    wishes = parser.parse_args()
    is_gpu, rounds = wishes.device == "gpu", wishes.rounds
    shape = wishes.shape or ((256, 1024, 1024) if is_gpu else (128, 256, 256))
    xp, fft = np, scipy.fft
    if is_gpu:
        import cupy as xp
        from cupyx.scipy import fft

    truth = xp.asarray(tifffile.imread(scenes.file_of(wishes.scene, shape[2], FOLDER)))
    truth = truth[(len(truth) - shape[0]) // 2 :][: shape[0], : shape[1]].astype(np.float32)
    light = fft.irfftn(fft.rfftn(truth) * transfer_function(xp, fft, truth.shape), truth.shape)
    data = xp.random.default_rng(0).poisson(light).astype(np.uint16)
    on_host = data.get() if is_gpu else data

    def error(result):
        return float(xp.sqrt(xp.mean((xp.asarray(result)[INNER] - truth[INNER]) ** 2, dtype=float)))

    with scipy.fft.set_workers(-1):
        theirs, peer_ms = timed(
            plain, xp, fft, data, rounds, repeats=1, slow_ms=np.inf if is_gpu else 0
        )
    goal = error(theirs)
    rows = [["CuPy" if is_gpu else "SciPy", rounds, goal, peer_ms, peer_ms / rounds]]
    if not is_gpu:
        start = time.perf_counter()
        theirs = lionfish(on_host, rounds)
        ms = 1e3 * (time.perf_counter() - start)
        rows.append(["RedLionfish", rounds, error(theirs), ms, ms / rounds])

    run = Filters("image" if is_gpu else "buffer", device=wishes.device)
    tifffile.imwrite(FOLDER / "psf.tif", PSF)
    tifffile.imwrite(FOLDER / "blurred.tif", on_host)
    step = f"deconvolve:psf=@{FOLDER / 'psf.tif'}:iterations="
    ours = next(n for n in range(rounds // 5, 99) if error(run(on_host, f"{step}{n}")) <= goal)
    for name, count, more in ("spimray", ours, ""), ("unaccelerated", rounds, ":accelerate=false"):
        result, ms = timed(run, on_host, f"{step}{count}{more}", repeats=1 if is_gpu or more else 3)
        if is_gpu:
            (ms,) = resident_ms(FOLDER / "blurred.tif", "gpu", [f"{step}{count}{more}"])
        rows.append([name, count, error(result), ms, ms / count])

    listing = run_json(SPIMRAY, "devices", "--json", "--device", wishes.device)
    name = next(device["name"] for device in listing if device["chosen"])
    title = f"{name}; {' x '.join(map(str, shape[::-1]))}, whose own error is {error(data):.1f}"
    heading = ["", "rounds", "RMS error", "ms", "ms a round", "times spimray's time"]
    print_table(title, heading, ([*row, row[3] / rows[-2][3]] for row in rows))


if __name__ == "__main__":
    main()
