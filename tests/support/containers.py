"""Writers of Zarr 2, N5, BigDataViewer and Imaris, from their specifications."""

import bz2
import gzip
import json
import lzma
import struct
import zlib
from pathlib import Path

import h5py
import lz4.block
import numpy as np


def put(path, content):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_bytes(json.dumps(content).encode() if isinstance(content, dict) else content)


def chunks_of(array, sides):
    for index in np.ndindex(*(-(-n // side) for n, side in zip(array.shape, sides))):
        yield index, array[tuple(slice(i * s, (i + 1) * s) for i, s in zip(index, sides))]


def padded(part, sides):
    return np.pad(part, [(0, side - n) for n, side in zip(part.shape, sides)])


def zarr_header(path, shape, chunks, dtype, **changes):
    about = {"zarr_format": 2, "shape": shape, "chunks": chunks, "dtype": dtype, "order": "C"}
    about |= {"compressor": {"id": "zlib"}, "fill_value": 0, "filters": None, **changes}
    put(f"{path}/.zarray", about)


def write_zarr(path, array, chunks, separator=".", **changes):
    about = {"dimension_separator": separator, **changes}
    zarr_header(path, array.shape, chunks, array.dtype.str, **about)
    for index, part in chunks_of(array, chunks):
        key = separator.join(map(str, index))
        put(f"{path}/{key}", zlib.compress(padded(part, chunks).tobytes()))


def write_ome_zarr(path, levels, axes, transforms, **attributes):
    """`axes` is a list of (name, type, unit), and `transforms` has (scale, translation) a level."""
    datasets = []
    for index, (level, (scale, translation)) in enumerate(zip(levels, transforms)):
        write_zarr(f"{path}/level{index}", level, [min(n, 8) for n in level.shape], "/")
        steps = [{"type": "scale", "scale": scale}]
        steps += [{"type": "translation", "translation": translation}] if translation else []
        datasets.append({"path": f"level{index}", "coordinateTransformations": steps})
    axes = [dict(zip(("name", "type", "unit"), axis)) for axis in axes]
    put(f"{path}/.zgroup", {"zarr_format": 2})
    put(f"{path}/.zattrs", {"multiscales": [{"axes": axes, "datasets": datasets}], **attributes})


def java_lz4(data, size=100):
    stream = b""
    for block in [data[at : at + size] for at in range(0, len(data), size)] + [b""]:
        packed = lz4.block.compress(block, store_size=False)
        method, packed = (0x20, packed) if len(packed) < len(block) else (0x10, block)
        stream += b"LZ4Block" + struct.pack("<BIII", method, len(packed), len(block), 0) + packed
    return stream


N5_CODECS = {"raw": bytes, "gzip": gzip.compress, "bzip2": bz2.compress, "xz": lzma.compress}
N5_CODECS["lz4"] = java_lz4


def write_n5(path, array, block, codec="gzip", full_edges=False, **attributes):
    about = {"dimensions": array.shape[::-1], "blockSize": block[::-1], **attributes}
    about |= {"dataType": array.dtype.name, "compression": {"type": codec}}
    put(f"{path}/attributes.json", about)
    for index, part in chunks_of(array.astype(array.dtype.newbyteorder(">")), block):
        part = padded(part, block) if full_edges else part
        header = struct.pack(f">HH{part.ndim}I", 0, part.ndim, *part.shape[::-1])
        put(Path(path, *map(str, index[::-1])), header + N5_CODECS[codec](part.tobytes()))


def halved(volume):
    """The means of 2 x 2 blocks in y and x, whose sides must be even."""
    *outer, height, width = volume.shape
    blocks = volume.reshape(*outer, height // 2, 2, width // 2, 2)
    return blocks.mean((-3, -1)).astype(volume.dtype)


def bdv_xml(name, setups, times, registrations, missing=(), voxel="0.5 0.5 2", unit="µm"):
    """A setup is a dict of attributes, and registrations map (time, setup) to lists of 3 x 4."""
    kind = "n5" if name.endswith("n5") else "hdf5"
    xml = '<SpimData version="0.2"><BasePath type="relative">.</BasePath><SequenceDescription>'
    xml += f'<ImageLoader format="bdv.{kind}"><{kind} type="relative">{name}</{kind}></ImageLoader>'
    xml += "<ViewSetups>"
    for index, attributes in enumerate(setups):
        xml += f"<ViewSetup><id>{index}</id><voxelSize><unit>{unit}</unit><size>{voxel}</size>"
        listed = "".join(f"<{key}>{value}</{key}>" for key, value in attributes.items())
        xml += f"</voxelSize><attributes>{listed}</attributes></ViewSetup>"
    xml += '<Attributes name="channel"><Channel><id>1</id><name>mCherry</name></Channel>'
    xml += f'</Attributes></ViewSetups><Timepoints type="pattern"><integerpattern>{times}'
    xml += "</integerpattern></Timepoints><MissingViews>"
    xml += "".join(f'<MissingView timepoint="{t}" setup="{s}"/>' for t, s in missing)
    xml += "</MissingViews></SequenceDescription><ViewRegistrations>"
    for (time, setup), affines in registrations.items():
        xml += f'<ViewRegistration timepoint="{time}" setup="{setup}">'
        for affine in affines:
            numbers = " ".join(map(str, np.ravel(affine)))
            xml += f'<ViewTransform type="affine"><affine>{numbers}</affine></ViewTransform>'
        xml += "</ViewRegistration>"
    put(Path(name).with_suffix(".xml"), (xml + "</ViewRegistrations></SpimData>").encode())
    return str(Path(name).with_suffix(".xml"))


def write_bdv(name, volumes, stored_as=None, type_stated=False, **storage):
    """`volumes` maps (time, setup) to a volume. Each gets a second level, halved in x and y."""
    factors = [[1, 1, 1], [2, 2, 1]]
    if name.endswith("n5"):
        put(f"{name}/attributes.json", {"n5": "2.5.1"})
        for (time, setup), volume in volumes.items():
            put(f"{name}/setup{setup}/attributes.json", {"downsamplingFactors": factors})
            for level, array in enumerate([volume, halved(volume)]):
                write_n5(f"{name}/setup{setup}/timepoint{time}/s{level}", array, (4, 8, 8))
        return
    with h5py.File(name, "w") as file:
        for (time, setup), volume in volumes.items():
            if f"s{setup:02}" not in file:
                file[f"s{setup:02}/resolutions"] = np.array(factors, float)
            if type_stated:
                file[f"s{setup:02}"].attrs["dataType"] = volume.dtype.name
            for level, array in enumerate([volume, halved(volume)]):
                path, data = (
                    f"t{time:05}/s{setup:02}/{level}/cells",
                    array.view(stored_as or array.dtype),
                )
                file.create_dataset(path, data=data, chunks=True, **storage)


def set_letters(group, **attributes):
    for key, value in attributes.items():
        group.attrs[key] = np.frombuffer(str(value).encode(), "S1")


def hdf5_lz4(data, size=128):
    stream = struct.pack(">QI", len(data), size)
    for block in (data[at : at + size] for at in range(0, len(data), size)):
        packed = min(block, lz4.block.compress(block, store_size=False), key=len)
        stream += struct.pack(">I", len(packed)) + packed
    return stream


def write_imaris(path, data, extent, unit="um", chunk=(4, 8, 8)):
    """`data` is TCZYX. It is padded to whole chunks, and compressed with the LZ4 filter."""
    with h5py.File(path, "w") as file:
        for level, array in enumerate([data, halved(data)]):
            for t, c in np.ndindex(array.shape[:2]):
                group = file.create_group(
                    f"DataSet/ResolutionLevel {level}/TimePoint {t}/Channel {c}"
                )
                set_letters(group, **{f"ImageSize{a}": n for a, n in zip("ZYX", array.shape[2:])})
                shape = [-(-n // side) * side for n, side in zip(array.shape[2:], chunk)]
                how = {"chunks": chunk, "compression": 32004, "allow_unknown_filter": True}
                stored = group.create_dataset("Data", shape, array.dtype, **how)
                for index, part in chunks_of(padded(array[t, c], shape), chunk):
                    stored.id.write_direct_chunk(
                        np.multiply(index, chunk), hdf5_lz4(part.tobytes())
                    )
        ends = {f"ExtMin{i}": -10 for i in range(3)}
        ends |= {f"ExtMax{i}": side - 10 for i, side in enumerate(extent)}
        set_letters(file.create_group("DataSetInfo/Image"), Unit=unit, **ends)
        set_letters(
            file.create_group("DataSetInfo/Channel 1"), Name="RFP", Color="1.000 0.500 0.000"
        )
        stamps = ["2024-02-28 23:59:30.000", "2024-02-29 00:00:15.500", "2024-02-29 00:01:01.000"]
        times = {f"TimePoint{t + 1}": stamp for t, stamp in enumerate(stamps)}
        set_letters(file.create_group("DataSetInfo/TimeInfo"), **times)
