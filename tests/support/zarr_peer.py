"""The zarr and ome-zarr packages, as the other end of what spimray reads and writes.

They need a newer NumPy than the tests have, so this runs as a program in a Python of its own.
Arrays travel as .npy files beside the stores.
"""

import json
import sys
import warnings
from pathlib import Path

import numcodecs
import numpy as np
import zarr
from zarr import codecs


def layouts():
    for name in ("Blosc", "Zstd", "Zlib", "GZip", "BZ2", "LZMA", "LZ4"):
        yield f"v2-{name}", "u2", {"zarr_format": 2, "compressors": getattr(numcodecs, name)()}
    yield "v2-raw-big-endian", ">i4", {"zarr_format": 2, "compressors": None}
    yield "v2-fortran", "f8", {"zarr_format": 2, "order": "F", "fill_value": np.nan}
    yield "v2-shuffled", "f4", {"zarr_format": 2, "filters": [numcodecs.Shuffle(4)]}
    yield "v2-bool", "?", {"zarr_format": 2, "fill_value": True}
    for dtype in ("u1", "i1", "i2", "u4", "i8", "u8", "f2", "f4"):
        yield f"v3-{dtype}", dtype, {"fill_value": 7}
    yield "v3-infinite-fill", "f4", {"fill_value": -np.inf}
    yield "v3-big-endian", "u2", {"serializer": codecs.BytesCodec(endian="big"), "fill_value": 258}
    yield "v3-transposed", "u2", {"filters": [codecs.TransposeCodec(order=(1, 2, 0))]}
    yield "v3-checked", "u2", {"compressors": [codecs.GzipCodec(), codecs.Crc32cCodec()]}
    yield "v3-bit-shuffled", "u2", {"compressors": codecs.BloscCodec(shuffle="bitshuffle")}
    yield "v3-dotted", "u2", {"chunk_key_encoding": {"name": "default", "separator": "."}}
    yield "v3-old-keys", "u2", {"chunk_key_encoding": {"name": "v2", "separator": "."}}
    for place in ("start", "end"):
        shards = {"shape": (8, 16, 16), "index_location": place}
        yield f"v3-sharded-{place}", "u2", {"shards": shards, "fill_value": 9}


def write(folder):
    """The last planes are never written, so their chunks and shards are absent."""
    rng = np.random.default_rng(0)
    for name, dtype, how in layouts():
        shape, chunks = (19, 21, 23), (4, 8, 8)
        array = zarr.create_array(
            folder / f"{name}.zarr", shape=shape, chunks=chunks, dtype=dtype, **how
        )
        array[:11] = rng.integers(0, 2 if dtype == "?" else 120, (11, *shape[1:])).astype(dtype)
        np.save(folder / f"{name}.npy", array[:])


def read(folder):
    from ome_zarr.io import parse_url
    from ome_zarr.reader import Reader
    from ome_zarr_models import v04, v05

    for store in folder.glob("*.ome.zarr"):
        group = zarr.open_group(store, mode="r")
        models = v05 if group.metadata.zarr_format == 3 else v04
        models.Image.from_zarr(group)  # checks it, and its labels, against the specification
        if "image-label" in group.attrs.get("ome", group.attrs):
            models.ImageLabel.from_zarr(group)
        image = next(Reader(parse_url(store))())
        np.savez(f"{store}.npz", *map(np.asarray, image.data), by_zarr=group["0"][:])
        Path(f"{store}.json").write_text(json.dumps(image.metadata))


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    {"read": read, "write": write}[sys.argv[1]](Path(sys.argv[2]))
