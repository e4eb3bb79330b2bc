"""Times a 120-frame MP4 beside its parts, and prints the times of docs/performance.md.

Encoding alone is the movie's own ffmpeg command, fed the same frames from a file. Loading is a
movie of one PNG. Each time is the median of several runs in turn.
"""

import argparse
import os
import resource
import subprocess
import time
from statistics import median

import scenes
from bench import FOLDER, SPIMRAY, print_table, run_json

FRAMES = 120
RECORDER = '#!/bin/sh\nprintf "%s\\n" "$@" >movie.words\ncat >movie.raw\n'


def timed(*words, **how):
    """Seconds on the clock, and of all cores."""
    start, before = time.perf_counter(), resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(list(map(str, words)), cwd=FOLDER, check=True, **how)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.perf_counter() - start, sum(after[:2]) - sum(before[:2])


def encode_alone():
    *words, _ = (FOLDER / "movie.words").read_text().splitlines()
    with open(FOLDER / "movie.raw", "rb") as frames:
        return timed("ffmpeg", *words, "movie.mp4", stdin=frames)


def row(name, view, repeats):
    movie = (SPIMRAY, "movie", *view, "--frames")
    timed(*movie, FRAMES, "-o", "movie.mp4", env={**os.environ, "SPIMRAY_FFMPEG": "./movie.sh"})
    rounds = []
    for _ in range(repeats):
        loading = timed(*movie, 1, "-o", "movie.%d.png")[0]
        bench = run_json(SPIMRAY, "bench", *view, "--frames", FRAMES, "--json")
        whole = timed(*movie, FRAMES, "-o", "movie.mp4")
        rounds.append((loading, bench["ms_per_frame"] * FRAMES / 1e3, *encode_alone(), *whole))
    loading, casting, encoding, encoding_cpu, whole, whole_cpu = map(median, zip(*rounds))
    ratio = (whole - loading) / max(casting, encoding)
    return name, loading, casting, encoding, whole, ratio, encoding_cpu, whole_cpu


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=512, help="N of the embryo")
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    n, side = arguments.size, scenes.picture_side(arguments.size)
    embryo = (scenes.file_of("embryo", n, FOLDER), "--size", f"{side}x{side}", "--pixel-size", 1)
    views = {
        f"embryo, N = {n}, {side}²": (*embryo, "--window", "130:3000"),
        "demo, 800x480": (
            "demo:",
            "--size",
            "800x480",
            "--pixel-size",
            0.8,
            "--window",
            "130:2500",
        ),
    }
    (FOLDER / "movie.sh").write_text(RECORDER)
    (FOLDER / "movie.sh").chmod(0o755)
    common = ("--elevation", scenes.ELEVATION, "--quiet")
    try:
        print_table(
            f"A turntable of {FRAMES} frames, in seconds:",
            "scene|loading|casting|encoding|movie|ratio|CPU: encoding|CPU: movie".split("|"),
            (row(name, (*view, *common), arguments.repeats) for name, view in views.items()),
        )
    finally:
        for path in FOLDER.glob("movie.*"):
            path.unlink()


if __name__ == "__main__":
    main()
