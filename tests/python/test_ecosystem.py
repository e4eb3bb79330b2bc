"""What analysts do with the package: data frames, workers, bars, editors and others' images."""

import pickle
import subprocess
import sys

import dask.array as da
import numpy as np
import pandas as pd
import pytest
import tifffile
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage

import spimray
from spimray._messages import with_keywords
from support import type_stubs

LABELS = np.zeros((6, 9, 12), np.int64)
LABELS[1:3, 2:5, 1:8], LABELS[4:, 6:, 9:] = 7, 2**40
CENTROIDS = np.array(ndimage.center_of_mass(LABELS > 0, ndimage.label(LABELS)[0], [1, 2])) + 0.5


def test_measurements_make_a_data_frame_and_still_answer_to_the_centroid():
    objects = spimray.measure(da.from_array(LABELS, chunks=4), spacing=(2, 1, 1))
    expected = CENTROIDS * (2, 1, 1)
    table = pd.DataFrame(objects)
    assert table["label"].tolist() == [7, 2**40]
    assert_allclose(table[["centroid_z", "centroid_y", "centroid_x"]], expected)
    for alike in (
        objects,
        pickle.loads(pickle.dumps(objects)),
        objects[["label", "centroid"]],
        objects[objects["voxels"] > 0],
        np.concatenate([objects[:1], objects[1:]]),
        np.sort(objects[::-1], order="label"),
    ):
        assert_allclose(alike["centroid"], expected)
        assert_allclose([row["centroid"] for row in alike], expected)
    assert objects["axis_directions"].shape == (2, 3, 3) and objects["means"].shape == (2, 1)
    objects["centroid"] += (1, 0, 0)
    assert_allclose(objects["centroid_z"], expected[:, 0] + 1)
    objects[0]["centroid"], objects[0]["voxels"] = (1, 2, 3), 4
    assert objects[0][["voxels", "centroid"]].item() == (4, 1, 2, 3)
    with pytest.raises(ValueError, match="centre"):
        objects["centre"]


def test_a_data_frame_of_measurements_marks_the_objects():
    objects, blank = spimray.measure(LABELS), np.zeros(LABELS.shape, np.uint16)
    rows, table = (
        spimray.render(blank, points=x).image for x in (CENTROIDS, pd.DataFrame(objects))
    )
    assert rows.any()
    assert_array_equal(table, rows)


def test_a_source_of_a_path_pickles_with_its_options_and_filters(volume, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tifffile.imwrite("a.tif", volume)
    stored = pickle.dumps(spimray.Source("a.tif", spacing=(3, 2, 1)).filter("flip:axis=x"))
    monkeypatch.chdir("/")
    source = pickle.loads(stored)
    assert source.spacing == (3, 2, 1)
    assert_array_equal(source[...], volume[..., ::-1])
    with pytest.raises(TypeError, match="borrows an array"):
        pickle.dumps(spimray.Source(volume).filter("flip:axis=x"))


def test_an_affine_map_places_an_array_as_napari_would(volume):
    """Its z runs along the world's x, and its x backwards along z."""
    affine = [[0, 0, -1, 50], [0, 2, 0, 7], [3, 0, 0, -4], [0, 0, 0, 1]]
    source = spimray.Source(volume, affine=affine)
    assert source.spacing == (3, 2, 1)
    assert_allclose(source.affine, affine)
    seen = spimray.render(source, pixel_size=1, interpolation="nearest").values[0]
    assert_array_equal(seen[::2, 1::3], volume.max(2).T)
    assert_allclose(spimray.Source(volume, spacing=2, origin=(0, 4, 6)).affine[:3, 3], (1, 5, 7))
    with pytest.raises(spimray.ArgumentError, match="flattens"):
        spimray.Source(volume, affine=np.diag([1, 0, 1, 1]))


def test_progress_shows_a_bar_only_when_asked(volume, capsys):
    spimray.filter(volume, "flip:axis=x", progress=False)
    assert capsys.readouterr().err == ""
    spimray.filter(volume, "flip:axis=x", progress=True)
    assert "100%|" in capsys.readouterr().err.rstrip().split("\r")[-1]


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("cubes (--voxel-size sets it)", "cubes (spacing= sets it)"),
        ("; --pixel-size 0.25 gives more", "; pixel_size=0.25 gives more"),
        ("as in --grid 3x2 --overlap 10%, or", "as in grid='3x2' overlap='10%', or"),
        ("(--deskew none leaves it raw)", "(deskew='none' leaves it raw)"),
        ("give --deskew angle=30:axis=x, and", "give deskew='angle=30:axis=x', and"),
        ("such as --pattern 'a --size{z}'", "such as pattern='a --size{z}'"),
        ("; --exact shows them all", "; exact=True shows them all"),
        ("option 'pixel-size': bad", "option 'pixel_size': bad"),
        ("'spimray movie --resume' completes it", "'spimray movie --resume' completes it"),
        ("the camera's 'a --size 3.tif' lacks --iso", "the camera's 'a --size 3.tif' lacks iso="),
        ("give --voxel-size x,y,z", "give spacing=(z, y, x)"),
    ],
)
def test_messages_speak_of_keywords(message, expected):
    assert with_keywords(message) == expected


def test_other_programs_words_lead_to_ours(volume):
    with pytest.raises(spimray.ArgumentError, match="did you mean 'max'"):
        spimray.render(volume, mode="MIP")
    with pytest.raises(spimray.ArgumentError, match="did you mean 'color'"):
        spimray.render(volume, cmap="gray")


def test_the_stubs_follow_the_tables():
    for path, text in type_stubs.stubs().items():
        assert path.read_text() == text, "run ./dev docs"


def test_a_type_checker_knows_filters_and_options(tmp_path, pytestconfig):
    (tmp_path / "script.py").write_text(
        "import spimray\n"
        "spimray.render(spimray.filters.top_hat(0, size=3), mode='max', scale_bar=True, device=0)\n"
        "spimray.render(0, azimut=3)\n"
        "spimray.filters.gaussian(0, sigmas=3)\n"
    )
    mypy = [sys.executable, "-m", "mypy", "lib/python", tmp_path / "script.py"]
    said = subprocess.run(mypy, cwd=pytestconfig.rootpath, capture_output=True, text=True).stdout
    errors = [line for line in said.splitlines() if "script.py" in line and "error" in line]
    assert len(errors) == 2 and '"azimut"' in errors[0] and '"sigmas"' in errors[1], said
