"""Zeiss CZI, written from its specification."""

import ctypes
import struct
import subprocess
from pathlib import Path

import numpy as np
import tifffile

TYPES = {("uint8", 2): 0, ("uint16", 2): 1, ("float32", 2): 2, ("uint8", 3): 3, ("uint16", 3): 4}
CODES = {None: 0, "jpeg": 1, "jxr": 4, "zstd0": 5, "zstd1": 6, "hi-lo": 6}


def zstd(data):
    library, room = ctypes.CDLL("libzstd.so.1"), ctypes.create_string_buffer(2 * len(data) + 99)
    return room[: library.ZSTD_compress(room, len(room), data, len(data), 1)]


def jpeg_xr(pixels):
    """Lossless, by libjxr's own program."""
    kind = {0: 2, 1: 3, 2: 8, 3: 9, 4: 10}[TYPES[pixels.dtype.name, pixels.ndim]]
    tifffile.imwrite("jxr.tif", pixels, photometric="rgb" if pixels.ndim == 3 else None)
    subprocess.run(
        ["JxrEncApp", "-i", "jxr.tif", "-o", "jxr.jxr", "-c", str(kind)],
        check=True,
        capture_output=True,
    )
    return Path("jxr.jxr").read_bytes()


def encoded(pixels, compression):
    if compression == "jxr":
        return jpeg_xr(pixels)
    data = (pixels[..., ::-1] if pixels.ndim == 3 else pixels).tobytes()
    if compression == "hi-lo":
        return b"\3\1\1" + zstd(data[::2] + data[1::2])
    if compression in ("zstd0", "zstd1"):
        return b"\1" * (compression == "zstd1") + zstd(data)
    return data


def subblock(pixels, compression=None, shrink=1, data=None, depth=1, **starts):
    """`pixels` are rows, perhaps of red, green and blue. `data` is stored in their place."""
    height, width = pixels.shape[0] // depth, pixels.shape[1]
    sizes = {"X": (width * shrink, width), "Y": (height * shrink, height), "Z": (depth, depth)}
    dims = b"".join(
        struct.pack("<4siifi", name.encode(), start, size, 0, stored)
        for name, start in {"X": 0, "Y": 0, "Z": 0, "C": 0, **starts}.items()
        for size, stored in [sizes.get(name, (1, 1))]
    )
    kind = TYPES[pixels.dtype.name, pixels.ndim]
    return kind, CODES[compression], dims, data or encoded(pixels, compression)


def planes(volume, compression=None, **starts):
    """The subblocks of an array of T, C, Z, Y, X."""
    return [
        subblock(volume[t, c, z], compression, T=t, C=c, Z=z, **starts)
        for t, z, c in np.ndindex(volume.shape[0], volume.shape[2], volume.shape[1])
    ]


def document(voxel_um=(0.5, 0.5, 2), image="", dimensions="", display=""):
    items = "".join(
        f'<Distance Id="{axis}"><Value>{side}e-6</Value></Distance>'
        for axis, side in zip("XYZ", voxel_um)
    )
    decoy = '<Scaling><Items><Distance Id="X"><Value>9</Value></Distance></Items></Scaling>'
    return (
        f"<ImageDocument><Metadata><Experiment>{decoy}</Experiment><Information><Image>{image}"
        f"<Dimensions>{dimensions}</Dimensions></Image></Information>"
        f"<Scaling><Items>{items}</Items></Scaling>"
        f"<DisplaySetting><Channels>{display}</Channels></DisplaySetting></Metadata></ImageDocument>"
    )


def segment(name, *parts):
    used = sum(map(len, parts))
    head = struct.pack("<16sqq", name.encode(), used + -used % 32, used)
    return b"".join([head, *parts, bytes(-used % 32)])


def write(path, subblocks, xml=None, stamps=(), part=0, acquisition=b"a"):
    """The metadata comes first and the directory last."""
    text, entries = (document() if xml is None else xml).encode(), []
    out = bytearray(544) + segment("ZISRAWMETADATA", struct.pack("<i252x", len(text)), text)
    for kind, code, dims, data in subblocks:
        entry = struct.pack("<2siqii6xi", b"DV", kind, len(out), part, code, len(dims) // 20) + dims
        head = (struct.pack("<iiq", 11, 0, len(data)) + entry).ljust(256, b"\0")
        out += segment("ZISRAWSUBBLOCK", head, b"<METADATA/>", data)
        entries.append(entry)
    attachments = 0
    if len(stamps):
        data = struct.pack(f"<ii{len(stamps)}d", 8 + 8 * len(stamps), len(stamps), *stamps)
        entry = struct.pack("<2s10xqi16x8s80s", b"A1", len(out), 0, b"CZTIMS", b"TimeStamps")
        out += segment("ZISRAWATTACH", struct.pack("<i12x128s112x", len(data), entry), data)
        attachments = len(out)
        out += segment("ZISRAWATTDIR", struct.pack("<i252x", 1), entry)
    own = acquisition + bytes([part])
    places = part, len(out), 544, 0, attachments
    out[:544] = segment(
        "ZISRAWFILE", struct.pack("<ii8x16s16siqqiq432x", 1, 0, acquisition, own, *places)
    )
    out += segment("ZISRAWDIRECTORY", struct.pack("<i124x", len(entries)), *entries)
    Path(path).write_bytes(out)
    return path
