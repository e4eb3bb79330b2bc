"""Times the way from tiles in files to a fused OME-Zarr, beside multiview-stitcher.

Both register, fuse and write a pyramid, with their defaults, in a process of their own. The tiles
are real tissue in camera noise, cut between voxels, a few voxels off their stated places.
./dev bench stitching installs the peer, and runs this with its Python.
"""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import tifffile

import scenes
from support.paths import COMMAND

OVERLAP, ZOOM = 0.15, 2


def resampling(start, count, side):
    """The matrix that enlarges a stretch of an axis, which goes on mirrored."""
    places = (start + np.arange(count)) / ZOOM % (2 * side - 2)
    places = np.minimum(places, 2 * side - 2 - places)
    return np.maximum(1 - abs(places[:, None] - np.arange(side)), 0).astype("f4")


def write_tiles(folder, columns, rows, shape):
    """Gives their stated and their true places, as z, y, x."""
    random = np.random.default_rng(0)
    brain = tifffile.imread(scenes.TISSUE).astype("f4")
    brain = brain[tuple(slice(side // 4, -side // 4) for side in brain.shape)]
    brain *= 3000 / np.percentile(brain, 99.99)
    noise = random.standard_normal(16 * shape[1] * shape[2], "f4")
    grid = np.array([(0, row, column) for row in range(rows) for column in range(columns)])
    stated = np.round(grid * shape * (1 - OVERLAP))
    true = stated + random.uniform(-1, 1, stated.shape) * (2, 5, 5)
    lines = ["dim = 3"]
    for index, place in enumerate(true):
        deep, down, across = map(resampling, place + 8, shape, brain.shape)
        tile = np.empty(shape, "u2")
        for plane, shares in zip(tile, deep):
            mixed = np.tensordot(shares[shares > 0], brain[shares > 0], 1)
            light = down @ mixed @ across.T
            grain = noise[random.integers(len(noise) - light.size) :][: light.size]
            plane[:] = 100 + light + grain.reshape(light.shape) * np.sqrt(light + 16)
        tifffile.imwrite(folder / f"{index}.tif", tile, photometric="minisblack", metadata=None)
        lines.append("{}.tif; ; ({}, {}, {})".format(index, *stated[index, ::-1]))
    (folder / "TileConfiguration.txt").write_text("\n".join(lines) + "\n")
    (folder / "stated.json").write_text(json.dumps(stated.tolist()))
    return true


def with_peer(folder):
    """Notes the places, and the CPU seconds that its imports and its registration took."""
    from multiview_stitcher import fusion, msi_utils, registration, spatial_image_utils

    imports = time.process_time()
    stated = json.loads((folder / "stated.json").read_text())
    images = [
        msi_utils.get_msim_from_sim(
            spatial_image_utils.get_sim_from_array(
                tifffile.imread(folder / f"{index}.tif"),
                dims=list("zyx"),
                scale=dict.fromkeys("zyx", 1.0),
                translation=dict(zip("zyx", place)),
                transform_key="stage",
            ),
            scale_factors=[],
        )
        for index, place in enumerate(stated)
    ]
    maps = registration.register(
        images, transform_key="stage", new_transform_key="found", reg_channel_index=0
    )
    registering = time.process_time() - imports
    fusion.fuse(
        [msi_utils.get_sim_from_msim(image) for image in images],
        transform_key="found",
        output_zarr_url=str(folder / "peer.ome.zarr"),
        zarr_options={"ome_zarr": True},
    )
    places = np.add(stated, [np.squeeze(each.data)[:3, 3] for each in maps])
    about = {"places": places.tolist(), "imports": imports, "registering": registering}
    (folder / "peer.json").write_text(json.dumps(about))


def cost(*command):
    """Seconds, CPU seconds, and the peak of memory in MiB, which a child of ours would inherit."""
    command = ["/usr/bin/time", "-f", "%e %U %S %M", *map(str, command)]
    done = subprocess.run(command, capture_output=True, text=True)
    assert not done.returncode, done.stderr
    seconds, user, system, memory = map(float, done.stderr.split()[-4:])
    return np.array([seconds, user + system, memory / 1024])


def show(name, voxels, figures, places, true):
    errors = np.subtract(places, places[0]) - (true - true[0])
    seconds, cpu, memory = figures
    print(
        f"{name} | {voxels / 1e6:.0f} | {seconds:.2f} | {cpu:.2f} | {voxels / cpu / 1e6:.1f} | "
        f"{memory:.0f} | {abs(errors).max():.2f}",
        flush=True,
    )


def measure(folder, true, voxels, asked):
    words = COMMAND, "stitch", folder / "TileConfiguration.txt", "--quiet", "--overwrite"
    words += "--device", "cpu", "--device-memory", asked.device_memory
    cost(*words, "-o", folder / "found.txt")  # which also builds the kernels
    lines = (folder / "found.txt").read_text().splitlines()
    places = [line.split("(")[1].strip(" )").split(",") for line in lines if ".tif;" in line]
    figures = cost(*words, "-o", folder / "own.ome.zarr")
    show("spimray", voxels, figures, np.array(places, float)[:, ::-1], true)
    shutil.rmtree(folder / "own.ome.zarr")
    return figures


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tile", default="256x256x64", help="its sides along x, y and z")
    parser.add_argument("--grids", default="2x2,5x3,15x10", help="the peer takes only the first")
    parser.add_argument("--device-memory", default="256M")
    parser.add_argument("--no-peer", action="store_true")
    parser.add_argument("--as-peer", type=Path, help=argparse.SUPPRESS)
    asked = parser.parse_args()
    if asked.as_peer:
        return with_peer(asked.as_peer)

    shape = tuple(map(int, asked.tile.split("x")))[::-1]
    print("program | M voxels | s | CPU s | M voxels a CPU s | peak MiB | worst error in voxels")
    for index, grid in enumerate(asked.grids.split(",")):
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            true = write_tiles(folder, *map(int, grid.split("x")), shape)
            voxels = len(true) * np.prod(shape)
            own = measure(folder, true, voxels, asked)
            if index or asked.no_peer:
                continue
            # Dask has the cores; threads of BLAS beside it would only count against the peer.
            figures = cost(
                "env", "OPENBLAS_NUM_THREADS=1", sys.executable, __file__, "--as-peer", folder
            )
            about = json.loads((folder / "peer.json").read_text())
            figures[:2] -= about["imports"]
            show("multiview-stitcher, less its imports", voxels, figures, about["places"], true)
            print(f"of those CPU seconds, it registers for {about['registering']:.1f}")
            wall, cpu, _ = figures / own
            print(f"spimray is {wall:.0f} times as fast, and {cpu:.0f} times in CPU seconds")


if __name__ == "__main__":
    main()
