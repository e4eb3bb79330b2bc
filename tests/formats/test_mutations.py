"""A file with changed bytes is read or refused, and nothing worse.

SPIMRAY_MUTATIONS raises the number of trials, as for a run under the sanitizers. HDF5 files are
left out, since it is the HDF5 library that parses them.
"""

import contextlib
import gzip
import os
import random
import re
import shutil
from pathlib import Path

import numpy as np
import pytest

from support import containers, czi, files, nd2, phantoms, vendor_files, vendor_tiffs
from support.library import LibraryError
from support.sources import Source

DATA = phantoms.noise((2, 2, 2, 4, 4)) // 9000
NUMBERS = [b"0", b"-1", b"1", b"3", b"1e30", b"4194304", b"2147483647", b"0.5", b"9" * 19]
WORDS = [bytes(4), b"\xff" * 4, b"\xff\xff\xff\x7f", b"\1\0\0\0", b"\0\0\1\0"]


def write(kind, stores):
    """Returns what to open. All files in the folder are open to change."""
    volume, pages = DATA[0, 0], DATA.reshape(-1, 4, 4)
    match kind:
        case "imagej":
            about = {"Labels": ["a", "b"] * 4, "LUTs": [np.ones((3, 256), "u1")] * 2}
            files.write_hyperstack("in", DATA, "TZCYX", **about)
        case "shaped":
            files.write_stack("in", DATA, tile=(16, 16), compression="zlib")
        case "ome":
            files.write_stack("in", DATA, ome=True, metadata={"axes": "TCZYX", "PhysicalSizeX": 2})
        case "scanimage":
            lines = "SI.hChannels.channelSave = [1;2]\nSI.hStackManager.numSlices = 2\n"
            files.write_stack("in", pages, software=lines, metadata=None)
        case "lsm" | "lzw":
            vendor_tiffs.write_lsm("in", DATA[None], kind == "lzw")
        case "stk":
            vendor_tiffs.write_stk("in", pages, 2)
        case "micromanager":
            planes = {(c, z, t, 0): DATA[t, c, z] for t, c, z in np.ndindex(2, 2, 2)}
            vendor_tiffs.write_micromanager("in", planes, {"Frames": 2, "ChNames": ["a", "b"]})
        case "folder":
            for t, c in np.ndindex(2, 2):
                files.write_stack(f"t{t}_c{c}.tif", DATA[t, c])
            return "."
        case "zarr":
            axes = [(name, "space", "micrometer") for name in "zyx"]
            steps = [([2, 1, 1], [0, 0, 0]), ([2, 2, 2], [0, 0.5, 0.5])]
            containers.write_ome_zarr("in", [volume, containers.halved(volume)], axes, steps)
        case "v3-sharded-end" | "v3-transposed" | "v2-LZ4":
            shutil.copytree(stores / f"{kind}.zarr", "in")
        case "bdv":
            containers.write_bdv("in.n5", {(0, 0): volume, (1, 0): volume})
            return containers.bdv_xml("in.n5", [{"channel": 1}], "0-1", {(0, 0): [np.eye(4)[:3]]})
        case "n5":
            containers.write_n5("in", volume, (2, 2, 4), "lz4")
        case "nrrd":
            text = b"NRRD0004\ntype: ushort\nsizes: 4 4 8\nencoding: gz\nspacings: 1 1 2\n"
            Path("in").write_bytes(text + b"line skip: 0\nbyte skip: 0\n\n" + gzip.compress(pages))
        case "czi":
            czi.write("in", czi.planes(DATA, "hi-lo"), stamps=[0, 1])
        case "nd2":
            nd2.write("in", list(pages[..., None]), [nd2.time_loop(4), nd2.z_loop(2)])
        case "lif":
            vendor_files.write_lif("in", [vendor_files.lif_image(DATA, "MCZYX")])
        case "klb":
            vendor_files.write_klb("in", DATA, (1, 1, 2, 4, 4), 2)
        case "deltavision":
            vendor_files.write_deltavision("in", DATA, "CTZ", [0, 1], [525, 632])
        case "ndtiff":
            vendor_files.write_ndtiff("in", [({"z": z}, pages[z], {}) for z in range(8)], {})
        case "npy":
            np.save("in.npy", np.asfortranarray(DATA))
            return "in.npy"
    return "in"


def mutated(content, rng):
    at, numbers = rng.randrange(len(content)), list(re.finditer(rb"\d+", content))
    match rng.randrange(5):
        case 0:
            return content[:at]
        case 1:
            return content[:at] + rng.choice(WORDS) + content[at + 4 :]
        case 2 | 3 if numbers:
            start, end = rng.choice(numbers).span()
            return content[:start] + rng.choice(NUMBERS) + content[end:]
    return content[:at] + rng.randbytes(1) + content[at + 1 :]


TIFFS = "imagej shaped ome scanimage lsm lzw stk micromanager folder"
MAKERS = "czi nd2 lif klb deltavision ndtiff"


@pytest.mark.parametrize(
    "kind", f"{TIFFS} {MAKERS} zarr v3-sharded-end v3-transposed v2-LZ4 bdv n5 nrrd npy".split()
)
def test_a_changed_file_is_read_or_refused(kind, peer_stores):
    path, rng = write(kind, peer_stores), random.Random(kind)
    parts = sorted(part for part in Path().rglob("*") if part.is_file())
    parts += [part for part in parts if re.search("json|zarray|zattrs|xml", part.name)] * len(parts)
    trials, refused = int(os.environ.get("SPIMRAY_MUTATIONS", "40")), 0
    for _ in range(trials):
        content = (part := rng.choice(parts)).read_bytes()
        part.write_bytes(mutated(content, rng))
        refused += 1
        with contextlib.suppress(LibraryError, UnicodeDecodeError):  # a message may quote bytes
            source = Source(path)
            source.box(0, 0, (0, 0, 0), np.minimum(source.shape[2:], 24).tolist())
            last = [side - 1 for side in source.shape]
            source.box(*last[:2], last[2:], source.shape[2:])
            refused -= 1
        part.write_bytes(content)
    assert 0 < refused < trials
