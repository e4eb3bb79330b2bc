"""NIfTI, read and written, against nibabel."""

import gzip
from pathlib import Path

import nibabel
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.transform import Rotation

from support import czi, files, phantoms
from support.sources import Source, assert_reads, assert_refused, saved_windows

DATA = phantoms.noise((3, 2, 4, 5, 6))
VOLUME = DATA[0, 0]


def affine(turn=(0, 0, 0), sides=(0.5, 0.25, 2)):
    matrix = Rotation.from_rotvec(turn, degrees=True).as_matrix() * sides
    return nibabel.affines.from_matvec(matrix, [10, -20, 30])


def save(path, array, kind=nibabel.Nifti1Image, units=("micron", "sec"), change=None):
    image = kind(
        array.T, affine(), kind.header_class(endianness=array.dtype.str[0].strip("|") or "<")
    )
    image.set_data_dtype(array.dtype)
    image.header.set_xyzt_units(*units)
    if change:
        change(image)
    image.to_filename(path)
    return path


@pytest.mark.parametrize("kind", [nibabel.Nifti1Image, nibabel.Nifti2Image])
@pytest.mark.parametrize("name, dtype", [("a.nii", ">i2"), ("a.nii.gz", "<u2"), ("a.nii", "<f8")])
def test_both_versions_with_time_and_channels(kind, name, dtype):
    def pace(image):
        image.header["pixdim"][4] = 250
        image.header.extensions.append(nibabel.nifti1.Nifti1Extension("comment", b"a note"))

    save(name, DATA.swapaxes(0, 1).astype(dtype), kind, ("mm", "msec"), pace)
    source = assert_reads(name, DATA.astype(dtype[1:]))
    assert (source.format, source.voxel_size, source.interval) == ("nifti", (500, 250, 2000), 0.25)


def test_pairs_colours_and_streams_of_many_members():
    for name in ("a.hdr", "b.hdr.gz"):
        assert_reads(save(name, VOLUME, nibabel.Nifti1Pair), VOLUME)
    colors = DATA[:, 0].astype("u1")
    pixels = np.moveaxis(colors, 0, -1).copy().view([(name, "u1") for name in "RGB"])[..., 0]
    assert assert_reads(save("c.nii", pixels), colors).colors[0] == "#ff0000"
    content = Path(save("d.nii", VOLUME)).read_bytes()
    Path("d").write_bytes(b"".join(gzip.compress(content[i : i + 99]) for i in range(0, 999, 99)))
    assert_reads("d", VOLUME)


@pytest.mark.parametrize("stored, offered", [("i2", "f4"), ("i4", "f8")])
def test_slope_and_intercept_give_floats(stored, offered):
    values = VOLUME.astype(stored)
    save("a.nii", values, change=lambda image: image.header.set_slope_inter(0.25, -7))
    assert_reads("a.nii", nibabel.load("a.nii").get_fdata().T.astype(offered))


def test_no_unit_is_no_voxel_size():
    assert Source(save("a.nii", VOLUME, units=("unknown", "unknown"))).voxel_size == (0, 0, 0)


@pytest.mark.parametrize("form", ["sform", "qform"])
@pytest.mark.parametrize(
    "turn", [(0, 0, 0), (20, -30, 40), (180, 0, 0), (0, 170, 20), (5, 0, -160)]
)
def test_a_turned_and_mirrored_place_is_read_and_written(spimray, form, turn):
    wanted = affine(turn, (0.5, 0.25, -2))

    def place(image):
        image.set_sform(wanted if form == "sform" else None)
        image.set_qform(wanted if form == "qform" else affine())

    save("a.nii", VOLUME, units=("mm", "sec"), change=place)
    wanted[:3] *= 1000
    corner = spimray.json("info", "a.nii")["origin_um"]
    assert_allclose(corner, (wanted @ [-0.5, -0.5, -0.5, 1])[:3], atol=0.01)
    assert spimray("convert", "a.nii", "-o", "b.nii").stderr.count("warning") == 0
    written = nibabel.load("b.nii").header
    for matrix, code in (written.get_sform(coded=True), written.get_qform(coded=True)):
        assert_allclose(matrix, wanted, atol=0.01)
        assert code > 0


@pytest.mark.parametrize("name", ["a.nii", "a.nii.gz"])
def test_what_is_written_has_its_units_and_keeps_the_rest_for_us(spimray, name):
    about = '<Channels><Channel Name="GFP"/><Channel Name="RFP"/></Channels>'
    xml = czi.document(dimensions=about, display="<Channel><High>0.2</High></Channel>")
    czi.write("in", czi.planes(DATA)[1:], xml, stamps=[0, 2, 7])
    expected, before = DATA.copy(), Source("in")
    expected[0, 0, 0] = 0
    spimray("convert", "in", "-o", name)
    image = nibabel.load(name)
    assert_array_equal(np.asarray(image.dataobj).T.swapaxes(0, 1), expected)
    assert image.header.get_xyzt_units() == ("micron", "sec")
    assert image.header.get_zooms()[:4] == (0.5, 0.5, 2, 3.5)
    assert_array_equal(
        image.affine, nibabel.affines.from_matvec(np.diag([0.5, 0.5, 2]), [0.25, 0.25, 1])
    )
    after = assert_reads(name, expected)
    assert (after.names, after.times()) == (before.names, [0, 2, 7])
    assert_array_equal(after.padding(), before.padding())
    assert saved_windows(spimray, name) == [(0, 13107), None]
    assert spimray.json("info", name)["origin_um"] is None


def test_a_long_side_takes_version_2_and_many_pieces_make_one_stream(spimray):
    volume = phantoms.noise((3, 13, 40000))
    spimray("convert", files.write_stack("in.tif", volume), "-o", "a.nii.gz")
    image = nibabel.load("a.nii.gz")
    assert isinstance(image, nibabel.Nifti2Image) and image.header.get_xyzt_units()[0] == "unknown"
    assert gzip.decompress(Path("a.nii.gz").read_bytes()).endswith(volume.tobytes())
    assert_reads("a.nii.gz", volume)


def test_a_volume_that_another_program_moved_lies_where_that_put_it(spimray):
    save("turned.nii", VOLUME, change=lambda image: image.set_sform(affine((0, 0, 30))))
    for original in ("turned.nii", files.write_hyperstack("nowhere.tif", VOLUME)):
        spimray("convert", original, "--overwrite", "--voxel-size", "1,1,1", "-o", "a.nii")
        image = nibabel.load("a.nii")
        nibabel.Nifti1Image(image.dataobj, affine(), image.header).to_filename("b.nii")
        assert b"spimray=" in Path("b.nii").read_bytes()
        assert spimray.json("info", "b.nii")["origin_um"] == [10 - 0.25, -20 - 0.125, 30 - 1]


def test_labels_stay_labels(spimray):
    save("a.nii", VOLUME, change=lambda image: image.header.set_intent("label"))
    spimray("convert", "a.nii", "-o", "b.nii")
    assert nibabel.load("b.nii").header.get_intent()[0] == "label"


def test_a_truncated_file_gives_its_whole_planes_and_odd_ones_are_refused():
    content = Path(save("a.nii", VOLUME)).read_bytes()
    for cut in (content[:-1], gzip.compress(content, 0)[:-20]):
        Path("b").write_bytes(cut)
        assert "3 of 4 planes" in assert_reads("b", VOLUME[:3]).said
    assert_refused(save("c.nii", VOLUME.astype("c8")), "datatype 32")
