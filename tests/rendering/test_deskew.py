"""Stage-scanned stacks, made by looking at a known world from where each voxel lies."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from support.library import DEPTH, NORMALS, VALUES, LibraryError


def scan(specimen, shape, pixel, angle, step, axis):
    """The specimen takes offsets from the middle of the bounding box, as x, y, z."""
    c, b, a = (
        np.arange(n).reshape(s) + 0.5 - n / 2 for n, s in zip(shape, -2 * np.eye(3, dtype=int) + 1)
    )
    across, leaning = (a, b) if axis == "y" else (b, a)
    along = leaning * pixel * np.cos(np.radians(angle)) + c * step
    x, y = (across * pixel, along) if axis == "y" else (along, across * pixel)
    volume = specimen(x, y, -leaning * pixel * np.sin(np.radians(angle)))
    options = {"deskew": f"angle={angle}:axis={axis}:step={step}", "voxel_size": (pixel, pixel, 7)}
    return np.clip(volume, 0, 65535).round().astype(np.uint16), options


def radius(x, y, z, centre):
    return np.sqrt((x - centre[0]) ** 2 + (y - centre[1]) ** 2 + (z - centre[2]) ** 2)


def pixel_centres(side, pixel):
    return (np.mgrid[:side, :side] + 0.5 - side / 2) * pixel


@pytest.mark.parametrize("axis", "xy")
@pytest.mark.parametrize("angle, step", [(30, 1.5), (-30, 1.5), (45, -1.2), (148, 2)])
def test_a_sphere_is_round_and_in_its_place(render, axis, angle, step):
    centre = (2, -3, 1.5)
    volume, options = scan(
        lambda *p: 20000 + 2000 * (10 - radius(*p, centre)), (60, 70, 72), 1, angle, step, axis
    )
    options.update(mode="iso", iso=20000, size=(32, 32), pixel_size=1)
    v, u = pixel_centres(32, 1)
    for view, (right, down, deep) in {"xy": centre, "xz": (2, 1.5, 3), "zy": (1.5, -3, -2)}.items():
        frame = render(volume, view=view, layers=DEPTH | NORMALS, **options)
        off_axis = np.hypot(u - right, v - down)
        inner = off_axis < 8
        assert np.isnan(frame.depth[off_axis > 10.3]).all()
        assert_allclose(frame.depth[inner], deep - np.sqrt(100 - off_axis[inner] ** 2), atol=0.2)
        if view == "xy":
            outward = np.stack([u - right, v - down, frame.depth - deep], -1)[inner]
            outward /= np.linalg.norm(outward, axis=-1, keepdims=True)
            assert (frame.normals[inner] * outward).sum(-1).min() > np.cos(np.radians(2))


def width_at_half_height(profile, pixel):
    fine = np.interp(np.arange(0, len(profile) - 1, 0.01), np.arange(len(profile)), profile)
    return (fine >= fine.max() / 2).sum() * 0.01 * pixel


@pytest.mark.parametrize("offset", [0, 0.1, 0.2])
def test_a_bead_scanned_in_steps_larger_than_itself_keeps_its_width(render, offset):
    def bead(*p):
        return 40000 * 0.5 ** ((radius(*p, (0, offset, 0)) / 0.15) ** 2)

    volume, options = scan(bead, (21, 64, 25), 0.1, 30, 0.4, "y")
    values = np.nan_to_num(render(volume, size=(81, 81), pixel_size=0.02, **options).values)
    assert width_at_half_height(values.max(0), 0.02) == pytest.approx(0.3, abs=0.03)
    # Planes lie 0.2 apart, and blunt the peak of a bead that falls between two.
    assert 0.27 < width_at_half_height(values.max(1), 0.02) < 0.34 + offset / 4


@pytest.mark.parametrize("axis", "xy")
@pytest.mark.parametrize("angle, step", [(32, 1), (-32, 1), (32, -1)])
def test_a_chiral_phantom_keeps_its_handedness(render_once, axis, angle, step):
    beads = {10000: (9, 0, 0), 20000: (0, 9, 0), 40000: (0, 0, 9)}

    def phantom(*p):
        return sum(height * np.exp(-(radius(*p, at) ** 2) / 12) for height, at in beads.items())

    volume, options = scan(phantom, (64, 64, 64), 1, angle, step, axis)
    frame = render_once(volume, size=(25, 25), pixel_size=1, layers=VALUES | DEPTH, **options)
    for height, (x, y, z) in beads.items():
        assert frame.values[12 + y, 12 + x] == pytest.approx(height, rel=0.08)
        assert frame.depth[12 + y, 12 + x] == pytest.approx(z, abs=0.6)


@pytest.mark.parametrize("axis", "xy")
def test_no_spot_is_lost_and_skipping_changes_nothing(render, axis):
    rng = np.random.default_rng(2)
    for _ in range(12):
        volume = np.zeros((14, 40, 40), np.uint16)
        spot = rng.integers(volume.shape)
        volume[tuple(spot)] = 32000
        options = dict(zip(("azimuth", "elevation"), rng.uniform(-180, 180, 2)))
        options["deskew"] = f"angle=30:axis={axis}:step={rng.choice([-7, 1, 4.5])}"
        values = render(volume, size=(50, 50), **options).values
        assert np.nanmax(values) >= 2000
        volume = np.zeros_like(volume)  # off the faces, where a sum samples a little further out
        volume[tuple(np.clip(spot, (2, 9, 9), (11, 30, 30)))] = 32000
        reached = render(volume, mode="sum", **options).values > 40  # a sum skips nothing
        assert (render(volume, **options).values[reached] > 0).all()


def test_spacing_is_the_distance_between_planes_and_the_geometry_is_stated(new_renderer):
    render, volume = new_renderer(), np.ones((10, 20, 4), np.uint8)
    frame = render(volume, deskew="angle=30:spacing=2", view="zy", pixel_size=1)
    assert frame.values.shape == (np.ceil(20 * 3**0.5 / 2 + 10 * 4), 10)
    assert any("30 degrees" in m and "4 pixels a plane along y" in m for m in render.messages)
    render(volume, deskew="angle=30:spacing=2", view="zy", voxel_size=(1, 1, 1))
    assert any("4 µm a plane along y" in m for m in render.messages)


@pytest.mark.parametrize(
    "text, cause",
    [
        ("step=1", "angle is missing"),
        ("angle=0", "from 1 to 179"),
        ("angle=30:step=0", "step or spacing"),
        ("angle=30:step=1:spacing=1", "not both"),
        ("angle=30:axis=z", "neither x nor y"),
        ("angel=30", "did you mean 'angle'"),
        ("angle=nan", "not a finite number"),
    ],
)
def test_a_wrong_geometry_is_refused(render_once, text, cause):
    with pytest.raises(LibraryError, match=cause):
        render_once(np.ones((2, 2, 2), np.uint8), deskew=text)
