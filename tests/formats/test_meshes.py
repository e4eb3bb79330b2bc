"""Meshes against closed forms, and their files as trimesh reads them."""

import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage

import spimray as package
from support import files, growing
from support.paths import ROOT
from support.placed import write_staged

ENDINGS = "ply", "stl", "obj", "glb"
FULL = np.ones((10, 12, 14), np.float32)


def ball(shape, centre, spacing=(1, 1, 1)):
    """Its level -r is a ball of the radius r."""
    places = (np.moveaxis(np.indices(shape), 0, -1) + 0.5) * spacing
    return -np.linalg.norm(places - centre, axis=-1).astype(np.float32)


def volume_of(mesh):
    """It must be closed: each edge runs once in each direction, and no two vertices coincide."""
    start, stop = mesh.faces.ravel().astype(np.int64), np.roll(mesh.faces, -1, 1).ravel()
    edges = np.sort(start << 32 | stop)
    assert np.diff(edges).all()
    assert_array_equal(edges, np.sort(stop.astype(np.int64) << 32 | start))
    assert len(np.unique(mesh.vertices, axis=0)) == len(mesh.vertices) == len(np.unique(start))
    return np.linalg.det(mesh.vertices[mesh.faces].astype(float)).sum() / 6


def bounds_of(mesh):
    return np.array([mesh.vertices.min(0), mesh.vertices.max(0)])


def test_a_ball_across_many_boxes_lies_on_its_sphere():
    spacing, centre = (1.5, 1, 0.5), (44, 33, 35)
    [mesh] = package.mesh(ball((60, 70, 140), centre, spacing), spacing=spacing, iso=-30)
    assert_allclose(np.linalg.norm(mesh.vertices - centre, axis=1), 30, atol=0.02)
    assert volume_of(mesh) == pytest.approx(4 / 3 * np.pi * 30**3, rel=2e-3)
    assert len(mesh.vertices) - len(mesh.faces) / 2 == 2
    assert (mesh.channel, mesh.label, mesh.iso) == (0, None, -30)


@pytest.mark.parametrize("shape", [(33, 34, 66), (28, 59, 60), (1, 30, 61), (1, 1, 1)])
def test_noise_on_the_level_is_closed_with_a_vertex_on_each_crossed_edge(shape):
    noise = np.random.default_rng(0).integers(0, 4, shape).astype(np.uint8)
    noise[0, 0, 0] = 3
    [mesh] = package.mesh(noise, iso=2)
    inside = np.pad(np.pad(noise >= 2, 1, "edge"), 1)
    assert volume_of(mesh) > 0
    assert len(mesh.vertices) == sum(np.diff(inside, axis=axis).sum() for axis in range(3))


@pytest.mark.parametrize(
    ("options", "volume", "bounds"),
    [
        ({}, 1680, [(0, 0, 0), (10, 12, 14)]),
        ({"crop": "2:9,:5,3:4"}, 35, [(3, 0, 2), (4, 5, 9)]),
        ({"slab": 4.4}, 4.4 * 168, [(2.8, 0, 0), (7.2, 12, 14)]),
        ({"clip": "2,0,0,6.6", "translate": "1,2,3"}, 2.3 * 120, [(3, 2, 1), (13, 14, 3.3)]),
        ({"filter": "bin:size=2", "spacing": (2, 1, 1)}, 3360, [(0, 0, 0), (20, 12, 14)]),
    ],
)
def test_caps_lie_in_the_faces_and_cuts(options, volume, bounds):
    [mesh] = package.mesh(FULL, iso=0.5, **options)
    assert volume_of(mesh) == pytest.approx(volume, rel=1e-4)
    assert_allclose(bounds_of(mesh), bounds, atol=1e-5)


