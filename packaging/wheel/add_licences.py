"""Adds the licences of the libraries in an unpacked wheel: add_licences.py WHEEL BORROWED"""

import json
import re
import shutil
import sys
from pathlib import Path

wheel, borrowed = map(Path, sys.argv[1:])
(licences,) = wheel.glob("*.dist-info/licenses")
shutil.copytree(borrowed, licences / "debian")

# auditwheel puts a hash into each name.
carried = {re.sub(r"-\w{8}\.so", ".so", path.name) for path in wheel.glob("spimray.libs/*")}
for record in Path(sys.prefix).glob("conda-meta/*.json"):
    package = json.loads(record.read_text())
    if any(f"lib/{name}" in package["files"] for name in carried):
        folder = licences / "conda-forge" / package["name"]
        folder.mkdir(parents=True)
        (folder / "package.txt").write_text("{name} {version}: {license}\n".format(**package))
        texts = Path(package["extracted_package_dir"], "info/licenses")
        if texts.exists():
            shutil.copytree(texts, folder, dirs_exist_ok=True)
