"""The plugin in a real napari, whose own canvas is the reference for pictures."""

from pathlib import Path

import numpy as np
import pytest
import tifffile
from npe2 import PluginManifest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from scipy import ndimage

import spimray
import spimray.napari
from spimray.napari._layers import reader_for
from support import containers, vendor_files
from support.paths import ROOT

VOXELS = np.random.default_rng(4).integers(0, 4000, (2, 2, 6, 600, 520), np.uint16)


def spot(centre):
    volume = np.zeros((24, 32, 40), np.float32)
    volume[centre] = 1
    return (lambda blurred: blurred / blurred.max())(ndimage.gaussian_filter(volume, 2))


@pytest.fixture
def viewer(make_napari_viewer, npe2pm, tmp_path, monkeypatch):
    npe2pm.register(PluginManifest.from_file(ROOT / "lib/python/spimray/napari/napari.yaml"))
    monkeypatch.chdir(tmp_path)
    return make_napari_viewer(show=True)


def test_a_pyramid_opens_lazily_with_its_place_and_channels(viewer, monkeypatch):
    spimray.Source(VOXELS, axes="TCZYX", spacing=(2, 0.5, 0.5), origin=(0, 10, 20)).save("a.zarr")
    sizes, read = [], spimray.Source.read
    counted = lambda *given: sizes.append((part := read(*given)).size) or part  # noqa: E731
    monkeypatch.setattr(spimray.Source, "read", counted)
    first, second = viewer.open("a.zarr", plugin="spimray")
    assert 0 < max(sizes) <= VOXELS[0, 0, 0].size
    assert first.multiscale and first.data[1].shape[-2:] == (300, 260)
    assert_array_equal(second.data[0][1, 2:][1, ::2, 5], VOXELS[1, 1, 3, ::2, 5])
    assert_allclose(first.data_to_world((1, 0, 0, 0)), (1, 1, 10.25, 20.25))


def test_a_stage_scan_is_sheared_into_its_true_shape(viewer):
    containers.put("in/a_Settings.txt", vendor_files.lattice_settings(step=0.3, angle=30))
    tifffile.imwrite("in/a_ch0_stack0000_0000001msecAbs.tif", VOXELS[0, 0, :, :20, :30])
    (layer,) = viewer.open("in", plugin="spimray")
    step = np.subtract(layer.data_to_world((1, 0, 0)), layer.data_to_world((0, 0, 0)))
    assert_allclose(abs(step), (0.15, 0, 0.3 * np.cos(np.radians(30))), atol=1e-6)
    assert (
        np.linalg.det(layer.affine.linear_matrix) * np.linalg.det(spimray.Source("in").affine) > 0
    )


def test_what_spimray_does_not_read_is_left_to_others(tmp_path):
    (tmp_path / "a.txt").write_text("notes")
    assert reader_for(str(tmp_path / "a.txt")) is None


def test_the_filter_panel_adds_layers_where_their_source_lies(viewer):
    volume = spot((8, 20, 30)) + spot((16, 8, 9))
    source = viewer.add_image(volume, scale=(2, 1, 1), translate=(5, 0, 3), rotate=20)
    _, panel = viewer.window.add_plugin_dock_widget("spimray", "Filter with spimray")
    panel.steps.value = "threshold:value=0.5"
    panel.add.value = "label"
    panel()
    labels = viewer.layers[-1]
    assert labels.as_layer_data_tuple()[2] == "labels"
    assert_array_equal(labels.data, ndimage.label(volume > 0.5)[0])
    assert_allclose(labels.data_to_world((3, 4, 5)), source.data_to_world((3, 4, 5)), atol=1e-6)


def centres(picture):
    light = (picture[..., :3] - 60.0).clip(0)
    return [ndimage.center_of_mass(light[..., part]) for part in range(3)]


@pytest.mark.parametrize(
    ("ndisplay", "order", "camera"),
    [
        (3, (0, 1, 2), {"angles": (20, 35, 10)}),
        (3, (2, 0, 1), {"angles": (-60, 5, 130), "perspective": 40}),
        (3, (0, 1, 2), {"angles": (10, 20, 0), "orientation": ("away", "down", "right")}),
        (2, (0, 2, 1), {"orientation": ("towards", "up", "right")}),
    ],
)
def test_a_picture_has_its_spots_where_naparis_has(viewer, ndisplay, order, camera):
    for color, centre, place in [
        ("red", (12, 8, 9), {"scale": (2, 1, 1)}),
        ("green", (8, 22, 30), {"scale": (2, 1, 1), "translate": (8, -6, 4)}),
        (
            "blue",
            (12, 20, 12),
            {"affine": [[2, 0, 0, 0], [0, 1, 0, 0], [0.5, 0, 1, 0], [0, 0, 0, 1]]},
        ),
    ]:
        viewer.add_image(spot(centre), colormap=color, blending="additive", gamma=0.8, **place)
    viewer.dims.order, viewer.dims.ndisplay = order, ndisplay
    viewer.dims.set_point(0, 24)
    if ndisplay == 2:
        viewer.layers[2].affine = np.diag([2, 1, 1, 1])  # napari does not slice a shear
    viewer.scene.camera.update(camera)
    viewer.scene.camera.zoom *= 0.7
    theirs, ours = viewer.screenshot(flash=False), spimray.napari.render(viewer).image
    assert ours.shape[:2] == theirs.shape[:2]
    assert_allclose(centres(ours), centres(theirs), atol=2)
    assert_allclose(ours.max((0, 1)), theirs[..., :3].max((0, 1)), atol=12)


def test_the_render_panel_writes_pictures_and_movies(viewer, qtbot):
    frames = np.stack([spot((12, 16, x)) for x in (10, 20, 30)])
    tifffile.imwrite("a.tif", frames, imagej=True, metadata={"axes": "TZYX"})
    (layer,) = viewer.open("a.tif", plugin="spimray")
    layer.colormap, layer.contrast_limits, viewer.dims.ndisplay = "viridis", (0, 1), 3
    _, panel = viewer.window.add_plugin_dock_widget("spimray", "Render with spimray")
    for make, output in ("picture", "a.png"), ("time-lapse", "a.gif"):
        with qtbot.waitSignal(
            panel(make=make, output=Path(output), scale=0.5).finished, timeout=99000
        ):
            pass
    picture = np.asarray(Image.open("a.png").convert("RGB")).reshape(-1, 3)
    assert_allclose(picture[picture[:, 1].argmax()], (253, 231, 37), atol=20)
    assert Image.open("a.gif").n_frames == 3
