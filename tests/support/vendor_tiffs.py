"""Writers of the vendors' TIFFs, with the habits that trouble general readers."""

import io
import json
import struct
from pathlib import Path

import numpy as np
import tifffile
from PIL import Image

SHORT, LONG, RATIONAL = 3, 4, 5
ASCII, DAY = 2, 86_400_000


class Tiff:
    """A little-endian TIFF whose entries are written just as they are given."""

    def __init__(self, preamble=b""):
        self.data, self.link = bytearray(b"II*\0\0\0\0\0" + preamble), 4

    def add(self, content):
        self.data += bytes(len(self.data) % 2)
        self.data += content
        return len(self.data) - len(content)

    def directory(self, plane, offsets, more=()):
        """`more` maps an id to (type, count, value or offset). Returns the directory's offset."""
        tags = {256: (LONG, 1, plane.shape[1]), 257: (LONG, 1, plane.shape[0]), 259: (SHORT, 1, 1)}
        tags |= {
            258: (SHORT, 1, plane.itemsize * 8),
            262: (SHORT, 1, 1),
            277: (SHORT, 1, len(offsets)),
        }
        for tag, values in {273: offsets, 279: [plane.nbytes] * len(offsets)}.items():
            packed = np.array(values, "<u4").tobytes()
            tags[tag] = (LONG, len(values), self.add(packed) if values[1:] else values[0])
        tags |= dict(more)
        entries = b"".join(struct.pack("<HHII", tag, *tags[tag]) for tag in sorted(tags))
        at = self.add(struct.pack("<H", len(tags)) + entries + bytes(4))
        struct.pack_into("<I", self.data, self.link, at)
        self.link = len(self.data) - 4
        return at


def lzw(plane):
    """Horizontal differences, compressed by Pillow."""
    stream = io.BytesIO()
    steps = np.diff(plane, prepend=plane.dtype.type(0))
    Image.fromarray(steps).save(stream, "TIFF", compression="tiff_lzw")
    page = tifffile.TiffFile(io.BytesIO(stream.getvalue())).pages[0]
    return stream.getvalue()[page.dataoffsets[0] :][: page.databytecounts[0]]


def write_lsm(path, data, compressed=False, stamps=(), places=()):
    """`data` is position, T, Z, C, Y, X. Voxels are 0.25 x 0.5 x 2 µm, and 7.5 s apart."""
    positions, times, depth, channels, height, width = data.shape
    tiff = Tiff()
    names = b"".join(struct.pack("<I", 4) + f"Ch{c}\0".encode() for c in range(channels))
    colors = bytes([0, 255, 0, 0, 255, 0, 128, 0, 0, 0, 255, 0][: 4 * channels])
    header = struct.pack(
        "<6I", 24 + len(colors + names), channels, channels, 24, 24 + len(colors), 0
    )
    block = bytearray(464)
    struct.pack_into("<7I", block, 0, 0x0400494C, len(block), width, height, depth, channels, times)
    struct.pack_into("<3d", block, 40, 0.25e-6, 0.5e-6, 2e-6)
    struct.pack_into("<Id", block, 108, tiff.add(header + colors + names), 7.5)
    struct.pack_into("<2I", block, 264, positions, 1)
    if stamps:
        listed = struct.pack(f"<2I{len(stamps)}d", 8 + 8 * len(stamps), len(stamps), *stamps)
        struct.pack_into("<I", block, 132, tiff.add(listed))
    if places:  # x, y, z in metres
        listed = struct.pack(f"<I{3 * len(places)}d", len(places), *np.ravel(places))
        struct.pack_into("<I", block, 376, tiff.add(listed))
    more = {34412: (1, len(block), tiff.add(block)), 284: (SHORT, 1, 2)}
    if channels > 1:  # behind an offset, even when the values would fit
        more[258] = (SHORT, channels, tiff.add(np.full(3, data.itemsize * 8, "<u2").tobytes()))
    if compressed:
        more |= {259: (SHORT, 1, 5), 317: (SHORT, 1, 2)}
    for page in data.reshape(-1, channels, height, width):
        strips = [tiff.add(lzw(plane) if compressed else plane.tobytes()) for plane in page]
        tiff.directory(page[0], strips, more)
        tiff.directory(np.zeros((2, 2), "u1"), [tiff.add(bytes(4))], {254: (LONG, 1, 1)})
    Path(path).write_bytes(tiff.data)


def write_stk(path, volume, z_step, milliseconds=0):
    """Pixels are 0.25 x 0.5 µm, stated in nm. `milliseconds` is a step, or each plane's time."""
    clock = milliseconds if np.ndim(milliseconds) else milliseconds * np.arange(len(volume))
    tiff = Tiff()
    sizes = [tiff.add(struct.pack("<II", nm, 2)) for nm in (500, 1000)]
    settings = [3, 1, 4, sizes[0], 5, sizes[1], 6, tiff.add(struct.pack("<I", 3) + b"nm\0")]
    records = [
        [z_step * 1000, 1, *divmod(2460000 * DAY + int(ms), DAY), 2460000, 0] for ms in clock
    ]
    more = {33628: (LONG, 4, tiff.add(np.array(settings, "<u4").tobytes()))}
    more[33629] = (RATIONAL, len(volume), tiff.add(np.array(records, "<u4").tobytes()))
    tiff.directory(volume[0], [1024], more)
    Path(path).write_bytes(tiff.data.ljust(1024, b"\0") + volume.tobytes())


def write_micromanager(path, planes, summary, crashed=False, elapsed=None, display=None):
    """`planes` maps (channel, z, time, position) to a plane, in the order of the pages. `elapsed`
    gives such a key its milliseconds."""
    text = json.dumps(summary).encode().ljust(400)
    index_at, count = 40 + len(text), 0 if crashed else len(planes)
    head = struct.pack("<8I", 54773648, index_at, 0, 0, 0, 0, 2355492, len(text)) + text
    tiff = Tiff(head + struct.pack("<II", 3453623, count) + bytes(20 * (len(planes) + 3)))
    for row, (key, plane) in enumerate(planes.items()):
        notes = json.dumps({"ElapsedTime-ms": elapsed(*key)}).encode().ljust(40) if elapsed else b""
        more = {51123: (ASCII, len(notes), tiff.add(notes))} if elapsed else {}
        directory = tiff.directory(plane, [len(tiff.data) + 2 + 12 * (8 + len(more)) + 4], more)
        tiff.add(plane.tobytes())
        struct.pack_into("<5I", tiff.data, index_at + 8 + 20 * row, *key, directory)
    if display:
        text = json.dumps(display).encode()
        at = tiff.add(struct.pack("<II", 347834724, len(text)) + text)
        struct.pack_into("<I", tiff.data, 20, at)
    Path(path).write_bytes(tiff.data)


def ome_xml(pixels, inside="", **root):
    attributes = [
        " ".join(f'{key}="{value}"' for key, value in part.items()) for part in (root, pixels)
    ]
    return (
        '<?xml version="1.0" encoding="UTF-8"?>'
        f'<OME xmlns="http://www.openmicroscopy.org/Schemas/OME/2016-06" {attributes[0]}>'
        f'<Image ID="Image:0"><Pixels ID="Pixels:0" {attributes[1]}>{inside}</Pixels></Image></OME>'
    )
