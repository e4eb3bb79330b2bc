"""A copy that has its full size from the start, and zeros where it has not got to."""

import gzip
from pathlib import Path

import nibabel
import numpy as np
import pytest
import tifffile

from support import czi, files, nd2, phantoms
from support.sources import assert_reads, assert_refused
from support.vendor_files import lif_image, write_lif, write_ndtiff

VOLUME = phantoms.noise((4, 8, 12)) | 1


def write_pages(volume):
    with tifffile.TiffWriter("a") as file:
        for plane in volume:
            file.write(plane, metadata=None)
    return "a"


WRITERS = {
    "czi": lambda volume: czi.write("a", czi.planes(volume[None, None])),
    "nd2": lambda volume: nd2.write("a", list(volume[..., None]), [nd2.z_loop(4)]),
    "pages": write_pages,
    "block": lambda volume: files.write_stack("a.tif", volume),
}


def stop_within(path, plane):
    content = Path(path).read_bytes()
    reached = content.index(plane.tobytes()) + plane.nbytes // 2
    Path("copy").write_bytes(content[:reached].ljust(len(content), b"\0"))
    return "copy"


@pytest.mark.parametrize("form", WRITERS)
def test_the_plane_that_turns_to_zeros_is_left_out(form):
    path = WRITERS[form](VOLUME)
    assert "truncated" in assert_reads(stop_within(path, VOLUME[2]), VOLUME[:2]).said
    assert_refused(stop_within(path, VOLUME[0]), "still being")


@pytest.mark.parametrize("form", WRITERS)
def test_a_whole_file_may_end_in_black(form):
    volume = VOLUME * (np.arange(4) < 2)[:, None, None]
    assert "truncated" not in assert_reads(WRITERS[form](volume), volume).said


def test_a_page_that_turns_to_zeros_starts_no_series():
    path = write_pages([*VOLUME[:2], *VOLUME[2:, :5]])
    assert assert_reads(stop_within(path, VOLUME[2, :5]), VOLUME[:2]).series == 1


def test_the_ndtiff_plane_that_turns_to_zeros_is_left_out():
    volume = VOLUME * (np.arange(4) < 3)[:, None, None].astype("u2")
    write_ndtiff("run", [({"z": z}, plane, {}) for z, plane in enumerate(volume)], {})
    assert assert_reads("run", volume).said == ""
    stack = "run/run_NDTiffStack.tif"
    Path(stop_within(stack, VOLUME[2])).replace(stack)
    assert "2 of the 4 planes" in assert_reads("run", VOLUME[:2]).said


@pytest.mark.parametrize("level", [0, 6])
def test_the_zeros_after_a_gzip_stream_decode_to_no_voxels(level):
    volume = phantoms.noise((8, 32, 32)) >> 9
    stream = gzip.compress(nibabel.Nifti1Image(volume.T, np.eye(4)).to_bytes(), level)
    Path("a").write_bytes(stream + bytes(70_000))
    assert "truncated" not in assert_reads("a", volume).said
    Path("a").write_bytes(stream[: len(stream) * 7 // 10].ljust(len(stream), b"\0"))
    assert "5 of 8 planes" in assert_reads("a", volume[:5]).said


def test_the_lif_image_that_turns_to_zeros_is_left_out():
    path = write_lif("a", [lif_image(VOLUME + 2 * i, "ZYX") for i in range(3)])
    assert "1 of its 3 series" in assert_reads(stop_within(path, VOLUME[2] + 2), VOLUME).said
