"""Fuzzes the parsers, one target after another, each until its time is spent or it finds a fault.

The seeds, the corpus that grows from them, the logs and the findings stay in build/fuzz.
./dev fuzz damage --help tells of a trial of the whole command on damaged HDF5 files.
"""

import argparse
import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

from fuzz import seeds
from fuzz.recorder import OWN_TESTS
from support.paths import BUILD

FOLDER = BUILD / "fuzz"
COMMON = ["formats/common/dims.c", "formats/common/units.c"]
HDF5 = ["formats/tree/[hil]*.c", "formats/tree/annotations.c", "formats/bdv/*.c"]
# A target's function, and the files of lib/ whose words make its dictionary.
TARGETS = {
    "descriptions": ("source", ["formats/tiff/*.c", *COMMON]),
    "ome": ("source", ["formats/tiff/ome*.c", *COMMON]),
    "bdv": ("source", ["formats/bdv/*.c", *COMMON]),
    "zarr": ("source", ["formats/tree/*zarr*.c", "formats/tree/[af]*.c", "formats/common/*.c"]),
    "n5": ("source", ["formats/tree/n5.c", "formats/tree/formats.c", "formats/common/codec.c"]),
    "nrrd": ("source", ["formats/plain/nrrd.c"]),
    "npy": ("source", ["formats/plain/[nrs][pa]*.c", *COMMON]),
    **{name: ("source", [f"formats/**/{name}.c", f"formats/{name}/*.c"]) for name in OWN_TESTS},
    "instruments": ("source", ["formats/folder/schemes.c", "formats/folder/instruments/*.c"]),
    "volume_folders": ("source", ["formats/folder/*.c"]),
    "tiles": ("source", ["formats/tiles/*.c"]),
    "hdf5": ("hdf5", [*HDF5, "../tests/fuzz/hdf5_script.c", *COMMON]),
    "luxendo": ("luxendo", ["formats/tree/luxendo_metadata.c"]),
    "scene": ("scene", ["scene/*.c"]),
    "view": ("view", ["scene/options.c", "../viewer/web/view.c"]),
    "keyframes": ("keyframes", ["job/keyframes*.c", "scene/options.c"]),
    "filters": ("filters", ["filter/*.c"]),
    "tables": ("marks", ["formats/marks/*.c", *COMMON]),
    "trackmate": ("marks", ["formats/marks/trackmate.c", *COMMON]),
    "swc": ("marks", ["formats/marks/swc.c"]),
}
# The largest allocation that a file may rightly ask for is a TIFF tile of 2 GiB.
LIMITS = ["-max_len=24000", "-timeout=20", "-malloc_limit_mb=2049", "-rss_limit_mb=3000"]


def start(target, log):
    function, sources = TARGETS[target]
    corpus, words = FOLDER / "corpus" / target, FOLDER / f"{target}.dict"
    for folder in (corpus, FOLDER / "findings"):
        folder.mkdir(parents=True, exist_ok=True)
    words.write_text(seeds.dictionary(sources))
    command = [FOLDER / "bin/fuzz", corpus, FOLDER / "seeds" / target, f"-dict={words}", *LIMITS]
    command += [f"-artifact_prefix={FOLDER}/findings/{target}-", "-print_final_stats=1"]
    command += ["-reload=0", "-entropic_scale_per_exec_time=1"]
    settings = {"SPIMRAY_FUZZ": function, "UBSAN_OPTIONS": "print_stacktrace=1"}
    with log.open("w") as file:
        return subprocess.Popen(command, stderr=file, env={**settings, **os.environ})


def cpu_seconds(process):
    user, system = Path(f"/proc/{process.pid}/stat").read_text().split()[13:15]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def last(pattern, log):
    return ["0", *re.findall(pattern, log.read_text(errors="replace"))][-1]


def fuzz(target, seconds):
    """libFuzzer's own limit goes by the clock, which counts for little on a busy machine."""
    log, spent = FOLDER / f"{target}.log", 0
    with start(target, log) as process:
        while process.poll() is None:
            if (spent := cpu_seconds(process)) >= seconds:
                process.send_signal(signal.SIGUSR1)  # it ends after the current input
            time.sleep(0.5)
    runs, edges = last(r"executed_units: (\d+)", log), last(r"cov: (\d+)", log)
    outcome = f"FAULT: see {log}" if process.returncode else "no fault"
    print(f"{target:14} {spent:4.0f} s {runs:>8} inputs {edges:>5} edges  {outcome}", flush=True)
    return not process.returncode


def main():
    parser = argparse.ArgumentParser("./dev fuzz", description=__doc__)
    parser.add_argument("targets", nargs="*", metavar="TARGET", help=", ".join(TARGETS))
    parser.add_argument("--seconds", type=float, default=600, help="CPU time a target (600)")
    args = parser.parse_args()
    for target in set(args.targets) - set(TARGETS):
        parser.error(f"there is no target '{target}'; choose from {', '.join(TARGETS)}")
    if not (FOLDER / "seeds").exists():
        seeds.write_all(FOLDER / "new-seeds")
        (FOLDER / "new-seeds").rename(FOLDER / "seeds")
    passed = [fuzz(target, args.seconds) for target in args.targets or TARGETS]
    sys.exit(not all(passed))


if __name__ == "__main__":
    main()
