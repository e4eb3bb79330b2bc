"""Real microscopy files, against the values that their manifest states."""

import numpy as np
import pytest
import tifffile
from numpy.testing import assert_allclose, assert_array_equal

from support.files import read_json, read_png


def plain_tiffs(data):
    entries = read_json(data / "MANIFEST.json")
    return [e for e in entries if e["kind"] in ("tiff", "imagej") and not e.get("ambiguous")]


def test_every_tiff_gives_its_shape_type_voxel_size_and_sums(spimray, data):
    assert len(plain_tiffs(data)) >= 18
    for entry in plain_tiffs(data):
        info, truth = spimray.json("info", data / entry["open"], "--stats"), entry["truth"]
        assert (info["shape"], info["dtype"]) == (truth["shape"], truth["dtype"]), entry["open"]
        assert info["voxel_size_um"] == pytest.approx(truth["voxel_size_um"], 1e-5), entry["open"]
        for found, expected in zip(info["stats"], truth["t0"], strict=True):
            assert found == pytest.approx(expected, 1e-9), entry["open"]


def test_every_volume_is_well_exposed_with_no_options(spimray, data):
    volumes = sorted((data / "volumes").glob("*.tif"))
    assert len(volumes) >= 8
    for path in volumes:
        spimray("render", path, "-o", "out.png")
        brightness = read_png("out.png").max(-1)
        assert np.percentile(brightness, 5) < 40 and brightness.max() > 200, path.name
        assert (brightness > 25).mean() > 0.04 and (brightness == 255).mean() < 0.03, path.name


def test_the_fly_brain_is_exact_in_front_and_alike_in_both_forms(spimray, data):
    path, pictures = data / "volumes" / "fly_brain_8bit.tif", []
    for form in ("buffer", "image"):
        how = {"env": {"SPIMRAY_SAMPLING": form}}
        spimray("render", path, "--values", "v.tif", "--depth", "d.tif", **how)
        assert_array_equal(tifffile.imread("v.tif"), tifffile.imread(path).max(0))
        spimray("render", path, "--azimuth", 30, "--elevation", 20, "-o", "brain.png", **how)
        pictures.append(read_png("brain.png").astype(int))
    assert_allclose(*pictures, atol=2)
