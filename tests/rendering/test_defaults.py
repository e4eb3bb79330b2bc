"""What a bare picture looks like: its contrast, and what its file says of display and skew."""

import numpy as np
import pytest
import tifffile
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage

from support import czi, nd2, phantoms
from support.containers import write_ome_zarr
from support.files import read_png, write_hyperstack

RAMP = np.tile(np.linspace(0, 4000, 64).astype(np.uint16), (2, 8, 1))


def camera_frames(shape, offset=400):
    return np.random.default_rng(0).normal(offset, 5, shape).astype(np.uint16)


@pytest.mark.parametrize("margin", [2, 50])
@pytest.mark.parametrize("mode", ["max", "slice"])
def test_a_margin_of_zeros_leaves_the_contrast_alone(render_once, mode, margin):
    volume = camera_frames((5, 80, 80))
    volume[:, 30:50, 30:50] += 200
    padded = np.pad(volume, [(0, 0), (0, 0), (0, margin)])
    expected = render_once(volume, mode=mode).windows
    assert_allclose(render_once(padded, mode=mode).windows, expected, atol=8)


@pytest.mark.parametrize("offset", [0, 400])
def test_hot_voxels_do_not_dim_a_small_specimen(render_once, offset):
    volume = camera_frames((4, 300, 300)) * (offset > 0)
    volume[2, 100:108, 100:108] += 500
    volume[1, 20::100, 250] = 65535
    shown = render_once(volume).rgb[..., 0]
    assert shown[100:108, 100:108].min() > 200 and np.median(shown) < 20


def test_haze_does_not_hide_the_specimen_in_blend(render_once):
    volume = camera_frames((30, 40, 40))
    volume[:, 4:36, 4:36] += 60
    volume[20:26, 12:28, 12:28] += 1000
    assert render_once(volume, mode="blend").rgb[16:24, 16:24].min() > 128


@pytest.mark.parametrize("name", ["rgb.tif", "bgr.nd2"])
def test_a_colour_image_keeps_its_hues(render_once, tmp_path, name):
    hue, path = np.array([1, 0.4, 0.05]), str(tmp_path / name)
    pixels = (RAMP[..., None] * hue).astype(np.uint16)
    if name == "rgb.tif":
        tifffile.imwrite(path, pixels, photometric="rgb")
    else:
        nd2.write(path, pixels[:1, ..., ::-1], planes=[{"uiCompCount": 3}])
    shown = render_once(path).rgb[4, 32:]
    assert shown.max() == 255
    assert_allclose(shown / shown[:, :1], np.tile(hue, (32, 1)), atol=0.01)


@pytest.mark.parametrize(
    "saved, suits",
    [((300, 5000), True), ((0, 65535), False), ((0, 40000), False), ((0, 500), False)],
)
def test_a_saved_window_is_used_if_it_suits(render_once, tmp_path, saved, suits):
    path = str(write_hyperstack(tmp_path / "in.tif", RAMP, min=saved[0], max=saved[1]))
    automatic = render_once(RAMP).windows
    assert_array_equal(render_once(path).windows, [saved] if suits else automatic)
    assert_array_equal(render_once(path, window="auto").windows, automatic)


def test_inactive_channels_start_hidden_also_after_a_conversion(spimray):
    axes = [("c", "channel")] + [(name, "space", "micrometer") for name in "zyx"]
    looks = {"channels": [{"active": False}, {"active": True}]}
    volume = np.stack([RAMP[..., ::-1], RAMP])
    write_ome_zarr("in.zarr", [volume], axes, [([1] * 4, None)], omero=looks)
    spimray("convert", "in.zarr", "-o", "in.ome.tif")
    assert tifffile.imread("in.ome.tif").shape == volume.shape
    for name in "in.zarr", "in.ome.tif":
        assert "--channels all" in spimray("render", name, "-o", "out.png").stderr
        assert list(read_png("out.png")[0, [0, -1], :3].max(1)) == [0, 255]
    spimray("render", "in.zarr", "--channels", "all", "-o", "out.png")
    assert read_png("out.png")[0, [0, -1], :3].max(1).min() > 128


def write_scan(path):
    """Voxels of 0.5 µm, whose planes lean at 30° and lie 2 µm apart along the stage."""
    scan = phantoms.spot((12, 16, 8), (3, 10, 5), 900)
    xml = czi.document(dimensions="<Z><ZAxisShear>Skew60</ZAxisShear></Z>")
    czi.write(path, czi.planes(scan[None, None]), xml)
    return scan


def test_a_stated_skew_is_pictured_upright(render_once, tmp_path):
    path = str(tmp_path / "scan.czi")
    raw = write_scan(path), (0.5, 0.5, 2)
    upright = render_once(raw, deskew="angle=30").values
    assert_array_equal(render_once(path).values, upright)
    assert any("--deskew none" in message for message in render_once.messages)
    assert_array_equal(render_once(path, deskew="none").values, raw[0].max(0))
    for options in {"deskew": "angle=45"}, {"filter": "deskew:angle=30"}:
        assert_array_equal(render_once(path, **options).values, render_once(raw, **options).values)
    reversed_scan = render_once(path, filter="flip:axis=z").values
    assert_allclose(reversed_scan, upright[::-1], atol=0.01)


def test_a_stated_skew_is_measured_and_stays_with_the_raw_voxels(spimray):
    scan = write_scan("scan.czi")
    spimray("convert", "scan.czi", "-o", "scan.tif")
    assert_array_equal(tifffile.imread("scan.tif"), scan)
    words = "filter", "scan.tif", "-f", "otsu", "-f", "label", "--measure", "spots.csv"
    assert "deskewing" in spimray(*words).stderr
    spot = np.genfromtxt("spots.csv", delimiter=",", names=True)
    expected = 3.5 * 0.5, 10.5 * 0.5 * np.cos(np.pi / 6) + 5.5 * 2, (16 - 10.5) * 0.5 * 0.5
    assert_allclose([spot[f"{axis}_um"] for axis in "xyz"], expected, atol=1e-3)


@pytest.mark.parametrize("cut", [0, 4, 8])
def test_tissue_that_fills_the_picture_is_not_black_beside_a_few_bright_things(
    render_once, data, cut
):
    brain = tifffile.imread(data / "volumes/mouse_brain.tif").max(0).astype(float)
    light = ndimage.zoom(brain, 3, order=1)[cut:, cut:][: -cut or None, : -cut or None] / 9
    frame = render_once(np.random.default_rng(0).poisson(100 + light).astype(np.uint16)[None])
    assert np.median(frame.rgb[light > 150]) > 50
