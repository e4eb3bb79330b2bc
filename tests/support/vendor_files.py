"""LIF, KLB, MRC, DeltaVision, NDTiff and Luxendo files, written from their specifications."""

import bz2
import itertools
import json
import struct
import zlib
from pathlib import Path

import h5py
import numpy as np

LIF_IDS = {"X": 1, "Y": 2, "Z": 3, "T": 4, "W": 5, "R": 6, "M": 10}


def lif_image(array, axes, steps=(), channels=(), more=""):
    """`steps` are in metres or seconds, by axis. `channels` are further attributes for each."""
    array, steps = np.ascontiguousarray(array), dict(steps)
    stride, size = dict(zip(axes, array.strides)), dict(zip(axes, array.shape))
    kind = f'DataType="{int(array.dtype.kind == "f")}" Resolution="{8 * array.itemsize}"'
    usual = 'ChannelTag="0" Min="0" Max="1" Unit="" LUTName="" IsLUTInverted="0" BitInc="0"'
    usual += ' NameOfMeasuredQuantity=""'
    described = "".join(
        f'<ChannelDescription {kind} BytesInc="{c * stride.get("C", 0)}" '
        f"{channels[c] if channels else usual}/>"
        for c in range(size.get("C", 1))
    )
    dimensions = "".join(
        f'<DimensionDescription DimID="{LIF_IDS[axis]}" NumberOfElements="{size[axis]}" '
        f'Origin="{5e-7 * (axis == "W")}" Length="{steps.get(axis, 0) * (size[axis] - 1)}" '
        f'Unit="{"s" if axis == "T" else "m"}" BitInc="0" BytesInc="{stride[axis]}"/>'
        for axis in sorted(set(axes) - {"C"}, key=LIF_IDS.get)
    )
    parts = f"<Channels>{described}</Channels><Dimensions>{dimensions}</Dimensions>"
    return f"<Image><ImageDescription>{parts}</ImageDescription>{more}</Image>", array.tobytes()


def lif_tile_scan(tiles, corners):
    """The corners are x and y in pixels of 0.5 µm."""
    places = "".join(f'<Tile PosX="{x / 2}e-6" PosY="{y / 2}e-6"/>' for x, y in corners)
    scan = f'<Attachment Name="TileScanInfo">{places}</Attachment>'
    return lif_image(tiles, "MZYX", {"X": 5e-7, "Y": 5e-7, "Z": 2e-6}, more=scan)


