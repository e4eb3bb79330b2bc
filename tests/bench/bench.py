"""Measures spimray beside its peers, and prints the tables of docs/performance.md.

On a CPU the peer is VTK, and on a GPU the plain caster. Both sides of a ratio are measured in
turn, several times, and the medians are reported.
"""

import argparse
import importlib.util
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import numpy as np

import bandwidth
import scenes

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
BUILD = Path(os.environ.get("SPIMRAY_BUILD", ROOT / "build")).resolve()

SPIMRAY, FOLDER = BUILD / "bin" / "spimray", BUILD / "bench"
FRAMES = 24
LIT_OPACITY = 600

TARGETS = {
    ("cpu", 512): {"embryo": 8, "dense": 6, "unwindowed": 5},
    ("gpu", 1024): {"embryo": 10, "dense": 3, "unwindowed": 2},
    ("gpu", 2048): {"embryo": 20},
}

# Work on the tissue with the default window, and the speed-up to reach on a CPU and on a GPU. The
# peer makes its `max` frame of the same size and projection.
TISSUE_WORK = {
    "": (22, 3.2),
    "--perspective 40": (8, 1.85),
    "--deskew angle=31.8:step=1": (7.5, 1.2),
    "--interpolation nearest": (15, ""),
    "--size 400x300 --pixel-size auto": (15, ""),
    "--mode blend": (10, 1.6),
    "--mode attenuated": (10, 1.6),
    "--scale-bar --box": ("", 2.4),
}

# A scene, a mode, and the highest value that it ignores.
LIMITS = [
    *((scene, "max", low) for scene, (_, low) in scenes.VIEWS.items()),
    ("embryo", "iso --iso 800", 799),
    ("embryo", "blend --opacity 200", 130),
    ("dense", "mean", -1),
]

NUMPY_PEER = """
import sys, numpy, tifffile, PIL.Image
peaks = tifffile.imread(sys.argv[1]).max(0)
PIL.Image.fromarray((peaks * (255 / peaks.max())).astype(numpy.uint8)).save(sys.argv[2])
"""

# Only the marching is timed, with the voxels in memory as the floats that it wants.
MESH_PEER = """
import json, sys, time, tifffile, skimage.measure
voxels = tifffile.imread(sys.argv[1]).astype("float32")
start = time.perf_counter()
faces = skimage.measure.marching_cubes(voxels, float(sys.argv[2]))[1]
print(json.dumps({"s": time.perf_counter() - start, "triangles": len(faces)}))
"""


def run_json(*words):
    result = subprocess.run(list(map(str, words)), stdout=subprocess.PIPE, check=True)
    return json.loads(result.stdout)


def print_table(title, heading, rows):
    print(f"\n{title}\n")
    for cells in (heading, ["---"] * len(heading)):
        print("|", " | ".join(cells), "|")
    for row in rows:
        cells = (f"{cell:.3g}" if isinstance(cell, float) else str(cell) for cell in row)
        print("|", " | ".join(cells), "|", flush=True)


