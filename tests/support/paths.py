"""Where the build and the real microscopy files are."""

import os
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("SPIMRAY_BUILD", ROOT / "build")).resolve()
COMMAND = BUILD / "bin" / "spimray"
MPI = BUILD / "bin" / "spimray-mpi"
FAULTY_COMMAND = BUILD / "bin" / "faulty-spimray"  # see tests/faults/runner.c
LIBRARY = BUILD / "lib" / "libspimray.so.0"
DATA = Path(os.environ.get("SPIMRAY_DATA", ROOT.parent / "shared" / "data")).resolve()
