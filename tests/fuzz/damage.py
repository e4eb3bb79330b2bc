"""Damages HDF5 files at random, and counts how the command ends on them.

A zeroed block is what a broken copy leaves. Bytes change only outside the voxels, where the HDF5
library has to parse them.
"""

import argparse
import collections
import contextlib
import random
import re
import subprocess
import tempfile
from pathlib import Path

import h5py
import numpy as np

from support import containers, phantoms, vendor_files
from support.paths import BUILD

DATA = phantoms.noise((2, 2, 6, 12, 16))
PATIENCE_S = 20


def write_files():
    containers.write_imaris("a.ims", DATA, (8, 6, 12))
    volumes = {at: DATA[at] for at in np.ndindex(2, 2)}
    containers.write_bdv("bdv.h5", volumes, compression="gzip")
    about = vendor_files.luxendo_metadata([np.eye(3, 4)])
    vendor_files.write_luxendo("a.lux.h5", DATA[0, 0], about)
    with h5py.File("plain.h5", "w") as file:
        file["a"] = DATA[0, 0]
        file["a"].attrs.update(element_size_um=[2, 0.5, 0.5], axes="zyx")
    return sorted(Path().iterdir())


def metadata_of(path):
    """Where its bytes lie, but for those amid zeros, which are mostly unused."""
    content = np.fromfile(path, "u1")
    is_used = np.convolve(content != 0, np.ones(9), "same") > 0

    def leave_out_voxels(_, node):
        if isinstance(node, h5py.Dataset) and node.chunks:
            for chunk in map(node.id.get_chunk_info, range(node.id.get_num_chunks())):
                is_used[chunk.byte_offset :][: chunk.size] = False
        elif isinstance(node, h5py.Dataset) and node.id.get_offset():
            is_used[node.id.get_offset() :][: node.id.get_storage_size()] = False

    with h5py.File(path) as file:
        file.visititems(leave_out_voxels)
    return np.flatnonzero(is_used)


def damaged(content, metadata, kind, rng):
    content = bytearray(content)
    at = rng.randrange(len(content))
    if kind == "byte":
        content[rng.choice(metadata)] ^= rng.randrange(1, 256)
    elif kind == "block":
        block = slice(at // 512 * 512, at // 512 * 512 + rng.choice([512, 4096]))
        content[block] = bytes(len(content[block]))
    else:
        content[at:] = bytes(len(content) - at)
    return content


def convert(path):
    """The exit status, what is said, and all that comes out."""
    output = Path("out.ome.tif")
    output.unlink(missing_ok=True)
    try:
        command = [BUILD / "bin/spimray", "convert", path, "-o", output]
        done = subprocess.run(command, capture_output=True, timeout=PATIENCE_S)
    except subprocess.TimeoutExpired:
        return None, "", b""
    result = output.read_bytes() if output.exists() else b""
    return (
        done.returncode,
        done.stderr.decode(errors="replace"),
        re.sub(rb"uuid:[-\w]+", b"", result),
    )


def outcome(path, sound):
    status, said, result = convert(path)
    if status not in (0, 1, 2):
        return "hang" if status is None else "crash", said
    if status:
        return "error" if re.search(f"error: .*{path.name}", said) else "nameless error", said
    if result == sound[2]:
        return "no change", said
    return "silent change" if said == sound[1] else "warning", said


def main():
    parser = argparse.ArgumentParser("./dev fuzz damage", description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, help="more files to damage copies of")
    parser.add_argument("--trials", type=int, default=100, help="for each file and kind (100)")
    args = parser.parse_args()
    given = {path.name: path.read_bytes() for path in args.files}
    kept = BUILD / "fuzz/damaged"
    kept.mkdir(parents=True, exist_ok=True)
    counts = collections.defaultdict(collections.Counter)
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        for name, content in given.items():
            Path(name).write_bytes(content)
        for path in write_files():
            content, metadata, sound = path.read_bytes(), metadata_of(path), convert(path)
            for kind in ("byte", "block", "tail"):
                rng = random.Random(path.name + kind)
                for trial in range(args.trials):
                    path.write_bytes(damaged(content, metadata, kind, rng))
                    end, said = outcome(path, sound)
                    counts[kind][end] += 1
                    name = f"{end.replace(' ', '-')}-{kind}-{trial}-{path.name}"
                    if end not in ("error", "no change"):
                        (kept / name).write_bytes(path.read_bytes())
                    print(name, " ".join(said.split()))
    for kind, ends in counts.items():
        print(f"{kind}:", ", ".join(f"{count} {end}" for end, count in ends.most_common()))


if __name__ == "__main__":
    main()
