"""Adds the licences of the libraries in an unpacked wheel: add_licences.py WHEEL BORROWED"""

import json
import re
import shutil
import sys
from pathlib import Path

wheel, borrowed = map(Path, sys.argv[1:])
(licences,) = wheel.glob("*.dist-info/licenses")
shutil.copytree(borrowed / "licences", licences / "debian")

records = (json.loads(path.read_text()) for path in Path(sys.prefix).glob("conda-meta/*.json"))
packages = {record["name"]: record for record in records}
owners = {file: name for name, package in packages.items() for file in package["files"]}
for library in wheel.glob("spimray.libs/*"):
    file = "lib/" + re.sub(r"-[0-9a-f]{8}\.", ".", library.name)  # without auditwheel's hash
    if not (borrowed / file).exists():
        name = {"libfreetype6": "freetype"}.get(owners[file], owners[file])  # which has its texts
        texts = Path(packages[name]["extracted_package_dir"], "info/licenses")
        folder = licences / f"conda-forge/{name}-{packages[name]['version']}"
        shutil.copytree(texts, folder, dirs_exist_ok=True)
