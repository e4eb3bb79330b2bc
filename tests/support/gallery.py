"""Makes the pictures of docs/figures.md by running the commands that stand beside them.
`./dev docs` runs it."""

import re
import shlex
import subprocess

from support.paths import COMMAND, ROOT

FOLDER = ROOT / "docs" / "figures"


def commands():
    """The words of each command that a picture follows."""
    page = (ROOT / "docs" / "figures.md").read_text().replace("\\\n", "")
    return map(shlex.split, re.findall(r"^    spimray (.*)\n\n!\[", page, re.MULTILINE))


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    for words in commands():
        subprocess.run([COMMAND, *words, "--quiet"], cwd=FOLDER, check=True)
