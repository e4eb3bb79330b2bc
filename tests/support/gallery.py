"""Makes the pictures of the README, docs/figures.md and docs/tutorial.md by running the commands
that stand beside them. `./dev docs` runs it."""

import re
import shlex
import shutil
import subprocess
import tempfile

from support.paths import COMMAND, ROOT

FOLDER = ROOT / "docs" / "figures"


def commands(page, followed_by=""):
    """The arguments of each command that stands in a block of the page."""
    text = (ROOT / "docs" / page).read_text().replace("\\\n", "")
    return map(shlex.split, re.findall(rf"^    spimray (.*){followed_by}", text, re.MULTILINE))


def run(page, folder, followed_by=""):
    for words in commands(page, followed_by):
        subprocess.run([COMMAND, *words], cwd=folder, check=True, stdout=subprocess.DEVNULL)


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    run("figures.md", FOLDER, followed_by=r"\n\n!\[")
    run("../README.md", FOLDER.parent, followed_by=r"\n\nFrom Python")
    with tempfile.TemporaryDirectory() as scratch:
        run("tutorial.md", scratch)
        shutil.copy(f"{scratch}/head.png", FOLDER)
