"""Prints the table of docs/performance.md: opening, reading and converting, with warm caches.

PYTHONPATH=tests python3 tests/bench/formats.py
"""

import contextlib
import tempfile
import zlib

import h5py
import numpy as np

import scenes
from support import files, growing, phantoms


def row(name, *words, mebibytes=None):
    seconds, cpu, peak = min(growing.cost(*words) for _ in range(3))
    speed = f"{mebibytes / seconds:.0f}" if mebibytes else ""
    print(f"| {name} | {seconds:.2f} | {cpu:.2f} | {speed} | {peak:.0f} |", flush=True)


def opening():
    small = files.write_stack("small.tif", phantoms.noise((32, 64, 64)))
    row("`render`, a small TIFF at an angle", "render", small, "--azimuth", 30, "-o", "a.png")
    row("`info`, the same", "info", small)
    row("`info`, a TIFF of 10,000 pages", "info", growing.pages(10000))
    row("`info`, a folder of 10,000 slices", "info", growing.slices(10000))
    row("`info`, a sparse Zarr of 1 TiB", "info", growing.terabyte())
    views = ["render", growing.views(500), "--series", "all", "-o", "a.png"]
    row("`render --series all`, 500 tiny BigDataViewer tiles", *views)


def streaming():
    volume = scenes.volume("embryo", 512)
    size = {"mebibytes": volume.nbytes / 2**20}
    files.write_stack("plain.tif", volume)
    files.write_stack("deflate.tif", volume, compression="zlib", compressionargs={"level": 1})
    with h5py.File("fiji.h5", "w") as file:
        file.create_dataset("data", data=volume, chunks=(16, 32, 32), scaleoffset=0, compression=1)
    with open("gzip.nrrd", "wb") as file:
        sizes = " ".join(map(str, volume.shape[::-1]))
        file.write(f"NRRD0004\ntype: uint16\nsizes: {sizes}\nencoding: gzip\n\n".encode())
        file.write(zlib.compress(np.ascontiguousarray(volume), 1, wbits=31))
    for ending in ("tif", "ome.zarr"):
        row(
            f"`convert`, TIFF to `.{ending}`", "convert", "plain.tif", "-o", f"out.{ending}", **size
        )
    for name, path in {
        "an uncompressed TIFF": "plain.tif",
        "a deflated TIFF": "deflate.tif",
        "that OME-Zarr": "out.ome.zarr",
        "HDF5 with scale-offset and gzip, as Fiji writes it": "fiji.h5",
        "a gzip NRRD": "gzip.nrrd",
    }.items():
        row(f"`info --stats`, {name}", "info", path, "--stats", **size)


if __name__ == "__main__":
    print("| command | seconds | CPU seconds | MiB/s | peak MiB |\n| --- | --- | --- | --- | --- |")
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        opening()
        streaming()
