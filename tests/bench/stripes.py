"""destripe beside pystripe: the error that each removes from striped copies of real volumes, how
much each changes a plain one, and their times.

./dev bench stripes installs the packages, and runs this with their Python. `speed` or `errors`
picks one part.
"""

import importlib.util
import subprocess
import sys
import time
from functools import partial

import numpy as np
import tifffile

import spimray
from support.paths import DATA
from support.stripes import error_removed, ripples, shadows

# It pins versions of NumPy and SciPy that no longer build, and runs on today's.
if not importlib.util.find_spec("pystripe"):
    subprocess.check_call([sys.executable, "-m", "pip", "install", "--no-deps", "pystripe==1.3.1"])
    importlib.invalidate_caches()
pystripe = importlib.import_module("pystripe")

VOLUMES = {
    "kidney_mesospim_3ch": np.s_[:, 0],
    "nuclei_float32": np.s_[46:78],
    "mitosis_2ch_2t": np.s_[0, :, 1],
    "fly_brain_8bit": np.s_[12:44],
    "drosophila_embryo": np.s_[:],
    "mouse_brain": np.s_[52:84],
    "cell_lattice_lightsheet": np.s_[14:46],
}
# The gain from a shape and a seed, a camera's offset, with which comes noise, and a scale.
STRIPES = {
    "narrow": (partial(shadows, widths=(0.6, 1)), 0),
    "mixed": (shadows, 0),
    "wide": (partial(shadows, widths=(3, 5, 8)), 0),
    "wide, scale=3": (partial(shadows, widths=(3, 5, 8)), 0, 3),
    "with offset": (shadows, 100),
    "each plane its own": (partial(shadows, per_plane=True), 0),
    "from absorbers": (partial(shadows, from_absorbers=True), 0),
    "ripples": (ripples, 0),
}
SEEDS = range(1, 5)


def with_pystripe(volume, sigma=(128, 256)):
    """The default is its own example's, which filters foreground and background apart."""
    return np.array([pystripe.filter_streaks(plane, list(sigma)) for plane in volume], np.float32)


def removed_by_both(plain, gain, offset, scale=1):
    """pystripe gets the middle plane, and the sigma that is best for it."""
    camera = np.random.default_rng(2).normal(offset, offset / 30, plain.shape)
    clean, striped = np.float32(camera + np.stack([plain, plain * gain]))
    middle = [len(plain) // 2]
    theirs = max(
        error_removed(clean[middle], striped[middle], with_pystripe(striped[middle], (s, s)))
        for s in (1, 4, 16, 64)
    )
    return error_removed(clean, striped, spimray.filters.destripe(striped, scale=scale)), theirs


def errors():
    print("spimray / pystripe; the share of the RMS error that is removed, as a mean of seeds\n")
    print("| volume |", " | ".join(STRIPES), "| change without stripes |")
    print("| --- " * (len(STRIPES) + 2) + "|")
    for name, part in VOLUMES.items():
        plain = tifffile.imread(DATA / "volumes" / f"{name}.tif")[part].astype(np.float32)
        cells = []
        for gain, *how in STRIPES.values():
            shares = [removed_by_both(plain, gain(plain.shape, seed), *how) for seed in SEEDS]
            cells.append("{:.0%} / {:.0%}".format(*np.mean(shares, 0)))
        change = np.linalg.norm(spimray.filters.destripe(plain) - plain) / np.linalg.norm(plain)
        print(f"| {name} |", " | ".join(cells), f"| {change:.1%} |", flush=True)


def cpu_seconds(work):
    start = time.process_time()
    work()
    return time.process_time() - start


def speed():
    """pystripe takes a plane at a time, so CPU seconds compare the two on any number of cores."""
    print(
        "\n| CPU ns a voxel | spimray | pystripe, two sigmas | one sigma |\n" + "| --- " * 4 + "|"
    )
    plane = tifffile.imread(DATA / "restore/stripes_brain.tif").astype(np.uint16) * 16
    for copies, planes in (1, 128), (4, 16):
        volume = np.tile(plane, (planes, copies, copies))
        few = volume[: max(planes // 16, 1)]
        ours = min(
            cpu_seconds(lambda v=volume: spimray.filters.destripe(v, device="cpu"))
            for _ in range(3)
        )
        theirs = [cpu_seconds(lambda v=few, s=s: with_pystripe(v, (s, 256))) for s in (128, 256)]
        times = [ours / volume.size, *np.divide(theirs, few.size)]
        print(f"| {volume.shape[::-1]} |", " | ".join(f"{1e9 * each:.1f}" for each in times), "|")


if __name__ == "__main__":
    for part in errors, speed:
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            part()