def test_an_oblique_cut_leaves_half_a_ball_with_a_flat_cap():
    [mesh] = package.mesh(ball((70, 70, 70), 35), iso=-30, clip="1,2,3,210")
    heights = mesh.vertices @ (3, 2, 1) - 210
    on_sphere = abs(np.linalg.norm(mesh.vertices - 35, axis=1) - 30) < 0.02
    assert (on_sphere | (abs(heights) < 0.01)).all() and heights.max() < 0.01
    assert volume_of(mesh) == pytest.approx(2 / 3 * np.pi * 30**3, rel=3e-3)


def test_nan_and_infinity_are_outside_from_their_voxels_walls_on():
    gappy = FULL.copy()
    gappy[:2], gappy[-1] = np.nan, np.inf
    assert_allclose(bounds_of(package.mesh(gappy, iso=0)[0])[:, 0], (2, 9), atol=2e-3)


def test_a_mirrored_file_has_its_normals_outwards():
    header = "NRRD0004\ntype: float\ndimension: 3\nsizes: 14 12 10\nendian: little\nencoding: raw\n"
    header += 'space dimension: 3\nspace units: "um" "um" "um"\n'
    header += "space directions: (-2,0,0) (0,1,0) (0,0,1)\n\n"
    Path("a.nrrd").write_bytes(header.encode() + (FULL * (np.arange(14) < 4)).tobytes())
    [mesh] = package.mesh("a.nrrd", iso=0.5)
    assert volume_of(mesh) == pytest.approx(8 * 120, rel=1e-4)
    assert_allclose(bounds_of(mesh)[:, 2], (20, 28), atol=1e-5)


@pytest.mark.parametrize("crop", [None, ":,8:,3:"])
def test_a_scan_gives_the_ball_that_it_was_taken_of(crop):
    c, b, a = np.indices((40, 60, 30)) + 0.5
    angle = np.radians(30)
    places = np.stack([(60 - b) * np.sin(angle), b * np.cos(angle) + 2 * c, a], -1)
    scan = 100 - np.linalg.norm(places - (13, 70, 15), axis=-1).astype(np.float32)
    options = {"spacing": (1, 1, 1), "deskew": "angle=30:step=2", "crop": crop}
    [mesh] = package.mesh(scan, iso=90, **options)
    assert_allclose(np.linalg.norm(mesh.vertices - (13, 70, 15), axis=1), 10, atol=0.05)
    [whole] = package.mesh(scan, iso=-1, **options)
    assert volume_of(whole) == pytest.approx(30 * (52 * 37 if crop else 60 * 40), rel=0.01)


def test_tiles_give_one_surface():
    whole = ball((30, 30, 50), (15, 15, 25))
    write_staged(
        "a.ome.tif", [whole[..., :30], whole[..., 20:]], [(0, 0, 0), (20, 0, 0)], (1, 1, 1)
    )
    [mesh] = package.mesh("a.ome.tif", series="all", iso=-12)
    assert_allclose(np.linalg.norm(mesh.vertices - (15, 15, 25), axis=1), 12, atol=0.02)
    assert volume_of(mesh) == pytest.approx(4 / 3 * np.pi * 12**3, rel=0.01)


def touching_labels():
    """Two halves of a ball, a box in two parts, and a slab in a face."""
    labels = np.where(ball((40, 45, 90), (20, 22, 60)) > -15, 7, 0).astype(np.uint32)
    labels[:, :, 61:] *= 600_000_001 // 7
    labels[2:12, 3:13, 4:14] = labels[25:35, 30:40, 4:14] = 3
    labels[:, :, 86:] = 1
    return labels


@pytest.mark.parametrize("as_labels", [True, False])
def test_each_label_gets_a_surface_around_its_own_voxels(as_labels):
    labels = touching_labels()
    meshes = package.mesh(labels=labels) if as_labels else package.mesh(labels)
    assert [mesh.label for mesh in meshes] == np.unique(labels)[1:].tolist()
    for mesh in meshes:
        places = np.argwhere(labels == mesh.label)
        assert volume_of(mesh) == pytest.approx(len(places), rel=0.02)
        assert_allclose(bounds_of(mesh), [places.min(0), places.max(0) + 1], atol=2e-3)


