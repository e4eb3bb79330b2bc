"""Times reading a whole file into an array, beside the Python package that people use for it.

Each figure is the best of five runs in this process, with warm caches and without imports.
./dev bench readers installs the packages, and runs this with their Python.
"""

import contextlib
import io
import resource
import tempfile
import time

import czifile
import liffile
import mrcfile
import nd2
import ndstorage
import nibabel
import numpy as np
from pylibCZIrw import czi as libczi

import scenes
import spimray
from support import czi, vendor_files
from support import nd2 as nikon


def cpu_seconds():
    """With those of the processes that decode JPEG XR."""
    uses = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(use.ru_utime + use.ru_stime for use in uses)


def cost(read, path, total):
    runs = []
    for _ in range(5):
        start = time.perf_counter(), cpu_seconds()
        voxels = read(path)
        runs.append(np.subtract((time.perf_counter(), cpu_seconds()), start))
    assert np.sum(voxels, dtype="u8") == total, (read, path)
    return "{:.3f} | {:.3f}".format(*np.min(runs, 0))


def with_spimray(path):
    return spimray.Source(path).read()


def with_pylibczirw(path):
    with libczi.open_czi(path) as file:
        depth = file.total_bounding_box["Z"][1]
        return [file.read(plane={"Z": z, "C": 0}) for z in range(depth)]


def with_czifile(path):
    return czifile.imread(path)


def with_nd2(path):
    return np.ascontiguousarray(nd2.imread(path))  # it leaves the channels interleaved


def with_liffile(path):
    return liffile.imread(path)


def with_nibabel(path):
    return np.asarray(nibabel.load(path, mmap=False).dataobj)


def with_mrcfile(path):
    return mrcfile.read(path)


def with_ndstorage(path):
    with contextlib.redirect_stdout(io.StringIO()):
        dataset = ndstorage.Dataset(path)
    return [dataset.read_image(z=z) for z in dataset.axes["z"]]


def inputs(volume):
    """Each name, path and the readers to compare with."""
    for compression, depth in [(None, None), ("hi-lo", None), ("jxr", 16)]:
        path = czi.write("a.czi", czi.planes(volume[None, None, :depth], compression))
        name = {None: "CZI", "hi-lo": "CZI, zstd", "jxr": "CZI, JPEG XR, a quarter"}[compression]
        yield name, path, [with_pylibczirw, *[with_czifile] * (compression != "hi-lo")]
    tiles = [
        czi.subblock(plane[y : y + 288, x : x + 288], "hi-lo", X=x, Y=y, Z=z, M=m)
        for z, plane in enumerate(volume)
        for m, (y, x) in enumerate(np.array(list(np.ndindex(4, 4))) * 245)
    ]
    yield "CZI, zstd, 4 x 4 tiles", czi.write("a.czi", tiles), [with_pylibczirw]
    pairs = volume.reshape(-1, 2, *volume.shape[1:])
    for name, frames, compress in [
        ("ND2", volume[..., None], False),
        ("ND2, two channels", np.moveaxis(pairs, 1, -1), False),
        ("ND2, two channels, zlib", np.moveaxis(pairs, 1, -1), True),
    ]:
        loops = [nikon.z_loop(len(frames))]
        yield name, nikon.write("a.nd2", list(frames), loops, compress=compress), [with_nd2]
    image = vendor_files.lif_image(pairs, "ZCYX")
    yield "LIF, two channels", vendor_files.write_lif("a.lif", [image]), [with_liffile]
    for name, path in [("NIfTI", "a.nii"), ("NIfTI, gzip", "a.nii.gz")]:
        nibabel.Nifti1Image(volume.T, np.eye(4)).to_filename(path)
        yield name, path, [with_nibabel]
    yield "MRC", vendor_files.write_mrc("a.mrc", volume, 6), [with_mrcfile]
    planes = [({"z": z}, plane, {}) for z, plane in enumerate(volume)]
    yield "NDTiff", vendor_files.write_ndtiff("run", planes, {}), [with_ndstorage]


if __name__ == "__main__":
    print("| 128 MiB as | seconds | CPU seconds | beside | seconds | CPU seconds |")
    print("| --- " * 6 + "|")
    embryo = scenes.volume("embryo", 512).reshape(64, 1024, 1024)
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for name, path, peers in inputs(embryo):
            total = with_spimray(path).sum(dtype="u8")
            ours = cost(with_spimray, path, total)
            for peer in peers:
                theirs = cost(peer, path, total)
                print(f"| {name} | {ours} | {peer.__name__[5:]} | {theirs} |", flush=True)
