"""Keeps what the script `python` has set from all children but further Pythons."""

import os
import sys

sys.executable = os.environ.get("SANITIZED_PYTHON", sys.executable)
os.environ["LD_PRELOAD"] = os.environ["SPIMRAY_BUILD"] + "/lib/libkeep_loaded.so"
os.environ["ASAN_OPTIONS"] = os.environ["ASAN_OPTIONS"].removesuffix(":detect_leaks=0")
