"""Writing inputs and reading outputs, without the library."""

import json
import struct
import zlib
from pathlib import Path

import numpy as np
import tifffile
from PIL import Image


def write_stack(path, volume, **how):
    tifffile.imwrite(path, volume, **{"photometric": "minisblack", **how})
    return path


def write_hyperstack(path, volume, axes="ZYX", pixel=0.5, **metadata):
    metadata = {"axes": axes, "unit": "um", "spacing": 2, **metadata}
    tifffile.imwrite(
        path, volume, imagej=True, resolution=(1 / pixel, 1 / pixel), metadata=metadata
    )
    return path


def write_one_directory(path, width, height, description="", voxels=b"", bits=8, compression=1):
    """A big-endian TIFF with one directory and one strip, whatever it claims. Returns the offset
    of the voxels, which end the file."""
    text, count = description.encode("latin-1") + bytes(8), 9
    text_at = 8 + 2 + 12 * count + 4
    voxels_at = text_at + len(text)
    strip_bytes = min(width * height * bits // 8 if compression == 1 else len(voxels), 2**32 - 1)
    longs = {256: width, 257: height, 273: voxels_at, 278: height, 279: strip_bytes}
    shorts = {258: bits, 259: compression, 262: 1}
    tags = [struct.pack(">HHII", tag, 4, 1, value) for tag, value in longs.items()]
    tags += [struct.pack(">HHIHxx", tag, 3, 1, value) for tag, value in shorts.items()]
    tags += [struct.pack(">HHII", 270, 2, len(text), text_at)]
    head = b"MM\0*" + struct.pack(">IH", 8, count) + b"".join(sorted(tags)) + bytes(4)
    Path(path).write_bytes(head + text + voxels)
    return voxels_at


def write_sparse_stack(path, shape, at, value=200):
    """A uint8 stack of zeros with one lit voxel, which takes no room on disk. It is laid out as
    ImageJ does past 4 GiB."""
    depth, height, width = shape
    start = write_one_directory(path, width, height, f"ImageJ=1.53t\nimages={depth}\n")
    with open(path, "r+b") as file:
        file.truncate(start + depth * height * width)
        file.seek(start + (at[2] * height + at[1]) * width + at[0])
        file.write(bytes([value]))
    return path


def read_json(path):
    return json.loads(Path(path).read_text())


def read_png(path):
    return np.asarray(Image.open(path))


def read_png_16(path):
    """Pillow drops the low byte of 16-bit colour. This undoes the Sub filter alone."""
    data, at, chunks = Path(path).read_bytes(), 8, {}
    while at < len(data):
        length, kind = struct.unpack_from(">I4s", data, at)
        chunks[kind] = chunks.get(kind, b"") + data[at + 8 : at + 8 + length]
        at += length + 12
    width, height, bits = struct.unpack_from(">IIB", chunks[b"IHDR"])
    rows = np.frombuffer(zlib.decompress(chunks[b"IDAT"]), np.uint8).reshape(height, -1)
    assert bits == 16 and (rows[:, 0] == 1).all()
    return np.cumsum(rows[:, 1:].reshape(height, width, -1), 1, np.uint8).view(">u2")
