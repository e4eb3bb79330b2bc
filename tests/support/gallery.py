"""Makes the pictures of the README and of the pages under docs/ by running the commands that stand
beside them. `./dev docs` runs it."""

import re
import shlex
import shutil
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import tifffile
from PIL import Image

from support import lattice_scan, mosaics, stripes
from support.paths import COMMAND, ROOT

FOLDER = ROOT / "docs" / "figures"


def commands(page, followed_by=""):
    """The arguments of each command that stands in a block of the page."""
    text = (ROOT / "docs" / page).read_text().replace("\\\n", "")
    return map(shlex.split, re.findall(rf"^    spimray (.*){followed_by}", text, re.MULTILINE))


def run(page, folder, followed_by=""):
    for words in commands(page, followed_by):
        subprocess.run([COMMAND, *words], cwd=folder, check=True, stdout=subprocess.DEVNULL)


def lattice_pictures(scratch):
    """Stills of the movie of docs/deconvolution.md, without its filter and with it."""
    lattice_scan.write(Path(scratch, "scan"))
    (movie,) = commands("deconvolution.md")
    step, view = movie[2:4], movie[movie.index("--elevation") : -2]
    for name, steps in ("scan_raw.png", []), ("scan_deconvolved.png", step):
        still = [COMMAND, "render", "scan", *steps, *view, "-o", name]
        subprocess.run(still, cwd=scratch, check=True)
        shutil.copy(Path(scratch, name), FOLDER)


def stitching_pictures(scratch):
    """The built-in specimen's head in four tiles, whose stage is off by a few voxels."""
    crop = "crop:start=30,70,4:stop=350,290,56"
    subprocess.run(
        [COMMAND, "filter", "demo:", "-f", crop, "-o", "demo.tif"], cwd=scratch, check=True
    )
    nuclei = tifffile.imread(Path(scratch, "demo.tif"))[0, :, 0].astype(np.float32)
    tiles, stage, _ = mosaics.mosaic(
        nuclei, (2, 2), overlap=0.3, error=4, seed=1, vignetting=0.2, noise=3
    )
    Path(scratch, "tiles").mkdir()
    mosaics.write_listed(tiles, stage, Path(scratch, "tiles/TileConfiguration.txt"))
    run("stitching.md", scratch)
    for name in "tiles_before.png", "tiles_after.png":
        shutil.copy(Path(scratch, name), FOLDER)


def stripes_picture(scratch):
    """A plane of a striped phantom, beside the same after destripe."""
    clean = stripes.tissue((8, 260, 420))
    clean[:, 118:120, 60:330] *= 2.5
    striped = clean * stripes.shadows(clean.shape, 3, per_plane=True)
    np.save(f"{scratch}/in.npy", striped)
    words = "filter", "in.npy", "-f", "destripe", "-o", "out.npy"
    subprocess.run([COMMAND, *words], cwd=scratch, check=True)
    planes = striped[4], np.full((260, 10), np.inf), np.load(f"{scratch}/out.npy")[4]
    Image.fromarray(np.uint8(np.clip(np.hstack(planes) / 8, 0, 255))).save(FOLDER / "destriped.png")


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    run("figures.md", FOLDER, followed_by=r"\n\n!\[")
    run("segmenting.md", FOLDER, followed_by=r"\n\n!\[")
    run("../README.md", FOLDER.parent, followed_by=r"\n\nFrom Python")
    with tempfile.TemporaryDirectory() as scratch:
        run("tutorial.md", scratch)
        shutil.copy(f"{scratch}/head.png", FOLDER)
        lattice_pictures(scratch)
        stitching_pictures(scratch)
        stripes_picture(scratch)
