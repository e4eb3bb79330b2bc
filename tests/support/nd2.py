"""Nikon ND2, in version 3's binary metadata or version 2's XML."""

import struct
import zlib
from pathlib import Path

import numpy as np

MAP_END = b"ND2 CHUNK MAP SIGNATURE 0000001!"


def binary(name, value):
    label = (name + "\0").encode("utf-16-le")
    if isinstance(value, dict | list):
        pairs = value.items() if isinstance(value, dict) else [("", each) for each in value]
        items = b"".join(binary(*pair) for pair in pairs)
        sizes = struct.pack("<IQ", len(value), 14 + len(label) + len(items))
        kind, data = 11, sizes + items + bytes(8 * len(value))
    elif isinstance(value, str):
        kind, data = 8, (value + "\0").encode("utf-16-le")
    elif isinstance(value, bytes):
        kind, data = 9, struct.pack("<Q", len(value)) + value
    else:
        kind, code = {bool: (1, "<?"), int: (2, "<i"), float: (6, "<d")}[type(value)]
        data = struct.pack(code, value)
    return bytes([kind, len(label) // 2]) + label + data


def xml(name, value):
    if isinstance(value, bytes):
        value = {f"_{i:02}": bool(flag) for i, flag in enumerate(value)}
    if isinstance(value, dict | list):
        pairs = value.items() if isinstance(value, dict) else [("no_name", each) for each in value]
        return f'<{name} runtype="CLxListVariant">{"".join(xml(*pair) for pair in pairs)}</{name}>'
    kind = {bool: "bool", int: "lx_int32", float: "double", str: "CLxStringW"}[type(value)]
    return f'<{name} runtype="{kind}" value="{str(value).lower() if kind == "bool" else value}"/>'


def as_xml(value):
    return f'<?xml version="1.0"?><variant version="1.0">{xml("no_name", value)}</variant>'.encode()


def time_loop(count, period_ms=0.0):
    about = {"uiCount": count, "dStart": 0.0, "dPeriod": period_ms, "dDuration": 0.0}
    return {"eType": 1, "uLoopPars": about}


def z_loop(count, **about):
    return {"eType": 4, "uLoopPars": {"uiCount": count, **about}}


def position_loop(points, valid):
    points = [dict(zip(["dPosX", "dPosY", "dPosZ"], map(float, point))) for point in points]
    about = {"uiCount": len(points), "bUseZ": True, "Points": points}
    return {"eType": 2, "uLoopPars": about, "pItemValid": bytes(valid)}


def write(path, frames, loops=(), form="binary", compress=False, times=None, **about):
    """`frames` are Y, X, C, or None for one that is missing. The loops run from the outermost.

    `about` goes into the picture's metadata, but for `planes` and `windows`.
    """
    height, width, channels = (model := next(each for each in frames if each is not None)).shape
    pitch = -(-width * channels * model.itemsize // 4) * 4
    sizes = {"uiWidth": width, "uiWidthBytes": pitch, "uiHeight": height, "uiComp": channels}
    sizes |= dict.fromkeys(["uiBpcInMemory", "uiBpcSignificant"], 8 * model.itemsize)
    sizes |= {"uiSequenceCount": len(frames), "eCompression": 0 if compress else 2}
    planes = about.pop("planes", [{"sDescription": ""}] * channels)
    planes = {"uiCount": len(planes), "sPlaneNew": {f"a{i}": each for i, each in enumerate(planes)}}
    windows = [{"uiMinSrc": low, "uiMaxSrc": high} for low, high in about.pop("windows", [])]
    picture = {"bCalibrated": True, "dCalibration": 0.5, "sPicturePlanes": planes, **about}
    experiment = None
    for loop in reversed(loops):
        experiment = {**loop, "ppNextLevelEx": [experiment]} if experiment else loop
    out, listed = bytearray(), bytearray()

    def add(name, data, spare=0):
        listed.extend(name + struct.pack("<QQ", len(out), len(data)))
        name = name.ljust(spare, b"\0")
        out.extend(struct.pack("<IIQ", 0x0ABECEDA, len(name), len(data)) + name + data)

    def describe(name, root, value):
        data = as_xml(value) if form == "xml" else binary(root, value)
        if form == "packed":
            data = b"L\0" + bytes(10) + zlib.compress(data)
        add(name.format("" if form == "xml" else "LV").encode(), data)

    version = b"Ver2.1" if form == "xml" else b"Ver3.0"
    add(b"ND2 FILE SIGNATURE CHUNK NAME01!", version.ljust(64, b"\0"))
    listed.clear()
    describe("ImageAttributes{}!", "SLxImageAttributes", sizes)
    describe("ImageMetadataSeq{}|0!", "SLxPictureMetadata", picture)
    if experiment:
        describe("ImageMetadata{}!", "SLxExperiment", experiment)
    if windows:
        display = {"m_bViewLut": True, "m_sLutParam": {"sCompLutParam": windows}}
        add(b"CustomDataVar|LUTDataV1_0!", as_xml(display))
    for number, frame in enumerate(frames):
        if frame is not None:
            rows = np.zeros((height, pitch), "u1")
            rows[:, : frame[0].nbytes] = np.ascontiguousarray(frame).reshape(height, -1).view("u1")
            data = zlib.compress(rows, 1) if compress else rows.tobytes()
            stamp = struct.pack("<d", 1e3 * times[number] if times else 0)
            # Nikon pads the name so that the pixels start a page, and some readers count on it.
            add(b"ImageDataSeq|%d!" % number, stamp + data, 4072 * (rows.size > 4096))
    add(b"ND2 FILEMAP SIGNATURE NAME 0001!", bytes(listed) + MAP_END + struct.pack("<Q", len(out)))
    Path(path).write_bytes(out)
    return path
