"""Computed PSFs, those of beads, and bringing either onto the data's grid."""

import numpy as np
import pytest
import tifffile
from numpy.testing import assert_allclose
from scipy import ndimage, special

from reference.deconvolution import blurred, gaussian, richardson_lucy
from support import gallery, lattice_scan

OPTICS = "--na", 0.8, "--wavelength", 0.5, "--index", 1.4
PLAIN = ":accelerate=false:iterations=4"
ANGLE, STEP, PIXEL = 32, 0.3, 0.1


def write(path, volume, dx, dz):
    metadata = {"spacing": dz, "unit": "um", "axes": "ZYX"}
    volume = volume.astype(np.float32)
    tifffile.imwrite(path, volume, imagej=True, resolution=(1 / dx, 1 / dx), metadata=metadata)


def profile(psf, axis):
    """Through the centre, with the offsets of its voxels."""
    line = psf[tuple(slice(None) if i == axis else side // 2 for i, side in enumerate(psf.shape))]
    return np.arange(len(line)) - len(line) // 2, line / line[len(line) // 2]


def fwhm(psf, axis):
    offsets, line = profile(psf, axis)
    fine = np.linspace(offsets[0], offsets[-1], 4001)
    return np.ptp(fine[np.interp(fine, offsets, line) > 0.5])


def noise(shape):
    return np.random.default_rng(0).integers(50, 1000, shape).astype(np.float32)


def test_a_computed_psf_is_an_airy_disc_under_the_sheet(spimray, tmp_path):
    spimray("psf", *OPTICS, "--voxel-size", "0.06,0.06,0.15", "-o", "wide.tif")
    spimray("psf", *OPTICS, "--sheet", 1.5, "--voxel-size", "0.06,0.06,0.15", "-o", "sheet.tif")
    wide, sheet = (tifffile.imread(tmp_path / name) for name in ("wide.tif", "sheet.tif"))
    assert sheet.sum() == pytest.approx(1, abs=1e-5)
    offsets, across = profile(sheet, 2)
    v = 2 * np.pi / 0.5 * 0.8 * 0.06 * (offsets + 1e-9)
    assert_allclose(across, (2 * special.j1(v) / v) ** 2, atol=2e-3)
    depth_of_field = 0.5 / (1.4 - np.sqrt(1.4**2 - 0.8**2))
    for psf, thickness in (wide, np.inf), (sheet, 1.5):
        offsets, along = profile(psf, 0)
        z = 0.15 * offsets
        lit = np.sinc(z / depth_of_field) ** 2 * 0.5 ** (2 * z / thickness) ** 2
        assert_allclose(along, lit, atol=0.01)


def test_the_filter_computes_the_psf_that_the_command_writes(spimray, tmp_path, run_once):
    spimray("psf", *OPTICS, "--sheet", 1, "--voxel-size", "0.2,0.2,0.4", "-o", "psf.tif")
    data, step = noise((9, 20, 21)), "deconvolve:na=0.8:wavelength=0.5:index=1.4:sheet=1"
    result = run_once(data, step + PLAIN, voxel_size=(0.2, 0.2, 0.4))
    assert_allclose(result, richardson_lucy(data, tifffile.imread(tmp_path / "psf.tif"), 4), 1e-4)


def test_beads_are_centred_and_averaged_without_background_clumps_or_hot_pixels(spimray, tmp_path):
    rng, sigmas = np.random.default_rng(0), (2.5, 1.3, 1.6)
    grid, stack = np.ogrid[:40, :100, :100], np.full((40, 100, 100), 100.0)
    centres = [rng.normal((20, y, x), 1.5) for y in (17, 50, 83) for x in (17, 50, 83)]
    for centre in [*centres, np.add(centres[0], (0, 3, 4)), (0, 33, 33)]:
        distance = sum(((at - c) / sigma) ** 2 for at, c, sigma in zip(grid, centre, sigmas))
        stack += rng.uniform(1500, 3000) * np.exp(-distance / 2)
    stack[:, 70, 33] = 9000
    tifffile.imwrite(tmp_path / "beads.tif", rng.poisson(stack).astype(np.uint16))
    spimray("psf", "beads.tif", "-o", "psf.tif")
    psf = tifffile.imread(tmp_path / "psf.tif")
    expected = gaussian(sigmas, [side // 2 for side in psf.shape])
    assert_allclose(psf, expected, atol=0.03 * expected.max())
    spimray.fails(
        "psf", "beads.tif", "--quiet", "-o", "beads.tif", "--overwrite", saying="an input", status=2
    )


def test_noise_is_no_bead(spimray, tmp_path):
    tifffile.imwrite(
        tmp_path / "in.tif", np.random.default_rng(0).poisson(100, (9, 30, 30)).astype("u2")
    )
    spimray.fails("psf", "in.tif", "-o", "psf.tif", saying="no bead", status=2)


def test_a_real_bead_keeps_its_width_and_serves_as_it_is(spimray, tmp_path, run_once, data):
    bead = data / "restore/psf_bead_raw.tif"
    spimray("psf", bead, "-o", "psf.tif")
    psf, stack = tifffile.imread(tmp_path / "psf.tif"), noise((30, 20, 20))
    assert_allclose([fwhm(psf, axis) for axis in range(3)], (7.86, 3.3, 3.34), 0.08)
    result = run_once(stack, f"deconvolve:psf=@{bead}" + PLAIN)
    assert "has a camera's background" in "".join(run_once.messages)
    assert_allclose(result, richardson_lucy(stack, psf, 4), 1e-3)


@pytest.mark.parametrize(("dx", "dz"), [(0.1, 0.1), (0.25, 0.55)])
def test_a_psf_with_another_voxel_size_is_resampled(run_once, tmp_path, dx, dz):
    write(tmp_path / "psf.tif", gaussian((0.9 / dz, 0.45 / dx, 0.45 / dx)), dx, dz)
    psf = gaussian((0.9 / 0.4, 0.45 / 0.2, 0.45 / 0.2))
    data = blurred(noise((16, 24, 24)) ** 4, psf)
    result = run_once(
        data, f"deconvolve:psf=@{tmp_path}/psf.tif" + PLAIN, voxel_size=(0.2, 0.2, 0.4)
    )
    assert_allclose(result, richardson_lucy(data, psf, 4), 0.01)


def scanned_bead(step, radii):
    """A Gaussian along the objective's axis, as the planes of a stage scan show it."""
    plane, row, column = np.ogrid[tuple(slice(-radius, radius + 1) for radius in radii)]
    across = row * PIXEL + plane * step * np.cos(np.radians(ANGLE))
    depth = plane * step * np.sin(np.radians(ANGLE))
    return np.exp(-((across**2 + (column * PIXEL) ** 2) / 0.15**2 + (depth / 0.4) ** 2) / 2)


@pytest.mark.parametrize("taken", ["upright", "scanned"])
def test_a_stage_scan_is_deconvolved_with_a_psf_that_leans(spimray, tmp_path, taken):
    psf = scanned_bead(STEP, (11, 34, 6))
    data = blurred(noise((14, 40, 16)) ** 6 / 1e14, psf)
    write(tmp_path / "raw.tif", data, PIXEL, STEP)
    write(tmp_path / "expected.tif", richardson_lucy(data, psf, 4), PIXEL, STEP)
    measured = gaussian((4, 1.5, 1.5)) if taken == "upright" else scanned_bead(0.1, (32, 34, 6))
    write(tmp_path / "psf.tif", measured, PIXEL, 0.1)
    step, scan = "deconvolve:psf=@psf.tif" + PLAIN, f"angle={ANGLE}"
    skew = ("--deskew", scan) if taken == "upright" else ("-f", "deskew:" + scan)
    spimray("filter", "raw.tif", "-f", step, *skew, "-o", "result.npy")
    spimray("filter", "expected.tif", *skew, "-o", "expected.npy")
    result, expected = (np.load(tmp_path / name) for name in ("result.npy", "expected.npy"))
    assert_allclose(result, expected, atol=0.003 * expected.max())


def test_the_manuals_command_sharpens_a_lattice_folder_as_it_lies(spimray, tmp_path):
    lattice_scan.write(tmp_path / "scan", (60, 48, 64))
    (movie,) = gallery.commands("deconvolution.md")
    assert "warning" not in spimray(*movie, "--frames", 2).stderr
    for name, more in ("leaning", ()), ("upright", ("--deskew", "none")):
        spimray(
            "convert" if name == "leaning" else "filter", *movie[1:4], *more, "-o", name + ".npy"
        )
    raw = tifffile.imread(next(tmp_path.glob("scan/*.tif"))) - 100.0
    leaning, upright = (np.square(np.load(name + ".npy")).sum() for name in ("leaning", "upright"))
    assert leaning > 1.1 * upright and leaning > 2 * np.square(raw).sum()


def test_after_a_deskew_the_psf_is_turned_with_the_objective(run_once, tmp_path):
    write(tmp_path / "psf.tif", gaussian((8, 3, 3)), 0.05, 0.05)
    bead, skew = 1 + 1e4 * scanned_bead(STEP, (16, 40, 8)), f"deskew:angle={ANGLE}"
    steps = skew, f"deconvolve:psf=@{tmp_path}/psf.tif:iterations=30"
    before, after = (
        run_once(bead, *some, voxel_size=(PIXEL, PIXEL, STEP)) for some in (steps[:1], steps)
    )
    assert after.max() > 8 * before.max()
    assert ndimage.label(after > 0.1 * after.max(), np.ones((3, 3, 3)))[1] == 1
