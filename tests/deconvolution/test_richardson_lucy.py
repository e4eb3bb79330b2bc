"""`deconvolve` with a PSF on the data's grid."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import ndimage

from reference.deconvolution import blurred, error, gaussian, richardson_lucy
from support.library import LibraryError

PLAIN = "deconvolve:psf=@p:accelerate=false:iterations="
PSF = gaussian((2, 1.2, 1.2))


def specimen(shape, seed=0):
    """The truth, with objects that cross the faces, and its blurred and noisy image."""
    rng = np.random.default_rng(seed)
    truth = 20 + 1500 * (ndimage.gaussian_filter(rng.normal(size=shape), 1.5) > 0.12)
    return truth, rng.poisson(blurred(truth, PSF)).astype(np.uint16)


@pytest.mark.parametrize(
    ("shape", "psf_shape"),
    [((9, 14, 37), (5, 4, 7)), ((21, 50), (6, 5)), ((2, 5, 3), (7, 3, 9)), ((6, 7, 8), (1, 3, 3))],
)
def test_plain_rounds_are_the_textbooks_for_any_psf(run, shape, psf_shape):
    rng = np.random.default_rng(1)
    data, psf = rng.integers(1, 4000, shape, np.uint16), rng.random(psf_shape) ** 3
    result = run(data, PLAIN + "6", p=psf)
    assert result.dtype == np.float32
    assert_allclose(result, richardson_lucy(data, psf, 6), 1e-4, 0.01)


def test_by_default_a_third_of_the_rounds_come_as_near_and_keep_the_light(run):
    truth, data = specimen((20, 30, 33))
    result, plain = run(data, "deconvolve:psf=@p", p=PSF), richardson_lucy(data, PSF, 30)
    assert error(result, truth) < error(plain, truth) < 0.8 * error(data, truth)
    assert result.min() >= 0 and result.sum(dtype=float) == pytest.approx(data.sum(), rel=1e-5)


def test_an_even_volume_stays_even_up_to_its_faces(run_once):
    lopsided = np.random.default_rng(0).random((7, 5, 6))
    assert_allclose(
        run_once(np.full((9, 20, 21), 500.0), "deconvolve:psf=@p", p=lopsided), 500, 1e-5
    )


def test_the_background_is_taken_off_first(run_once):
    _, data = specimen((8, 12, 20))
    result = run_once(data + 100, PLAIN + "3:background=100", p=PSF)
    assert_allclose(result, richardson_lucy(data, PSF, 3), 1e-4, 0.01)


def test_neither_the_memory_budget_nor_a_box_changes_the_result(shared_filters):
    _, data = specimen((12, 150, 130))
    whole = shared_filters()(data, "deconvolve:psf=@p", p=PSF)
    tiled = shared_filters(memory=3 << 20)(data, "deconvolve:psf=@p", p=PSF)
    part = shared_filters()(data, "deconvolve:psf=@p", p=PSF, box=((60, 70, 3), (70, 85, 9)))
    assert_allclose(tiled, whole, atol=2e-5 * whole.max())
    assert_allclose(part, whole[3:9, 70:85, 60:70], atol=2e-5 * whole.max())


def test_a_row_longer_than_any_transform_is_cut(run_once):
    data, psf = np.random.default_rng(0).integers(9, 99, (3, 4100), np.uint8), gaussian((0.6, 1))
    assert_allclose(run_once(data, PLAIN + "2", p=psf), richardson_lucy(data, psf, 2), 1e-4)


def test_spots_on_black_gather_their_light_and_leave_the_black(run_once):
    truth = np.zeros((24, 24, 40))
    truth[12, 12, 10], truth[12, 12, 30] = 1e7, 1e3
    data = ndimage.convolve(truth, PSF, mode="constant").astype(np.float32)
    result = run_once(data, "deconvolve:psf=@p:iterations=30", p=PSF)
    for spot in np.s_[..., :20], np.s_[..., 20:]:
        assert result[spot].sum() == pytest.approx(truth[spot].sum(), rel=0.01)
        assert result[spot].max() > 8 * data[spot].max()
    assert not result[data == 0].any()


@pytest.mark.parametrize("step", ["deconvolve:psf=@p", PLAIN + "3"])
def test_missing_voxels_stay_missing_and_give_no_rim(run, step):
    data = np.full((16, 20, 21), 100, np.float32)
    data[5:12, 6:16, 8:], data[2, 3, 3] = np.nan, np.inf
    assert_allclose(run(data, step, p=PSF), np.where(np.isfinite(data), 100, np.nan), 1e-3)


def test_objects_beside_a_hole_are_sharpened_too(run_once):
    truth, data = specimen((20, 30, 33))
    hole = np.pad(np.ones((8, 14, 15), bool), [(6,), (8,), (9,)])
    rim = ndimage.binary_dilation(hole, iterations=2) & ~hole
    result = run_once(np.where(hole, np.nan, data), "deconvolve:psf=@p", p=PSF)
    assert error(result[rim], truth[rim]) < 0.9 * error(data[rim], truth[rim])


def test_a_psf_that_is_not_centred_gets_a_warning(run_once):
    run_once(np.ones((4, 5, 6)), PLAIN + "1", p=PSF)
    assert "peak" not in "".join(run_once.messages)
    run_once(np.ones((4, 5, 6)), PLAIN + "1", p=np.pad(PSF, [(0, 0), (8, 0), (0, 0)]))
    assert "lies 0, 4, 0 voxels (x, y, z) from its middle" in "".join(run_once.messages)


def test_each_channel_may_have_a_psf_of_its_own(run_once):
    data = np.random.default_rng(0).integers(9, 99, (2, 5, 9, 11), np.uint8)
    psfs = np.stack([gaussian((1, 1, 1), (2, 2, 2)), gaussian((0.5, 2, 1), (2, 2, 2))])
    expected = [richardson_lucy(*both, 2) for both in zip(data, psfs)]
    assert_allclose(run_once(data, PLAIN + "2", p=psfs), expected, 1e-4)


def test_padding_casts_no_ring(run_once):
    data = np.full((6, 40, 40), 300, np.uint16)
    result = run_once(data, "rotate:angle=30", "deconvolve:psf=@p", p=PSF)
    assert_allclose(result[run_once(data, "rotate:angle=30") > 0], 300, 0.01)


def test_it_reports_progress_and_can_be_cancelled(run_once):
    fractions = []

    def progress(_user, _stage, fraction):
        fractions.append(fraction)
        return fraction < 0.02

    with pytest.raises(LibraryError, match="cancel"):
        run_once(specimen((9, 30, 30))[1], PLAIN + "10000", p=PSF, progress=progress)
    assert 0.02 <= max(fractions) < 0.5


def test_negative_and_missing_voxels_of_a_psf_count_as_zero_with_a_word(run_once):
    _, data = specimen((8, 12, 20))
    clean, damaged = PSF.copy(), PSF.copy()
    clean[5, 4, 4:6], damaged[5, 4, 4:6] = 0, (np.nan, -1)
    assert_allclose(run_once(data, PLAIN + "2", p=damaged), richardson_lucy(data, clean, 2), 1e-4)
    assert "negative, NaN or infinite in 2 voxels" in "".join(run_once.messages)
    assert "larger than the volume along z" in "".join(run_once.messages)


@pytest.mark.parametrize(
    ("step", "psf", "cause"),
    [
        ("deconvolve:psf=@p", 0 * PSF, "the PSF is empty"),
        ("deconvolve:psf=@p", -PSF, "the PSF is empty"),
        ("deconvolve:psf=@p", np.stack([PSF] * 3), "3 channels"),
        ("deconvolve", PSF, "needs a PSF"),
        ("deconvolve:psf=@p:na=1", PSF, "psf.*na"),
        ("deconvolve:na=1:wavelength=520", PSF, "in µm"),
        ("deconvolve:na=1.4:wavelength=0.52", PSF, "na is 1.4 and index is 1.33"),
        ("deconvolve:na=1:wavelength=0.52", PSF, "needs the voxel size"),
    ],
)
def test_what_cannot_be_a_psf_is_refused(run_once, step, psf, cause):
    with pytest.raises(LibraryError, match=cause):
        run_once(np.ones((4, 5, 6)), step, p=psf)
