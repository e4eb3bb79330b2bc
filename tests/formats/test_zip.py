"""Zarr within a ZIP file."""

import zipfile
from pathlib import Path
from unittest import mock

import pytest

from support import containers, phantoms
from support.sources import Source, assert_reads, assert_refused

VOLUME = phantoms.noise((4, 6, 8))


def zipped(folder, prefix="", method=zipfile.ZIP_STORED):
    with zipfile.ZipFile("a.zip", "w", method) as archive:
        for path in sorted(Path(folder).rglob("*")):
            archive.write(path, Path(prefix, path.relative_to(folder)))
    return "a.zip"


@pytest.mark.parametrize("method", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED])
@pytest.mark.parametrize("prefix, limit", [("", 2**31), ("scans/in.ome.zarr", 50)])
def test_it_opens_as_its_folder_does(peer_stores, method, prefix, limit):
    """Past the limit, sizes and offsets are in the fields of ZIP64."""
    axes = [(name, "space", "micrometer") for name in "zyx"]
    steps = [([2, 1, 1], [0, 0, 0]), ([2, 2, 2], [0, 0.5, 0.5])]
    containers.write_ome_zarr("in", [VOLUME, containers.halved(VOLUME)], axes, steps)
    with mock.patch("zipfile.ZIP64_LIMIT", limit):
        source = assert_reads(zipped("in", prefix, method), VOLUME)
        assert (source.format, source.voxel_size, source.levels) == ("ome-zarr", (1, 1, 2), 2)
        assert source.said == ""
        shards = peer_stores / "v3-sharded-end.zarr"
        assert_reads(zipped(shards, prefix, method), Source(shards).read())


def test_groups_are_listed_and_the_last_of_a_name_counts():
    containers.write_zarr("in/volumes/raw", VOLUME, VOLUME.shape)
    for group in ("in", "in/volumes"):
        containers.put(f"{group}/.zgroup", {"zarr_format": 2})
    assert "'volumes/raw'" in assert_reads(zipped("in"), VOLUME).said
    containers.write_zarr("again", VOLUME + 1, VOLUME.shape)
    with zipfile.ZipFile("a.zip", "a") as archive, pytest.warns(match="Duplicate"):
        archive.write(next(Path("again").glob("0*")), "volumes/raw/0.0.0")
    assert_reads("a.zip", VOLUME + 1)


def test_damage_and_other_archives_are_errors():
    containers.zarr_header("in", VOLUME.shape, VOLUME.shape, "<u2")
    containers.put("in/0.0.0", VOLUME.tobytes())
    content = Path(zipped("in")).read_bytes()
    for changed, saying in [
        (content[:-30], "truncated"),
        (content.replace(VOLUME[2].tobytes(), VOLUME[1].tobytes()), "checksum"),
        (Path(zipped("in", method=zipfile.ZIP_BZIP2)).read_bytes(), "other than deflate"),
        (content.replace(b".zarray", b"a.other"), "holds no Zarr"),
    ]:
        Path("b.zip").write_bytes(changed)
        assert_refused("b.zip", saying)
    for name in "ab":
        containers.write_zarr(f"two/{name}.zarr", VOLUME, VOLUME.shape)
    assert_refused(zipped("two"), "holds several Zarrs")