def write_lif(path, images, version=2):
    """The images lie in a folder, and an empty block comes first."""
    elements = "".join(
        f'<Element Name="i{i}"><Data>{xml}</Data>'
        f'<Memory Size="{len(data)}" MemoryBlockID="b{i}"/><Children/></Element>'
        for i, (xml, data) in enumerate(images)
    )
    for name in ("folder", "project"):
        elements = f'<Element Name="{name}"><Data/><Children>{elements}</Children></Element>'
    xml = f'<LMSDataContainerHeader Version="{version}">{elements}</LMSDataContainerHeader>'
    out = [struct.pack("<IIBI", 0x70, 2 * len(xml) + 5, 0x2A, len(xml)), xml.encode("utf-16-le")]
    for i, (_, data) in enumerate([("", b""), *images], -1):
        name = f"b{i}".encode("utf-16-le")
        head = struct.pack("<BQBI" if version == 2 else "<BIBI", 42, len(data), 42, len(name) // 2)
        out += [struct.pack("<II", 0x70, len(head + name)), head, name, data]
    Path(path).write_bytes(b"".join(out))
    return path


def write_klb(path, volume, block, compression=1, steps=(1, 1, 1, 1, 1)):
    """The array and its block run T, C, Z, Y, X, and the steps the other way."""
    pack = [bytes, bz2.compress, zlib.compress][compression]
    corners = itertools.product(*map(range, [0] * 5, volume.shape, block))
    blocks = [pack(volume[tuple(map(slice, at, np.add(at, block)))].tobytes()) for at in corners]
    kind = "u1 u2 u4 u8 i1 i2 i4 i8 f4 f8".split().index(volume.dtype.str[1:])
    fields = *volume.shape[::-1], *steps, kind, compression, *block[::-1]
    ends = np.cumsum(list(map(len, blocks)), dtype="<u8").tobytes()
    Path(path).write_bytes(struct.pack("<B5I5fBB256x5I", 2, *fields) + ends + b"".join(blocks))
    return path


def write_mrc(path, sections, mode, fields=(), extended=b""):
    """`fields` gives a format and its values for offsets in the header."""
    order, header = ">" if sections.dtype.byteorder == ">" else "<", bytearray(1024)
    sizes = sections.shape[2::-1]
    usual = {0: ("4i", *sizes, mode), 28: ("3i", *sizes), 52: ("3f", 90, 90, 90)}
    usual |= {64: ("3i", 1, 2, 3), 92: ("i", len(extended))}
    usual[208] = ("6s", b"MAP " + (b"\x11\x11" if order == ">" else b"DD"))
    for offset, (code, *values) in (usual | dict(fields)).items():
        struct.pack_into(order + code, header, offset, *values)
    Path(path).write_bytes(header + extended + sections.tobytes())
    return path


def write_deltavision(path, volume, order, seconds, wavelengths):
    """`order` is that of the sections, the slowest axis first."""
    turn = ["TCZ".index(axis) for axis in order]
    sections = volume.transpose(*turn, 3, 4).reshape(-1, *volume.shape[3:])
    extended = np.zeros((*volume.shape[:3], 2 + 14), volume.dtype.byteorder + "f4")
    extended[..., 3] = np.reshape(seconds, (-1, 1, 1))
    extended[..., 4:7] = 100, -200, 30
    fields = {28: ("3i", 1, 1, 1), 40: ("3f", 0.1, 0.1, 0.3), 96: ("h", -16224), 208: ("6s", b"")}
    fields |= {128: ("2h", 2, 14), 180: ("2h", len(volume), ["CTZ", "TZC", "TCZ"].index(order))}
    fields[196] = (f"{1 + len(wavelengths)}h", len(wavelengths), *wavelengths)
    return write_mrc(path, sections, 6, fields, extended.transpose(*turn, 3).tobytes())


def write_ndtiff(folder, planes, summary, per_file=1000, version=3):
    """`planes` are axes, pixels and metadata, in the order of their saving."""
    home = Path(folder, "Full resolution" if version == 2 else "")
    home.mkdir(parents=True)
    summary, index = json.dumps(summary).encode(), b""
    marks = [483729, version, *[3] * (version == 3), 2355492, len(summary)]
    for first in range(0, len(planes), per_file):
        name = f"run_NDTiffStack{f'_{first // per_file}' if first else ''}.tif"
        out, link = bytearray(struct.pack(f"<4sI{len(marks)}I", b"II*", 0, *marks) + summary), 4
        for axes, pixels, about in planes[first : first + per_file]:
            out += bytes(len(out) % 2)
            struct.pack_into("<I", out, link, len(out))
            (height, width), about = pixels.shape[:2], json.dumps(about).encode()
            link, start = len(out) + 2 + 6 * 12, len(out) + 2 + 6 * 12 + 4
            tags = {256: width, 257: height, 258: 8 * pixels.itemsize, 262: 1, 273: start}
            out += struct.pack("<H", 6)
            for tag, value in {**tags, 279: pixels.nbytes}.items():
                out += struct.pack("<HHII", tag, 4, 1, value)
            out += bytes(4) + pixels.tobytes() + about
            for text in (json.dumps(axes).encode(), name.encode()):
                index += struct.pack("<I", len(text)) + text
            kind, end = 2 if pixels.ndim == 3 else 4 * (pixels.itemsize - 1), start + pixels.nbytes
            index += struct.pack("<8I", start, width, height, kind, 0, end, len(about), 0)
        (home / name).write_bytes(out)
    (home / "NDTiff.index").write_bytes(index)
    return folder


def luxendo_metadata(steps, stamp="2021-04-19T14:45:38.073876Z", **about):
    """`steps` are matrices of three rows and four columns, the first applied first."""
    steps = [
        {"matrix": np.array(m)[:, :3].tolist(), "translation": [r[3] for r in m]} for m in steps
    ]
    about |= {"voxel_size_um": {"width": 0.5, "height": 0.5, "depth": 2}, "affine_to_sample": steps}
    return json.dumps(
        {"processingInformation": {**about, "acquisition": [{"time_stamps": [stamp]}]}}
    )


def write_luxendo(path, volume, metadata):
    """With a level that is a third as wide and half as high."""
    with h5py.File(path, "w") as file:
        file.create_dataset("Data", data=volume, chunks=(2, 4, 4))
        file["Data_3_2_1"] = volume[:, ::2, ::3]
        file["metadata"] = metadata
    return path


def lattice_settings(motion="Sample piezo", step=0.3, angle=31.5, binning=1, camera="C11440-22C"):
    """The lines of a Janelia lattice's Settings.txt that tell its geometry. A pixel is 0.1 µm."""
    movers = {"Sample piezo": "S PZT", "X stage": "X Stage", "Z galvo & DO XZ stage": "XZ stage"}
    moved = movers.get(motion, "Z PZT")
    lines = [
        f"{part} Offset, Interval (um), # of Pixels for Excitation (0) :\t"
        f"-12\t{step * (part == moved)}\t88"
        for part in ("X Galvo", "Z PZT", "S PZT", "X Stage", "XZ stage")
    ]
    lines += [f"Z motion :\t{motion}", f"Model :\t{camera}", f"Binning :\tX={binning} Y={binning} "]
    lines += ["[Detection optics]", "Magnification at Tiling Slit = 1.5", "Magnification = 65"]
    lines += ["[Sample stage]", f"Angle between stage and bessel beam (deg) = {angle:f}"]
    return "\r\n".join(lines).encode()