class Bench:
    def __init__(self, wish, repeats):
        listing = run_json(SPIMRAY, "devices", "--json", *(["--device", wish] if wish else []))
        self.device = next((device for device in listing if device["chosen"]), None)
        if not self.device:
            sys.exit("no usable device matches; see 'spimray devices'")
        self.on_gpu, self.repeats = self.device["type"] == "gpu", repeats
        self.device_flags = ["--device", self.device["index"], "--quiet"]

    def medians(self, *measurements):
        rounds = [[measure() for measure in measurements] for _ in range(self.repeats)]
        return [{key: median(r[key] for r in own) for key in own[0]} for own in zip(*rounds)]

    def ours(self, path, side, window, *options, spacing=(1, 1, 1)):
        result = run_json(
            *(SPIMRAY, "bench", path, "--json", "--frames", FRAMES, *self.device_flags),
            *("--elevation", scenes.ELEVATION, "--pixel-size", spacing[0]),
            *("--size", f"{side}x{side}", *options),
            *(("--window", "{}:{}".format(*window)) if window else ()),
        )
        return {key: result[key] for key in ("ms_per_frame", "kernel_ms")}

    def peer(self, path, side, window, spacing=(1, 1, 1), fov=0, opacity=0):
        view = (side, FRAMES, scenes.ELEVATION, *window)
        if self.on_gpu:
            caster = BUILD / "bin" / "plain-caster"
            return run_json(caster, path, self.device["name"], *view, spacing[2] / spacing[0])
        vtk = ("xvfb-run", "--auto-servernum", sys.executable, HERE / "vtk_peer.py")
        return run_json(*vtk, path, *view, *spacing, fov, opacity)

    def compare(self, name, target, *view, **how):
        ours, peer = self.medians(lambda: self.ours(*view, **how), lambda: self.peer(*view, **how))
        row = [name]
        for key in ("kernel_ms", "ms_per_frame") if self.on_gpu else ("ms_per_frame",):
            row += [ours[key], peer[key], peer[key] / ours[key]]
        return [*row, target]

    def max_rows(self, sizes):
        for n in sizes:
            targets = TARGETS.get((self.device["type"], n)) or dict.fromkeys(scenes.VIEWS, "")
            for name, target in targets.items():
                kind, low = scenes.VIEWS[name]
                view = scenes.file_of(kind, n, FOLDER), scenes.picture_side(n)
                yield self.compare(f"{name}, N = {n}", target, *view, (low, scenes.WINDOW_HIGH))
        brain = scenes.DATA / "volumes" / "fly_brain_8bit.tif"
        if brain.exists():
            spacing = run_json(SPIMRAY, "info", brain, "--json")["voxel_size_um"]
            yield self.compare(
                "fly brain", 1.2 if self.on_gpu else "", brain, 320, (0, 165), spacing=spacing
            )

    def print_max(self, sizes):
        if self.on_gpu:
            columns = ["kernel ms", "plain caster", "ratio", "frame ms", "plain caster", "ratio"]
        else:
            columns = ["ms a frame", "VTK", "ratio"]
        print_table("Mode max:", ["scene", *columns, "target"], self.max_rows(sizes))

    def automatic_window(self, path, *options):
        report = FOLDER / "report.json"
        words = SPIMRAY, "render", path, "--report", report, *options, *self.device_flags
        subprocess.run(list(map(str, words)), check=True)
        return json.loads(report.read_text())["windows"][0]

    def print_lit(self, n):
        """The camera turns, and the key light with it, so each frame has new shadows."""
        view = scenes.file_of("tissue", n, FOLDER), scenes.picture_side(n)
        lit = "--mode", "lit"
        if self.on_gpu:
            wide = "--size", "1920x1080", "--pixel-size", "auto"
            (ours,) = self.medians(lambda: self.ours(*view, None, *lit, *wide))
            heading, row = ["ms a frame at 1920 x 1080", "target"], [ours["ms_per_frame"], 5]
        else:
            window = self.automatic_window(view[0], *lit)
            both = self.medians(
                lambda: self.ours(*view, None, *lit),
                lambda: self.peer(*view, window, opacity=LIT_OPACITY),
            )
            ours, peer = (each["ms_per_frame"] for each in both)
            heading = ["ms a frame", "VTK, shaded", "ratio", "target"]
            row = [ours, peer, peer / ours, 2]
        print_table(f"Mode lit, tissue, N = {n}:", heading, [row])

    def print_tissue(self, n):
        view = scenes.file_of("tissue", n, FOLDER), scenes.picture_side(n)
        window = self.automatic_window(view[0])
        *ours, parallel, perspective = self.medians(
            *(lambda work=work: self.ours(*view, None, *work.split()) for work in TISSUE_WORK),
            *(lambda fov=fov: self.peer(*view, window, fov=fov) for fov in (0, 40)),
        )
        rows = []
        for (work, targets), own in zip(TISSUE_WORK.items(), ours):
            peer = (perspective if "perspective" in work else parallel)["ms_per_frame"]
            ms = own["ms_per_frame"]
            rows.append([f"`{work or 'max'}`", ms, peer, peer / ms, targets[self.on_gpu]])
        heading = ["work", "ms a frame", "the peer's `max`", "speed-up", "target"]
        print_table(f"Tissue with the default window, N = {n}:", heading, rows)

    def print_first_picture(self):
        rows = []
        for view in ("", "--azimuth 30 --elevation 20"):
            words = SPIMRAY, "render", "demo:", "-o", FOLDER / "picture.png", *view.split()

            def from_cold(words=words):
                with tempfile.TemporaryDirectory() as cache:
                    caches = f"POCL_CACHE_DIR={cache}", f"CUDA_CACHE_PATH={cache}"
                    return time_process(["env", *caches, *words, *self.device_flags])

            rows.append(
                [view or "none", self.medians(from_cold)[0]["s"], 1.2 if self.on_gpu else 2]
            )
        print_table("The first picture, with no kernel cached:", ["options", "s", "target"], rows)

    def print_modes(self, n):
        view = scenes.file_of("embryo", n, FOLDER), scenes.picture_side(n), (130, 3000)
        modes = ["max", "iso --iso 800", "blend --opacity 200"]
        times = self.medians(*(lambda m=m: self.ours(*view, "--mode", *m.split()) for m in modes))
        keys = ("kernel_ms", "ms_per_frame")
        rows = [
            [f"`{mode}`", *(x for key in keys for x in (own[key], own[key] / times[0][key]))]
            for mode, own in zip(modes, times)
        ]
        heading = ["mode", "kernel ms", "of max", "frame ms", "of max"]
        print_table(f"Other modes, embryo, N = {n} (target: at most 1.5 of max):", heading, rows)

    def limit_rows(self, n):
        """A ray caster must read at least the voxels above the value that its mode ignores."""
        for scene, mode, ignored in LIMITS:
            kind, low = scenes.VIEWS[scene]
            path = scenes.file_of(kind, n, FOLDER)
            view = path, scenes.picture_side(n), (low, scenes.WINDOW_HIGH), "--mode", *mode.split()
            ours, memory = self.medians(
                lambda view=view: self.ours(*view),
                lambda: {"rate": bandwidth.gpu_rate() if self.on_gpu else bandwidth.read_rate()},
            )
            needed = bandwidth.bytes_above(path, ignored)
            limit, ms = 1e3 * needed / memory["rate"], ours["kernel_ms"]
            name = f"`{mode.split()[0]}`, {scene}"
            yield [name, needed / 2**20, memory["rate"] / 1e9, limit, ms, limit / ms]

    def print_limits(self, n):
        heading = ["kernel", "MiB needed", "memory, GB/s", "limit, ms", "ms", "share"]
        print_table(f"Beside the memory's bandwidth, N = {n}:", heading, self.limit_rows(n))

    def print_file_to_png(self):
        """Whole processes, once the file and the kernels are cached."""
        picture = FOLDER / "picture.png"
        rows = []
        oblique = ["--azimuth", 30, "--elevation", 20]
        for n, label, view in (
            (1024, "1 GiB", []),
            (1024, "1 GiB, oblique view", oblique),
            (128, "2 MiB, oblique view", oblique),
        ):
            path = scenes.file_of("tissue" if scenes.TISSUE.exists() else "embryo", n, FOLDER)
            commands = (
                [SPIMRAY, "render", path, "-o", picture, *view, *self.device_flags],
                [sys.executable, "-c", NUMPY_PEER, path, picture],
            )
            for command in commands:
                time_process(command)
            ours, peer = self.medians(*(lambda c=c: time_process(c) for c in commands))
            rows.append([label, ours["s"], peer["s"], peer["s"] / ours["s"], round(ours["MiB"])])
        heading = ["file", "seconds", "tifffile + NumPy + Pillow", "ratio", "peak MiB"]
        print_table("From a file to a PNG (targets on a CPU: 1.5 and 1 at 1 GiB):", heading, rows)

    def print_meshes(self, n):
        rows = []
        for kind, level in (("embryo", 800), ("dense", 400)):
            path, mesh = scenes.file_of(kind, n, FOLDER), FOLDER / "mesh.ply"
            command = [SPIMRAY, "mesh", path, "--iso", level, "-o", mesh, "--quiet"]
            ours, peer = self.medians(
                lambda command=command: time_process(command),
                lambda words=(path, level): run_json(sys.executable, "-c", MESH_PEER, *words),
            )
            mesh.unlink()
            times = ours["s"], peer["s"], peer["s"] / ours["s"]
            rows.append([f"{kind} at {level}", peer["triangles"] / 1e6, *times, round(ours["MiB"])])
        heading = "mesh|million triangles|seconds|scikit-image|speed-up|peak MiB".split("|")
        print_table(f"From a file to a PLY, N = {n} (target: 3):", heading, rows)

    def print_points(self, n):
        path, table = scenes.file_of("embryo", n, FOLDER), FOLDER / "points.csv"
        places = np.random.default_rng(0).uniform(0, (n, n, n // 2), (10**6, 3))
        np.savetxt(table, places, "%.2f", ",", header="x,y,z", comments="")
        view = path, scenes.picture_side(n), (130, scenes.WINDOW_HIGH)
        rows = []
        for size in ([], ["--size", "1920x1080", "--pixel-size", "auto"]):
            times = self.medians(
                lambda size=size: self.ours(*view, *size),
                lambda size=size: self.ours(*view, *size, "--points", table),
            )
            rows.append([size[1] if size else f"{view[1]}²", *(x["ms_per_frame"] for x in times)])
        table.unlink()
        print_table("A million points:", ["picture", "ms without", "ms with"], rows)


def time_process(command):
    """A child's peak memory counts its parent's at the fork, so GNU time stands between them."""
    gnu_time = shutil.which("time")
    prefix = [gnu_time, "--format", "%M"] if gnu_time else []
    start = time.perf_counter()
    result = subprocess.run([*prefix, *map(str, command)], stderr=subprocess.PIPE, check=True)
    seconds = time.perf_counter() - start
    return {"s": seconds, "MiB": int(result.stderr.split()[-1]) / 1024 if gnu_time else 0}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", help="as for spimray; the best one by default")
    parser.add_argument("--sizes", type=int, nargs="+", help="N; 512 on a CPU, 1024 2048 on a GPU")
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()

    bench = Bench(arguments.device, arguments.repeats)
    sizes = arguments.sizes or ([1024, 2048] if bench.on_gpu else [512])
    print(f"Device: {bench.device['name']}, {bench.device['platform']} {bench.device['driver']}")
    if scenes.TISSUE.exists():
        bench.print_tissue(sizes[0])
        bench.print_lit(sizes[0])
    bench.print_first_picture()
    bench.print_max(sizes)
    bench.print_modes(sizes[0])
    if not bench.on_gpu or importlib.util.find_spec("cupy"):
        bench.print_limits(sizes[0])
    if not bench.on_gpu:
        bench.print_file_to_png()
    bench.print_points(512)
    bench.print_meshes(512)


if __name__ == "__main__":
    main()
