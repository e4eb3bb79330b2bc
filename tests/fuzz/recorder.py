"""A pytest plugin that keeps, as seeds in $SPIMRAY_SEEDS, the small files that tests open."""

import contextlib
import hashlib
import io
import os
from pathlib import Path

import h5py
import tifffile

from fuzz import hdf5_script
from support.sources import TEXTS, Source

LARGEST_SEED = 24_000
TEXT_TAGS = (270, 305, 51123)  # description, software and Micro-Manager's
# Each of these targets gets what tests/formats/test_NAME.py opens. The others go by signs.
OWN_TESTS = "czi nd2 lif klb ndtiff nifti mrc zip instruments volume_folders".split()
SIGNS = {
    "tiles": [b"; ; (", b"<FileMapping"],
    "bdv": [b"<SpimData", b"setup0/"],
    "ome": [b"<OME"],
    "zarr": [b"zarr_format"],
    "n5": [b"attributes.json"],
    "nrrd": [b"NRRD000"],
    "npy": [b"\x93NUMPY", b"raw=", b"index.txt"],
    "descriptions": [b"II*\0", b"II+\0", b"MM\0*", b"MM\0+"],
}


def section(name, content):
    return b"\n==> " + os.fsencode(name) + b"\n" + content


def keep(seed, folder):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / hashlib.sha1(seed).hexdigest()).write_bytes(seed)


def packed(path, name):
    """The texts of a TIFF's first page become sections of their own, and HDF5 a script."""
    if h5py.is_hdf5(path):
        return section(name, hdf5_script.of(path))
    content, texts = bytearray(path.read_bytes()), b""
    if content.startswith(b"II*\0"):
        with contextlib.suppress(Exception), tifffile.TiffFile(io.BytesIO(content)) as tiff:
            for tag in tiff.pages[0].tags:
                if tag.code in TEXT_TAGS and tag.count > 4:
                    place = slice(tag.valueoffset, tag.valueoffset + tag.count)
                    texts += section(f"@{tag.offset + 4}", content[place].rstrip(b"\0"))
                    content[place] = bytes(len(content[place]))
    return section(name, content) + texts


def files_for(path):
    """A file that names others comes with all that lies beside it."""
    if path.is_file():
        with path.open("rb") as file:
            content = file.read(LARGEST_SEED)
        links = (b"<SpimData", b"FileName", b"data file", b"datafile", b"Prefix", b"zarr_format")
        links += (b"; ; (", b"\x89HDF")
        if path.name == "run.czi" or path.suffix == ".hdr":
            return sorted(path.parent.glob(f"{path.stem}*"))
        if path.suffix == ".zip" or not any(link in content for link in links):
            return [path]
    return sorted(p for p in (path if path.is_dir() else path.parent).rglob("*") if p.is_file())


def size_of(files):
    return sum(file.stat().st_size for file in files if not h5py.is_hdf5(file))


def record(path, options, seeds):
    files = files_for(path)
    if size_of(files) > LARGEST_SEED:  # a store does without chunks
        files = [file for file in files if not file.name[0].isdigit() and file.name[:2] != "c."]
    if not files or size_of(files) > LARGEST_SEED:
        return
    lines = {"path": path.name, **{key: options[key] for key in TEXTS if key in options}}
    seed = os.fsencode("\n".join(f"{key}={value}" for key, value in lines.items()))
    seed += b"".join(packed(file, file.relative_to(path.parent)) for file in files)
    test = os.environ.get("PYTEST_CURRENT_TEST", "")
    targets = ["hdf5"] if hdf5_script.START in seed else []
    targets += [name for name in OWN_TESTS if f"/test_{name}.py" in test]
    targets += [name for name, signs in SIGNS.items() if any(sign in seed for sign in signs)]
    if targets and len(seed) <= LARGEST_SEED:
        keep(seed, seeds / targets[0])


def pytest_configure():
    opening = Source.__init__

    def recording(self, path, **options):
        if "://" not in str(path):
            record(Path(os.path.abspath(path)), options, Path(os.environ["SPIMRAY_SEEDS"]))
        opening(self, path, **options)

    Source.__init__ = recording
