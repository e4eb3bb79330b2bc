"""Measures streaming and uploading, and prints the tables of docs/performance.md."""

import argparse
import json
import os
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from statistics import median

import numpy as np
import tifffile

import scenes
from bench import FOLDER, HERE, SPIMRAY, Bench, print_table, time_process

OBLIQUE = ["--azimuth", 30, "--elevation", 20]
PLANE = 2048


def exact_rows(bench):
    path, picture = scenes.file_of("embryo", 1024, FOLDER), FOLDER / "picture.png"
    views = {
        "front view": [],
        "oblique": OBLIQUE,
        "oblique, `--window`": [*OBLIQUE, "--window", "130:3000"],
        "oblique `iso`": [*OBLIQUE, "--mode", "iso", "--iso", 800],
    }
    for name, view in views.items():
        resident = [SPIMRAY, "render", path, "-o", picture, *view, *bench.device_flags]
        commands = resident, [*resident, "--exact", "--device-memory", "256M"]
        for command in commands:
            time_process(command)
        whole, bricks = bench.medians(*(lambda c=c: time_process(c) for c in commands))
        yield [name, whole["s"], bricks["s"], whole["s"] / bricks["s"], round(bricks["MiB"])]


def sparse_volume(path, planes):
    """Zeros that take no room on the disk, but for a diagonal of bright voxels."""
    voxels = tifffile.memmap(path, shape=(planes, PLANE, PLANE), dtype="uint16", bigtiff=True)
    for z in range(0, planes, 16):
        voxels[z, z * PLANE // planes, z * PLANE // planes] = 3000
    voxels.flush()


def read_seconds(path):
    """Merely reading the file, on all cores."""
    size, cores = path.stat().st_size, len(os.sched_getaffinity(0))

    def read_share(share):
        buffer = bytearray(1 << 20)
        with open(path, "rb", buffering=0) as file:
            for offset in range(share * size // cores, (share + 1) * size // cores, len(buffer)):
                os.preadv(file.fileno(), [buffer], offset)

    start = time.perf_counter()
    with ThreadPoolExecutor(cores) as pool:
        list(pool.map(read_share, range(cores)))
    return time.perf_counter() - start


def scaling_rows(bench, gibibytes):
    path, report = FOLDER / "sparse.tif", FOLDER / "report.json"
    values = FOLDER / "values.tif"
    for planes in (gibibytes * 128 // 10, gibibytes * 128):
        sparse_volume(path, planes)
        command = [SPIMRAY, "render", path, "--exact", "--device-memory", "2G", *OBLIQUE]
        command += ["--size", "2048x2048", "--values", values, "--report", report]
        read_seconds(path)  # so that both find the page cache in the same state
        reading, ours = read_seconds(path), time_process([*command, *bench.device_flags])
        path.unlink()
        spots = tifffile.imread(values)
        if (
            not np.nanmax(spots) >= 3000 / 16
            or json.loads(report.read_text())["reduction"] != [1] * 3
        ):
            sys.exit("the picture is wrong")
        voxels = planes * PLANE**2 / 1e9
        yield [
            f"{planes / 128:.1f} GiB",
            ours["s"],
            voxels / ours["s"],
            voxels / reading,
            round(ours["MiB"]),
        ]


def upload_rows(bench):
    """From an array in ordinary memory to a surveyed volume, beside CuPy's copy from pinned."""
    import cupy
    import cupyx

    sys.path.append(str(HERE.parent))
    from support.library import Renderer, api

    volume = np.tile(tifffile.imread(scenes.file_of("embryo", 1024, FOLDER)), (2, 1, 1))
    render = Renderer(str(bench.device["index"]))
    pinned, target = cupyx.empty_like_pinned(volume), cupy.empty(volume.shape, volume.dtype)

    def load():
        for source, _ in render.sources.values():
            api.spim_source_changed(source)
        render(volume, mode="slice", size="8x8", window="0:1")

    def copy():
        target.set(pinned)
        cupy.cuda.Device().synchronize()

    def rate(action):
        seconds = []
        for _ in range(7):
            start = time.perf_counter()
            action()
            seconds.append(time.perf_counter() - start)
        return volume.nbytes / 1e9 / median(seconds)

    ours, peer = rate(load), rate(copy)
    yield ["2 GiB", ours, peer, ours / peer]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", help="as for spimray; the best one by default")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument(
        "--gibibytes", type=int, default=64, help="of the sparse volume; 0 for none"
    )
    arguments = parser.parse_args()
    bench = Bench(arguments.device, arguments.repeats)
    print(f"Device: {bench.device['name']}, {len(os.sched_getaffinity(0))} cores")

    if bench.on_gpu:
        heading = ["volume", "GB/s", "pinned copy", "share"]
        print_table("Upload:", heading, upload_rows(bench))
    heading = ["view", "resident, s", "exact in 256 MiB, s", "relative speed", "peak MiB"]
    print_table("1 GiB from a file to a PNG:", heading, exact_rows(bench))
    if arguments.gibibytes:
        heading = ["volume", "seconds", "Gvoxel/s", "reading alone", "peak MiB"]
        print_table(
            "Exact, with a cap of 2 GiB:", heading, scaling_rows(bench, arguments.gibibytes)
        )


if __name__ == "__main__":
    main()
