"""The small jobs that are swept. Each writes its inputs, and gives its command."""

import gzip
import os
import shutil
import subprocess
from dataclasses import dataclass, field

import numpy as np
import tifffile
from PIL import Image

from support import containers, czi, files, mosaics, nd2, phantoms, vendor_files
from support.paths import COMMAND

STACK = np.stack([phantoms.blobs((6, 12, 14), seed, width=2) for seed in (1, 2)], 1)  # ZCYX
VOLUME = STACK[:, 0]
STILL = "-o out.png --values values.tif --report report.json"
HOST, DEVICE = ("memory", "read", "write"), ("device-memory", "device-resources", "device-lost")
READING = ("memory", "read")
CPU = {"SPIMRAY_DEVICE": "cpu"}


@dataclass
class Scenario:
    command: str
    write: object = lambda: files.write_hyperstack("in.tif", STACK, "ZCYX")
    faults: tuple = HOST
    env: dict = field(default_factory=lambda: CPU)
    how: dict = field(default_factory=dict)  # for Sweep


def write_volume():
    files.write_hyperstack("in.tif", VOLUME)


def write_ome_tiff():
    metadata = {"axes": "ZCYX", "PhysicalSizeX": 0.5, "Channel": {"Name": ["a", "b"]}}
    tifffile.imwrite("in.ome.tif", STACK, metadata=metadata, compression="zlib")


def write_slices():
    containers.put("slices/notes.txt", b"not a slice")
    for z, plane in enumerate(VOLUME[:3]):
        files.write_stack(f"slices/z{z}.tif", plane)


def write_picture():
    write_volume()
    words = "render in.tif -q --device cpu --azimuth 30 --size 16x16 -o in.png"
    subprocess.run([COMMAND, *words.split()], check=True)


def write_nrrd():
    header = (
        "NRRD0004\ntype: uint16\ndimension: 3\nsizes: 14 12 6\nendian: little\nencoding: gzip\n\n"
    )
    containers.put("in.nrrd", header.encode() + gzip.compress(VOLUME.tobytes()))


def write_czi():
    xml = czi.document(dimensions='<Channels><Channel Name="GFP"/></Channels>')
    czi.write("in", czi.planes(VOLUME.reshape(3, 1, 2, 12, 14), "hi-lo"), xml, stamps=[0, 1, 5])


def write_nd2():
    loops, planes = [nd2.z_loop(6, dZStep=2.0)], [{"sDescription": name} for name in "ab"]
    nd2.write(
        "in", list(np.moveaxis(STACK, 1, -1)), loops, "packed", planes=planes, windows=[(1, 9)]
    )


def write_lif():
    vendor_files.write_lif("in", [vendor_files.lif_image(STACK, "ZCYX", {"X": 1e-6})])


def write_ndtiff():
    planes = [({"z": z, "channel": "ab"[c]}, STACK[z, c], {}) for z, c in np.ndindex(2, 2)]
    vendor_files.write_ndtiff("in", planes, {"PixelSize_um": 0.5}, per_file=2)


def write_nifti():
    write_czi()
    subprocess.run([COMMAND, "convert", "in", "-o", "in.nii.gz"], check=True)


def write_zip():
    containers.write_zarr("in.zarr", VOLUME, (4, 12, 14))
    shutil.make_archive("in", "zip", "in.zarr")


def write_lattice():
    containers.put("in/a_Settings.txt", vendor_files.lattice_settings())
    for c in range(2):
        files.write_stack(f"in/a_ch{c}_stack0000_0000001msecAbs.tif", STACK[:2, c])


def write_mesospim():
    noted = "[Pixelsize in um] 2\n[z_stepsize] 3\n[z_planes] 6\n[x_pixels] 12\n[y_pixels] 14\n"
    for c in range(2):
        containers.put(f"in/{c}.raw", VOLUME.tobytes())
        containers.put(f"in/{c}.raw_meta.txt", f"[Laser] {488 + c} nm\n{noted}".encode())


def write_imaris():
    containers.write_imaris("in.ims", VOLUME[None, None], (7, 6, 12))


def write_frames():
    """With an encoder that only copies its input to the file that its last word names."""
    containers.put("encoder", b'#!/bin/sh\nfor last; do :; done\nexec cat >"${last#file:}"\n')
    os.chmod("encoder", 0o755)
    os.mkdir("frames")
    for number in range(2):
        Image.fromarray((VOLUME[number] >> 8).astype(np.uint8)).save(f"frames/{number}.png")


def write_annotations():
    write_volume()
    containers.put("in.csv", b"track,t,x,y,z\n1,0,2,3,4\n1,1,9,9,2\n")
    containers.put("in.swc", b"1 1 2 9 1 1 -1\n2 3 9 2 1 1 1\n")
    containers.put(
        "in.xml", b'<Tracks><particle><detection t="0" x="5" y="5" z="0"/></particle></Tracks>'
    )


