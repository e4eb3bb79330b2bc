"""Inputs of any number of pages, files, chunks or views, and what the command spends on them."""

import os
import subprocess
import time
from pathlib import Path

import numpy as np

from support import files
from support.containers import bdv_xml, write_bdv, write_zarr, zarr_header
from support.paths import COMMAND
from support.vendor_tiffs import ome_xml


def planes(count):
    return np.ones((count, 4, 4), np.uint16)


def pages(count):
    return files.write_stack(f"{count}.tif", planes(count), compression="zlib")


def ome_pages(count):
    entries = "".join(f'<TiffData IFD="{z}" FirstZ="{z}"/>' for z in range(count))
    xml = ome_xml({"SizeX": 4, "SizeY": 4, "SizeZ": count, "Type": "uint16"}, entries)
    return files.write_stack(f"{count}.ome.tif", planes(count), description=xml, metadata=None)


def slices(count):
    Path(str(count)).mkdir()
    content = Path(files.write_stack("one.tif", planes(1)[0])).read_bytes()
    for z in range(count):
        Path(f"{count}/z{z}.tif").write_bytes(content)
    return str(count)


def chunks(count):
    write_zarr(f"{count}.zarr", planes(count), (1, 4, 4))
    return f"{count}.zarr"


def views(count):
    write_bdv(f"{count}.h5", {(0, tile): planes(4) for tile in range(count)})
    places = {(0, i): [np.c_[np.eye(3), [i % 32 * 4, i // 32 * 4, 0]]] for i in range(count)}
    return bdv_xml(f"{count}.h5", [{"tile": i, "channel": 0} for i in range(count)], "0", places)


def terabyte():
    zarr_header("huge.zarr", (8192, 8192, 8192), (64, 64, 64), "<u2")
    return "huge.zarr"


def cost(*words):
    """Wall seconds, CPU seconds and peak MiB. GNU time has a small parent, which Python is not."""
    start = time.perf_counter()
    command = ["/usr/bin/time", "-f", "%M", "-o", "peak.txt", COMMAND, *map(str, words), "--quiet"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, words
    peak = int(Path("peak.txt").read_text()) / 1024
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, peak
