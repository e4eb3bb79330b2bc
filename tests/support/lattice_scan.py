"""Simulates what a Janelia lattice microscope writes of a cell with filaments and vesicles."""

import numpy as np
import tifffile
from scipy import ndimage

PIXEL, STEP, ANGLE, OFFSET = 0.104, 0.3, np.radians(31.8), 100
# The widths at half height, across and along the axis, of NA 1.1 under a sheet of 1 µm.
SIGMAS = np.array([0.25, 0.6]) / 2.355
SETTINGS = """Z motion :\tSample piezo
S PZT Offset, Interval (um), # of Pixels for Excitation (0) :\t0\t0.3\t100
Magnification = 62.5
Angle between stage and bessel beam (deg) = 31.8
"""


def emitters(rng):
    """In µm from the cell's middle: along the scan, across it, and height."""
    lengths = np.linspace(0.5, 9.5, 500)[:, None]
    heading = rng.uniform(0, 2 * np.pi, 70) + rng.normal(0, 0.1, 70) * lengths
    arch = rng.uniform(0, 3.5, 70) * np.sin(np.pi * lengths / 9.5)
    filaments = np.stack([lengths * np.cos(heading), 0.75 * lengths * np.sin(heading), arch], -1)
    vesicles = rng.uniform((-6, -4.5, 0), (6, 4.5, 3), (40, 3))
    return np.concatenate([filaments.reshape(-1, 3), vesicles.repeat(30, 0)])


def write(folder, shape=(110, 160, 110)):
    rng = np.random.default_rng(0)
    along, across, height = emitters(rng).T
    # In the objective's frame, on the planes of the scan; x leans down from the scan's direction.
    depth = along * np.sin(ANGLE) + (height - 1.5) * np.cos(ANGLE)
    x = along * np.cos(ANGLE) - (height - 1.5) * np.sin(ANGLE)
    stack = np.empty(shape)
    for plane, travel in enumerate(STEP * (np.arange(shape[0]) - shape[0] / 2)):
        light = np.exp(-(((depth - travel * np.sin(ANGLE)) / SIGMAS[1]) ** 2) / 2)
        places = across / PIXEL, (x - travel * np.cos(ANGLE)) / PIXEL
        limits = [(-side / 2, side / 2) for side in shape[1:]]
        fine = np.histogram2d(*places, np.multiply(shape[1:], 3), limits, weights=light)[0]
        stack[plane] = ndimage.gaussian_filter(fine, 3 * SIGMAS[0] / PIXEL)[1::3, 1::3]
    folder.mkdir()
    (folder / "cell_Settings.txt").write_text(SETTINGS)
    counts = rng.poisson(1500 * stack + 5) + rng.normal(OFFSET, 2, shape)
    name = "cell_ch0_stack0000_488nm_0000000msec_0020932153msecAbs.tif"
    tifffile.imwrite(folder / name, counts.astype(np.uint16))
