"""Real microscopy files, against the values that their manifest states."""

import json

import numpy as np
import pytest
import tifffile
from numpy.testing import assert_allclose, assert_array_equal

from support.files import read_json, read_png


def test_every_file_gives_its_shape_type_voxel_size_and_sums(spimray, data):
    entries = read_json(data / "MANIFEST.json")
    assert len(entries) >= 45
    for entry in entries:
        run, truth = spimray("info", data / entry["open"], "--stats", "--json"), entry["truth"]
        info = json.loads(run.stdout)
        assert (info["shape"], info["dtype"]) == (truth["shape"], truth["dtype"]), entry["open"]
        for found, expected in zip(info["stats"], truth["t0"], strict=True):
            assert found == pytest.approx(expected, 1e-9), entry["open"]
        assert run.stderr or not entry.get("ambiguous"), entry["open"]
        if info["format"] == "scanimage":  # its header states 270 µm for the 64 pixels
            truth["voxel_size_um"] = [270 / 64, 270 / 64, None]
        assert info["voxel_size_um"] == pytest.approx(truth["voxel_size_um"], 1e-5), entry["open"]


def test_the_microscope_makers_files_give_theirs(spimray, data):
    entries = read_json(data / "vendor/MANIFEST.json")
    entries = [entry for entry in entries if entry["truth"]["t0"]]  # sidecars have no voxels
    assert len(entries) >= 28
    for entry in entries:
        info, truth = spimray.json("info", data / entry["open"], "--stats"), entry["truth"]
        assert (info["shape"], info["dtype"]) == (truth["shape"], truth["dtype"]), entry["open"]
        for found, expected in zip(info["stats"], truth["t0"], strict=True):
            assert found == pytest.approx(expected, 1e-9), entry["open"]
        assert info["voxel_size_um"] == pytest.approx(truth["voxel_size_um"], 1e-6), entry["open"]


def test_the_kidney_looks_the_same_from_tiff_and_from_bigdataviewer(spimray, data):
    for index, path in enumerate(
        ["volumes/kidney_mesospim_3ch.tif", "formats/bdv_kidney/kidney.xml"]
    ):
        view = ["--azimuth", 30, "--size", "160x160", "--color", "red,green,blue", "--window=auto"]
        spimray("render", data / path, *view, "-o", f"{index}.png")
    assert_allclose(read_png("0.png").astype(int), read_png("1.png"), atol=1)


def test_every_volume_is_well_exposed_by_its_automatic_window(spimray, data):
    volumes = sorted((data / "volumes").glob("*.tif"))
    assert len(volumes) >= 8
    for path in volumes:
        spimray("render", path, "--window", "auto", "-o", "out.png")
        brightness = read_png("out.png").max(-1)
        assert np.percentile(brightness, 5) < 40 and brightness.max() > 200, path.name
        assert (brightness > 25).mean() > 0.04 and (brightness == 255).mean() < 0.05, path.name


def test_the_fly_brain_is_exact_in_front_and_alike_in_both_forms(spimray, data):
    path, pictures = data / "volumes" / "fly_brain_8bit.tif", []
    for form in ("buffer", "image"):
        how = {"env": {"SPIMRAY_SAMPLING": form}}
        spimray("render", path, "--values", "v.tif", "--depth", "d.tif", **how)
        assert_array_equal(tifffile.imread("v.tif"), tifffile.imread(path).max(0))
        spimray("render", path, "--azimuth", 30, "--elevation", 20, "-o", "brain.png", **how)
        pictures.append(read_png("brain.png").astype(int))
    assert_allclose(*pictures, atol=2)
