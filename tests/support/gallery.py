"""Makes the pictures of the README and of the pages under docs/ by running the commands that stand
beside them. `./dev docs` runs it."""

import re
import shlex
import shutil
import subprocess
import tempfile
from pathlib import Path

from support import lattice_scan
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


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    run("figures.md", FOLDER, followed_by=r"\n\n!\[")
    run("segmenting.md", FOLDER, followed_by=r"\n\n!\[")
    run("../README.md", FOLDER.parent, followed_by=r"\n\nFrom Python")
    with tempfile.TemporaryDirectory() as scratch:
        run("tutorial.md", scratch)
        shutil.copy(f"{scratch}/head.png", FOLDER)
        lattice_pictures(scratch)
