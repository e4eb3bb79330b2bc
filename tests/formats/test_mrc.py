"""MRC and DeltaVision."""

import gzip
from pathlib import Path

import nibabel
import numpy as np
import pytest

from support import phantoms
from support.sources import Source, assert_reads, assert_refused
from support.vendor_files import write_deltavision, write_mrc

DATA = phantoms.noise((3, 2, 4, 5, 6))
VOLUME = DATA[0, 0]


@pytest.mark.parametrize(
    "mode, dtype", [(0, "i1"), (1, ">i2"), (2, ">f4"), (6, "<u2"), (12, "<f2")]
)
def test_a_voxel_is_the_cell_over_its_samples(mode, dtype):
    stored = (VOLUME >> 2).astype(dtype)
    write_mrc("a", stored, mode, {28: ("3i", 10, 20, 40), 40: ("3f", 1e4, 4e4, 2e5)}, bytes(80))
    Path("b").write_bytes(gzip.compress(Path("a").read_bytes()))
    for path in "ab":
        source = assert_reads(path, stored.astype("f4" if mode == 12 else dtype[-2:]))
        assert (source.format, source.voxel_size) == ("mrc", (0.1, 0.2, 0.5))


def test_bytes_have_no_sign_if_the_header_shows_that():
    stored = VOLUME.astype("u1")
    assert_reads(write_mrc("a", stored, 0, {76: ("2f", 0, 255), 208: ("6s", b"")}), stored)
    assert_reads(write_mrc("b", stored, 0, {152: ("2i", 1146047817, 0)}), stored)
    assert_reads(write_mrc("c", stored, 0, {152: ("2i", 1146047817, 1)}), stored.view("i1"))


def test_stacks_of_volumes_and_colours():
    stack = {28: ("3i", 6, 5, 4), 88: ("i", 401)}
    assert_reads(write_mrc("a", DATA[:, 0].reshape(-1, 5, 6), 6, stack), DATA[:, :1])
    colors = DATA[:, 0].astype("u1")
    assert assert_reads(write_mrc("b", np.moveaxis(colors, 0, -1), 16), colors).names[2] == "blue"


def test_permuted_axes_keep_their_order_and_get_their_place(spimray):
    """Columns run along z, rows along x and sections along y."""
    fields = {
        16: ("3i", 1, 2, 3),
        28: ("3i", 1, 1, 1),
        40: ("3f", 1e4, 2e4, 4e4),
        64: ("3i", 3, 1, 2),
    }
    assert assert_reads(write_mrc("a", VOLUME, 6, fields), VOLUME).voxel_size == (4, 1, 2)
    assert spimray.json("info", "a")["origin_um"] == [1.5 * 1, 2.5 * 2, 0.5 * 4]


@pytest.mark.parametrize("origin", [0, 3])
def test_the_origin_is_the_first_voxels_centre(spimray, origin):
    fields = {28: ("3i", 1, 1, 1), 40: ("3f", 1e4, 2e4, 4e4), 196: ("f", origin * 1e4)}
    spimray("convert", write_mrc("a", VOLUME, 6, fields), "-o", "a.nii")
    assert list(nibabel.load("a.nii").affine[:3, 3]) == [origin, 0, 0]


@pytest.mark.parametrize("order, dtype", [("CTZ", "<u2"), ("TZC", ">u2"), ("TCZ", "<u2")])
def test_deltavision_has_channels_times_and_a_stage(spimray, order, dtype):
    write_deltavision("a", DATA.astype(dtype), order, [1, 3, 9.5], [525, 632])
    source = assert_reads("a", DATA)
    assert (source.format, source.voxel_size) == ("deltavision", (0.1, 0.1, 0.3))
    assert (source.names, source.times()) == (["525 nm", "632 nm"], [0, 2, 8.5])
    assert spimray.json("info", "a")["origin_um"] == [100, -200, 30]


def test_deltavision_positions_are_not_passed_off_as_planes_or_times():
    marks = {96: ("h", -16224), 160: ("h", 100), 208: ("6s", b"")}
    assert_refused(write_mrc("a", VOLUME, 6, marks | {880: ("i", 2)}), "in panels")
    assert not assert_reads(write_mrc("a", VOLUME, 6, marks | {880: ("4s", b"Text")}), VOLUME).said
    marks |= {40: ("3f", 0.1, 0.1, 0.3), 128: ("2h", 0, 5), 180: ("h", 2)}
    for moved in (0.05, 80):
        stage = np.float32([[0, z, 100, 200 + moved * (z // 2), 30 + z] for z in range(4)])
        source = assert_reads(
            write_mrc("a", VOLUME, 6, marks, stage.tobytes()), VOLUME.reshape(2, 1, 2, 5, 6)
        )
        assert ("may be positions" in source.said) == (moved == 80)


def test_a_truncated_file_gives_its_whole_planes_and_odd_ones_are_refused():
    Path("b").write_bytes(Path(write_mrc("a", VOLUME, 6)).read_bytes()[:-1])
    assert "3 of 4 planes" in assert_reads("b", VOLUME[:3]).said
    assert Source("b").voxel_size == (0, 0, 0)
    assert_refused(write_mrc("c", VOLUME, 4), "mode 4")
    assert_refused(write_mrc("d", VOLUME, 6, {96: ("h", -16224), 196: ("h", 3)}), "4 sections")
