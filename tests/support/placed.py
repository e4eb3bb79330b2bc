"""Files that state where they lie, from their formats' specifications. Triples are x, y, z."""

from pathlib import Path

import numpy as np
import tifffile

from support.containers import bdv_xml, write_bdv, write_ome_zarr

SPACE = [(name, "space", "micrometer") for name in "zyx"]


def write_staged(path, volumes, places, voxel=(0.5, 0.5, 2), unit="µm"):
    """An OME-TIFF with a series at each stage position."""
    with tifffile.TiffWriter(path, ome=True) as file:
        for volume, place in zip(volumes, places):
            plane = {f"Position{a}": [float(at)] * len(volume) for a, at in zip("XYZ", place)}
            plane |= {f"Position{a}Unit": [unit] * len(volume) for a in "XYZ"}
            sizes = {f"PhysicalSize{a}": side for a, side in zip("XYZ", voxel or ())}
            about = {"axes": "ZYX", "Plane": plane, **sizes}
            file.write(volume, photometric="minisblack", metadata=about)
    return path


def write_translated(path, volume, scale, centre=None):
    write_ome_zarr(path, [volume], SPACE, [(list(scale)[::-1], centre and list(centre)[::-1])])
    return path


def write_nrrd(path, volume, *lines):
    sizes = " ".join(map(str, volume.shape[::-1]))
    head = ["NRRD0004", "type: uint16", "endian: little", "dimension: 3", f"sizes: {sizes}"]
    text = "\n".join([*head, "encoding: raw", *lines, "", ""])
    Path(path).write_bytes(text.encode() + np.asarray(volume, "<u2").tobytes())
    return path


def write_placed_inputs():
    """What the scenes in stored/v1/placed show."""
    z, y, x = np.indices((8, 16, 24))
    volume = (100 * x + 40 * y * (z % 3) + 900 * ((x // 4 + y // 4 + z // 2) % 2)).astype(np.uint16)
    turn = [[0, -1, 0, 40], [1, 0, 0, -8], [0, 0, 2, 6]]
    views = {(0, 0): [[[1, 0, 0, 12], [0, 1, 0, 3], [0, 0, 2, 0]]], (0, 1): [turn]}
    write_bdv("views.h5", dict.fromkeys(views, volume))
    bdv_xml("views.h5", [{"angle": 0}, {"angle": 1}], "0", views, voxel="1 1 2")
    write_staged("tiles.ome.tif", [volume] * 2, [(500, 70, 9), (491, 74, 9)])
    write_translated("coarse.zarr", volume[::2, ::2, ::2], (1, 1, 4), (520, 70, 9))
    write_nrrd("mirrored.nrrd", volume, "space directions: (-1,0,0) (0,1,0) (0,0,2)")