def test_labels_that_interlock_are_each_closed():
    labels = np.random.default_rng(1).integers(0, 40, (5, 33, 66)).astype(np.uint16)
    meshes = package.mesh(labels=labels)
    assert len(meshes) == 39 and min(map(volume_of, meshes)) > 0


def test_a_filters_labels_and_wide_numbers_keep_their_names():
    mask = touching_labels() > 0
    assert len(package.mesh(mask, filter="label")) == ndimage.label(mask)[1]
    assert package.mesh(labels=mask * np.int64(2**40))[0].label == 2**40


def test_each_channel_has_the_level_of_its_picture():
    balls = np.stack([np.exp(ball((20, 20, 20), at) / 5) * 900 * at for at in (9, 11)]).astype("u2")
    shown = package.render(balls, axes="CZYX", mode="iso").values
    levels = [np.nanmedian(values) for values in shown]
    assert [mesh.iso for mesh in package.mesh(balls, axes="CZYX")] == pytest.approx(levels, 1e-6)


def test_time_and_channels_choose_the_volume():
    movie = np.arange(6, dtype=np.uint8).reshape(2, 3, 1, 1, 1) * np.ones((4, 4, 4), np.uint8)
    with pytest.warns(package.ResultWarning, match="no voxel of channel 0 .* reaches 4"):
        meshes = package.mesh(movie, axes="TCZYX", time=1, channels=(2, 0), iso=(5, 4))
    assert [(mesh.channel, mesh.iso) for mesh in meshes] == [(2, 5)]


def test_progress_rises_and_can_cancel():
    seen = []
    package.mesh(ball((70, 70, 70), 35), iso=-9, progress=lambda *report: seen.append(report))
    shares = [share for task, share in seen if task == "meshing"]
    assert len(shares) > 2 and shares == sorted(shares)
    with pytest.raises(package.CancelledError):
        package.mesh(FULL, iso=0, output="m.ply", progress=lambda task, _: task != "writing")
    assert not os.listdir()


def test_trimesh_reads_every_format(spimray, zarr_peer):
    files.write_stack("ball.tif", ball((40, 70, 70), (0, 35, 30)))
    files.write_stack("labels.tif", labels := touching_labels())
    for ending in ENDINGS:
        spimray("mesh", "ball.tif", "--iso", -25, "--voxel-size", "2,2,2", "-o", f"ball.{ending}")
        spimray("mesh", "labels.tif", "-o", f"labels.{ending}")
    spimray("mesh", "labels.tif", "-o", "cell{label}.stl")
    counts = {n: (labels == n).sum() for n in np.unique(labels)[1:]}
    paths = [f"{name}.{ending}" for name in ("ball", "labels") for ending in ENDINGS]
    peer = [ROOT / "build/zarr-venv/bin/python", "-I", ROOT / "tests/support/trimesh_peer.py"]
    found = json.loads(subprocess.check_output([*peer, *paths, *(f"cell{n}.stl" for n in counts)]))

    for path, surfaces in found.items():
        assert all(
            x["closed"] and (path.endswith("stl") or not x["merged"]) for x in surfaces.values()
        )
    for ending in ENDINGS:
        [half] = found[f"ball.{ending}"].values()
        assert half["euler"] == 2 and half["volume"] == pytest.approx(2 / 3 * np.pi * 50**3, 3e-3)
        assert_allclose(half["bounds"], [(10, 20, 0), (110, 120, 50)], atol=0.03)
        volumes = {name: x["volume"] for name, x in found[f"labels.{ending}"].items()}
        assert sum(volumes.values()) == pytest.approx(sum(counts.values()), rel=0.01)
        if ending in ("obj", "glb"):
            assert volumes == pytest.approx({f"label_{n}": v for n, v in counts.items()}, rel=0.02)
    for n, count in counts.items():
        assert found[f"cell{n}.stl"].popitem()[1]["volume"] == pytest.approx(count, rel=0.02)


