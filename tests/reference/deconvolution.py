"""Richardson-Lucy as the textbook has it, in float64."""

import numpy as np
from scipy import signal


def gaussian(sigmas, radii=None):
    radii = radii or [int(4 * sigma) for sigma in sigmas]
    offsets = np.ogrid[tuple(slice(-radius, radius + 1) for radius in radii)]
    psf = np.exp(-sum((offset / sigma) ** 2 for offset, sigma in zip(offsets, sigmas)) / 2)
    return psf / psf.sum()


def blurred(volume, psf):
    """With mirrored borders, about the PSF's voxel size // 2."""
    margins = [(side - 1 - side // 2, side // 2) for side in psf.shape]
    return signal.convolve(np.pad(volume, margins, "symmetric"), psf, "valid")


def richardson_lucy(data, psf, rounds):
    psf = np.pad(psf / psf.sum(), [(0, 1 - side % 2) for side in psf.shape])
    estimate = data = data.astype(float)
    for _ in range(rounds):
        estimate = estimate * blurred(data / blurred(estimate, psf), np.flip(psf))
    return estimate


def error(result, truth):
    return np.sqrt(np.mean((result - truth) ** 2, dtype=float))
