"""Writing OME-Zarr 0.5."""

from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import spimray as package
from support import files, phantoms
from support.containers import put, write_ome_zarr
from support.sources import Source, assert_reads

NEW = ("--ome-zarr-version", "0.5")
SPACE = [(name, "space", "micrometer") for name in "zyx"]


def test_other_programs_read_the_shards_and_the_labels(spimray, zarr_peer):
    """A chunk has 64 x 128 x 128 voxels, and a shard 4 x 8 x 8 chunks."""
    data = np.zeros((2, 1, 258, 3, 1030), "u1")
    data[0], data[1, 0, -1, 0, -1] = phantoms.noise(data.shape[1:], "uint8"), 7
    data[0, :, 64:128, :, 128:300] = 0
    np.save("long.npy", data)
    spimray("convert", "long.npy", *NEW, "-o", "long.ome.zarr")
    shards = [str(path)[18:] for path in sorted(Path("long.ome.zarr/0/c").glob("*/*/*/*/*"))]
    assert shards == ["0/0/0/0/0", "0/0/0/0/1", "0/0/1/0/0", "0/0/1/0/1", "1/0/1/0/1"]

    image = phantoms.noise((4, 6, 10))
    cells, size = (image % 5).astype("u4"), [([2, 0.5, 0.5], None)]
    about = {"version": "0.4", "colors": [{"label-value": 1, "rgba": [9, 8, 7, 255]}]}
    write_ome_zarr("old.zarr", [image], SPACE, size)
    write_ome_zarr("old.zarr/labels/cells", [cells], SPACE, size, **{"image-label": about})
    put("old.zarr/labels/.zattrs", {"labels": ["cells"]})
    spimray("convert", "old.zarr", *NEW, "-o", "new.ome.zarr")
    spimray("convert", "new.ome.zarr/labels/cells", *NEW, "-o", "cells.ome.zarr")
    spimray("convert", "new.ome.zarr", "-o", "back.ome.zarr")
    zarr_peer("read", Path.cwd())
    for name, voxels in {"long": data, "new": image, "cells": cells, "back": image}.items():
        assert_array_equal(np.load(f"{name}.ome.zarr.npz")["by_zarr"].squeeze(), voxels.squeeze())
    assert_reads("long.ome.zarr", data)
    for store in ("new", "back"):
        assert assert_reads(f"{store}.ome.zarr/labels/cells", cells).voxel_size == (0.5, 0.5, 2)
    own = files.read_json("new.ome.zarr/labels/cells/zarr.json")["attributes"]["ome"]
    assert own["image-label"] == {"colors": about["colors"], "source": {"image": "../../"}}
    assert "image-label" in files.read_json("cells.ome.zarr/zarr.json")["attributes"]["ome"]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("labels/zarr.json", {"node_type": "group"}),
        ("7/zarr.json", {"node_type": "group"}),
        ("0/zarr.json", {"shape": [1], "attributes": {"mine": 1}}),
        ("zarr.json", {"attributes": {"ome": {"plate": {}}}}),
    ],
)
def test_a_store_is_replaced_only_if_nothing_was_added(spimray, name, content):
    np.save("a.npy", phantoms.noise((2, 3, 4)))
    words = ("convert", "a.npy", "--overwrite", "-o", "a.zarr")
    for version in ("0.5", "0.4"):
        spimray(*words, "--ome-zarr-version", version)
    package.Source("a.npy").save("a.zarr", overwrite=True, ome_zarr_version="0.5")
    assert Source("a.zarr").format == "ome-zarr" and not Path("a.zarr/.zattrs").exists()
    put(f"a.zarr/{name}", content)
    assert "would be lost" in spimray(*words, status=2).stderr


def test_the_version_is_checked(spimray):
    np.save("a.npy", phantoms.noise((2, 3, 4)))
    for version, name, saying in [("3", "a.zarr", "0.4 or 0.5"), ("0.5", "a.tif", "no .ome.zarr")]:
        words = ("a.npy", "--ome-zarr-version", version, "-o", name)
        assert saying in spimray("filter", *words, "-f", "flip", status=2).stderr
