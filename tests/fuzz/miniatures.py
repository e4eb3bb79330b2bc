"""Small inputs of the kinds that the recorded tests have only in large, or open by other ways.

Each function writes to the current folder, and yields what to open.
"""

from pathlib import Path

import h5py
import numcodecs
import numpy as np
from PIL import Image

from support import containers, files
from support.containers import put

VOLUME = np.arange(16, dtype="u2").reshape(2, 2, 4)
SPACE = [(name, "space", "micrometer") for name in "zyx"]


def bigdataviewer():
    views = [(time, setup) for time in (0, 1) for setup in (0, 1, 2)]
    containers.write_bdv("in.n5", dict.fromkeys(views, VOLUME))
    setups = [{"channel": 0, "tile": 0}, {"channel": 1, "tile": 0}, {"channel": 0, "tile": 1}]
    moves = {view: [np.eye(3, 4) + np.eye(3, 4, 3) * sum(view)] for view in views[:4]}
    xml = Path(containers.bdv_xml("in.n5", setups, "0-1:1", moves, missing=[(1, 1)]))
    text = xml.read_text()
    for times in ("<integerpattern>0,1</integerpattern>", "<last>1</last>", "<id>0</id><id>1</id>"):
        xml.write_text(text.replace("<integerpattern>0-1:1</integerpattern>", times))
        yield xml
    yield "in.n5"


def zarr_collections():
    steps = [([2, 1, 1], [0, 5, 9]), ([2, 2, 2], [0, 5.5, 9.5])]
    levels, about = [VOLUME, containers.halved(VOLUME)], {"channels": [{"color": "00FF00"}]}
    for image in ("plate/A/0", "plate/A/1", "converted/0", "converted/1"):
        containers.write_ome_zarr(image, levels, SPACE, steps, omero=about)
    put("plate/.zattrs", {"plate": {"wells": [{"path": "A"}]}})
    put("plate/A/.zattrs", {"well": {"images": [{"path": "0"}, {"path": "1"}]}})
    put("converted/.zattrs", {"bioformats2raw.layout": 3})
    yield from ("plate", "converted")


def hdf5_filters():
    data = VOLUME.tobytes()
    chunks = {32000: b"\3" + data[:4] + b"\xe0\x13\3", 32004: containers.hdf5_lz4(data)}
    codecs = {307: numcodecs.BZ2(), 32001: numcodecs.Blosc(), 32015: numcodecs.Zstd()}
    chunks |= {number: codec.encode(data) for number, codec in codecs.items()}
    for number, chunk in chunks.items():
        with h5py.File("in", "w") as file:
            how = {"chunks": VOLUME.shape, "compression": number, "allow_unknown_filter": True}
            stored = file.create_dataset("a", VOLUME.shape, "u2", **how)
            stored.id.write_direct_chunk((0, 0, 0), chunk)
        yield "in"


def hdf5_storages():
    put("raw", VOLUME.tobytes())
    ways = [{"shuffle": True}, {"scaleoffset": 0, "fillvalue": 3}, {"fletcher32": True}]
    for way in [*({"chunks": (2, 2, 3), **way} for way in ways), {"external": "raw"}]:
        with h5py.File("in", "w") as file:
            about = file.create_dataset("a", data=VOLUME, **way).attrs
            about.update(axes=list("zyx"), resolution=[2, 1, 1], units="nm", offset=[0, 4, 8])
        yield "in"
    layout = h5py.VirtualLayout((4, 2, 4), "u2")
    layout[:2], layout[2:] = (h5py.VirtualSource(name, "a", VOLUME.shape) for name in ("in", "."))
    with h5py.File("all", "w") as file:
        file.create_virtual_dataset("g/s0", layout)
        file["a"] = h5py.ExternalLink("in", "a")
    yield "all"


def tiffs():
    yield files.write_stack("in", VOLUME, resolution=(4000, 4000), resolutionunit="centimeter")
    yield files.write_stack("in", VOLUME, byteorder=">", bigtiff=True)
    yield files.write_stack("in", VOLUME.astype("i8"), tile=(16, 16), compression="zlib")
    files.write_one_directory("in", 4, 2, "ImageJ=1\nspacing=3\n", bytes(12), bits=12)
    yield "in"
    for mode, compression in [("YCbCr", "raw"), ("YCbCr", "jpeg"), ("LA", "raw"), ("1", "group4")]:
        Image.new(mode, (8, 8)).save("in", "TIFF", compression=compression)
        yield "in"


def tile_lists():
    for name in "ab":
        np.save(name, VOLUME)
    for lines in (
        "dim = 3\na.npy; ; (0, 0, 0)\nb.npy; 0; (2.5, -1, 1)",
        '# a\r\n"a.npy"; ; (1, 2)',
    ):
        put("in.txt", lines.encode())
        yield "in.txt"
    Path("in.txt").unlink()
    moves = {(0, setup): [np.eye(3, 4) + np.eye(3, 4, 3) * setup] for setup in (0, 1)}
    xml = Path(containers.bdv_xml("in.n5", [{"tile": 0}, {"tile": 1}], "0", moves))
    mapping = (
        '<FileMapping view_setup="{}" series="0" channel="0"><file>{}.npy</file></FileMapping>'
    )
    loader = (
        f'"spimreconstruction.filemap2"><files>{"".join(map(mapping.format, "01", "ab"))}</files>'
    )
    xml.write_text(xml.read_text().replace('"bdv.n5">', loader))
    yield xml


WRITERS = [bigdataviewer, tile_lists, zarr_collections, hdf5_filters, hdf5_storages, tiffs]