def test_a_ply_names_each_vertexs_label_and_an_stl_has_its_normals():
    package.mesh(labels=touching_labels(), output="m.ply")
    meshes = package.mesh(labels=touching_labels())
    record = np.dtype([("at", "<f4", 3), ("rgb", "u1", 3), ("label", "<u4"), ("channel", "<i4")])
    data = Path("m.ply").read_bytes().partition(b"end_header\n")[2]
    vertices = np.frombuffer(data, record, sum(len(mesh.vertices) for mesh in meshes))
    for mesh in meshes:
        assert_array_equal(vertices["at"][vertices["label"] == mesh.label], mesh.vertices[:, ::-1])

    package.mesh(ball((30, 30, 30), 15), iso=-12, output="m.stl")
    facets = np.fromfile(
        "m.stl", [("normal", "<f4", 3), ("at", "<f4", (3, 3)), ("", "u2")], offset=84
    )
    assert ((facets["at"].mean(1) - 15) * facets["normal"]).sum(1).min() > 11.5


def test_a_mesh_replaces_only_a_mesh(spimray):
    files.write_stack("in.tif", FULL)
    for name in ("volume.ply", "cell0.ply"):
        Path(name).write_bytes(Path("in.tif").read_bytes())
    words = "mesh", "in.tif", "--voxel-size", "1,1,1", "--iso"
    for name, cause in [
        ("in.tif", "name a mesh .ply"),
        ("volume.ply", "holds a volume"),
        ("cell{label}.ply", "holds a volume"),
    ]:
        spimray.fails(*words, 1, "-o", name, saying=cause, status=2)
    spimray.fails("mesh", "volume.ply", "-o", "volume.ply", saying="is an input", status=2)
    spimray.fails(*words, 2, "-o", "m.ply", saying="there is no surface", status=2)
    spimray(*words, 1, "-o", "m.ply")
    spimray(*words, 1, "--crop", ":1,:1,:1", "-o", "m.ply")
    assert b"element vertex 54\n" in Path("m.ply").read_bytes()


@pytest.mark.unsanitized
def test_a_mesh_larger_than_its_memory_is_whole():
    """Planes of noise, apart, so that each gives the same mesh."""
    plane = np.random.default_rng(2).integers(0, 2, (250, 250), np.uint8)
    stack = np.zeros((181, 250, 250), np.uint8)
    stack[1::2] = plane
    files.write_stack("in.tif", stack)
    peak = growing.cost("mesh", "in.tif", "--iso", 0.5, "-o", "m.glb")[2]
    [one] = package.mesh(stack[:3], iso=0.5)
    faces = np.fromfile("m.glb", "<u4", offset=os.path.getsize("m.glb") - 90 * one.faces.nbytes)
    assert_array_equal(
        np.unique(np.bincount(faces), return_counts=True)[1],
        90 * np.unique(np.bincount(one.faces.ravel()), return_counts=True)[1],
    )
    assert peak < os.path.getsize("m.glb") / 2**20


def test_labels_are_picked_whether_or_not_they_are_named_as_such(spimray):
    labels = touching_labels()
    picked = np.unique(labels)[1:3].tolist()
    assert [mesh.label for mesh in package.mesh(labels=labels, label_ids=set(picked))] == picked
    with pytest.raises(package.ArgumentError, match="no label"):
        package.mesh(labels=labels, label_ids=[])
    files.write_stack("labels.tif", labels)
    spimray("mesh", "labels.tif", "--label-ids", picked[1], "-o", "{label}.stl")
    assert [path.name for path in Path().glob("*.stl")] == [f"{picked[1]}.stl"]


def test_a_deskew_invents_no_label():
    labels = 100 * np.random.default_rng(1).integers(0, 4, (8, 12, 14)).astype(np.uint16)
    meshes = package.mesh(labels=labels, spacing=(1, 1, 1), deskew="angle=30:step=1.3")
    assert [mesh.label for mesh in meshes] == [100, 200, 300]