def write_tiles():
    tiles, stage, _ = mosaics.mosaic(mosaics.texture((12, 48, 64)), (1, 2), overlap=0.4)
    mosaics.write_listed(tiles, stage, "in.txt")


SCENARIOS = {
    "render": Scenario(f"render in.tif --azimuth 30 {STILL}", faults=HOST + DEVICE),
    "exact": Scenario(
        f"render in.tif --azimuth 30 --size 16x16 --exact --device-memory 64K {STILL}",
        lambda: files.write_hyperstack("in.tif", phantoms.blobs((24, 40, 40))),
        HOST + DEVICE,
    ),
    "gpu": Scenario(
        "render in.tif --azimuth 180 --window 0:30000 --values values.tif",
        write_volume,
        ("memory", *DEVICE),
        {"FAKE_GPU": "sound", "SPIMRAY_DEVICE": ""},
    ),
    "filter": Scenario(
        "filter in.tif -f gaussian -f otsu -f label -o out.tif --overwrite --measure objects.csv",
        write_volume,
        HOST + DEVICE,
    ),
    "restore": Scenario(
        "filter in.tif --voxel-size 0.3,0.3,1 -f destripe -o out.npy --overwrite"
        " -f deconvolve:na=1:wavelength=0.5:iterations=2",
        write_volume,
        ("memory", "device-lost"),
    ),
    "split": Scenario(
        "filter in.tif -f otsu -f fill-holes -f watershed --measure objects.csv",
        write_volume,
        ("memory", "device-lost"),
    ),
    "stitch": Scenario(
        "stitch in.txt -o out.ome.tif --overwrite --report links.json",
        write_tiles,
        (*HOST, "device-lost"),
    ),
    "annotations": Scenario(
        "render in.tif --mode iso --points in.xml --tracks in.csv --swc in.swc -o out.png",
        write_annotations,
        READING,
    ),
    "mesh": Scenario("mesh in.tif --iso 3000 --clip 1,1,0,20 -o out.glb"),
    "to-tiff": Scenario("convert in.ome.tif -o out.tif --overwrite", write_ome_tiff),
    "to-ome-tiff": Scenario("convert slices -o out.ome.tif --overwrite", write_slices),
    "to-zarr": Scenario("convert in.tif -o out.ome.zarr --overwrite"),
    # Without memory, Jansson drops a letter of a long key and says nothing.
    "to-shards": Scenario(
        "convert in.tif -o out.ome.zarr --overwrite --ome-zarr-version 0.5",
        faults=("read", "write"),
    ),
    "to-npy": Scenario(
        "convert in.zarr -o out.npy --overwrite",
        lambda: containers.write_zarr("in.zarr", VOLUME, (4, 12, 14)),
    ),
    "movie": Scenario(
        "movie in.tif --frames 2 --size 16x16 --resume -o frames/%d.png --report report.json",
        write_volume,
        HOST + DEVICE,
        how={"piecewise": True},
    ),
    "batch": Scenario(
        "render *.tif --each --size 16x16 -o out/{name}.png", write_volume, how={"piecewise": True}
    ),
    "scene": Scenario("render --scene in.png -o out.png --save-scene out.json", write_picture),
    "from-n5": Scenario(
        "convert in.n5/raw -o out.npy --overwrite",
        lambda: containers.write_n5("in.n5/raw", VOLUME, (4, 12, 14)),
    ),
    "from-nrrd": Scenario("convert in.nrrd -o out.npy --overwrite", write_nrrd),
    "from-czi": Scenario("convert in -o out.nii.gz --overwrite", write_czi),
    "from-nd2": Scenario("convert in -o out.nii --overwrite", write_nd2),
    "from-lif": Scenario("convert in -o out.ome.tif --overwrite", write_lif, READING),
    "from-ndtiff": Scenario("convert in -o out.ome.tif --overwrite", write_ndtiff, READING),
    "from-nifti": Scenario("convert in.nii.gz -o out.ome.tif --overwrite", write_nifti, READING),
    "from-lattice": Scenario("convert in -o out.ome.tif --overwrite", write_lattice, READING),
    "from-mesospim": Scenario("convert in -o out.ome.tif --overwrite", write_mesospim, READING),
    "from-zip": Scenario("convert in.zip -o out.npy --overwrite", write_zip, READING),
    # HDF5 dates its errors, and without TZ the C library takes new memory for each date.
    "from-imaris": Scenario(
        "convert in.ims -o out.ome.tif --overwrite",
        write_imaris,
        ("read",),
        {"TZ": "UTC"},
        {"leaky": "libhdf5"},
    ),
    "video": Scenario(
        "encode frames -o out.mp4", write_frames, env={"SPIMRAY_FFMPEG": "./encoder"}
    ),
    "over-input": Scenario(
        "convert in.tif -o ./in.tif", faults=("memory", "read"), how={"status": 2}
    ),
}
