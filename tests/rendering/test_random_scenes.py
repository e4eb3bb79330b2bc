"""Random scenes against the reference, pixel by pixel.

$SPIMRAY_VOLUMES counts the volumes for each mode and sampling form; docs/testing.md has an example.
"""

import os
from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose

from reference.locked_caster import EXTREME, Grid, LockedCast
from support import phantoms, random_scenes
from support.library import DEPTH, DTYPES, ONCE, VALUES
from support.random_scenes import one_of

SEED = int(os.environ.get("SPIMRAY_SEED", 0))
VOLUMES = int(os.environ.get("SPIMRAY_VOLUMES", 6))
VIEWS = 3


def random_variant(rng, mode):
    """A kind of voxels and an interpolation. Each pair is a kernel to compile, so the usual run
    keeps to those that other tests compile anyway."""
    if SEED:
        kind = one_of(rng, "uint16", "uint16", "gaps", *DTYPES)
        return kind, one_of(rng, "linear", "linear", "linear", "nearest")
    if mode == "max":
        return one_of(rng, ("uint16", "nearest"), *product(["gaps", *DTYPES], ["linear"]))
    return "uint16", "linear"


def random_look(rng, mode, low, high):
    shares = one_of(rng, 0, rng.uniform(0, 0.5)), rng.uniform(0.7, 1)
    look = {"window": [low + (high - low) * share for share in shares]}
    if mode in ("blend", "attenuated"):
        look["opacity" if mode == "blend" else "attenuation"] = 10 ** rng.uniform(-0.5, 2.3)
    if mode == "iso":
        look["iso"] = low + (high - low) * rng.uniform(0.1, 0.9)
    return look


def differ(a, b, tolerance):
    return ~np.isclose(a, b, rtol=0, atol=tolerance, equal_nan=True)


def compare_values(frame, casts, mode, look, tolerance):
    """Which pixels the reference is certain of, and which of them are wrong."""
    if mode in ("sum", "mean"):
        steps = np.sqrt(len(casts[0].depths))  # the samples' errors are independent
        tolerance *= steps * casts[0].grid.factors.max() / 4 if mode == "sum" else 2 / steps
    settings = look if mode in ("blend", "attenuated") else {}
    *others, expected = (getattr(cast, mode)(**settings) for cast in casts)
    certain = ~differ(others, expected, tolerance / 2).any(0)
    wrong = differ(frame.values, expected, tolerance)
    if mode not in EXTREME:
        certain &= casts[0].hit == casts[-1].hit
    if mode == "depth":
        near = np.concatenate([cast.depths_reaching(frame.values - tolerance) for cast in casts])
        miss = np.fmin.reduce(np.abs(near - frame.depth))
        wrong |= np.isfinite(expected) & differ(miss, 0, 0.01 * casts[-1].step.max())
    return certain, certain & wrong


def compare_surface(frame, casts, level, tolerance):
    """The surface lies within a voxel before the first sample that reaches the level."""
    latest, *earlier = (cast.first_reaching(level - cast.lean * tolerance) for cast in casts)
    cast = casts[-1]
    voxel = 1 / np.abs(cast.rates).max(-1)
    certain = ~differ(earlier / voxel, latest / voxel, 0.02).any(0)
    wrong = differ(frame.depth / voxel, latest / voxel - 0.5, 0.52)
    if cast.interpolation == "linear" and not np.isnan(cast.grid.voxels).any():
        wrong |= differ(frame.values, cast.at(frame.depth), 3 * tolerance)
        is_cap = ~differ(frame.depth / voxel, cast.enter / voxel, 0.5)
        wrong |= np.isfinite(frame.values) & ~is_cap & differ(frame.values, level, tolerance)
    return certain, certain & wrong


def ray_counts(grid, mode, view):
    """The rays a pixel may have each way. In the modes that lose no spot, any will do that lie at
    most a voxel apart."""
    if mode not in EXTREME:
        return [(1, 1)]
    least = np.ceil(np.linalg.norm(grid.gaps(**view), axis=1) - 1e-4).astype(int)
    return sorted(product(*(range(n, 4 * n + 3) for n in least)), key=np.prod)


def compare(frame, grid, mode, interpolation, look, view, tolerance):
    """For the count of rays that fits best. Two doubtful samples of one ray may fall opposite ways,
    so what seems wrong gets a second look with finer leans."""

    def attempt(per_pixel, leans):
        casts = [
            LockedCast(grid, mode, lean, interpolation, per_pixel=per_pixel, **view)
            for lean in leans
        ]
        if mode == "iso":
            return compare_surface(frame, casts, look["iso"], tolerance)
        return compare_values(frame, casts, mode, look, tolerance)

    mistakes = {}
    for per_pixel in ray_counts(grid, mode, view):
        certain, wrong = attempt(per_pixel, (-1, 1))
        if not wrong.any():
            return certain, wrong
        mistakes[per_pixel] = wrong.sum()
    return attempt(min(mistakes, key=mistakes.get), (-1, -0.3, -0.01, 0.01, 0.3, 1))


@pytest.mark.parametrize("mode", phantoms.MODES)
def test_random_scenes_agree_with_the_reference(render, new_renderer, form, mode):
    cap = int(np.random.default_rng(SEED).integers(64 << 10, 160 << 10))
    small, certain_hits, hits = new_renderer(form, memory=cap), 0, 0
    for number in range(VOLUMES):
        rng = np.random.default_rng([SEED, number, *(form + mode).encode()])
        kind, interpolation = random_variant(rng, mode)
        volume = random_scenes.random_volume(rng, kind)
        voxel_size = random_scenes.random_voxel_size(rng)
        finite = volume[np.isfinite(volume)].astype(float)
        low, high = finite.min(), finite.max()
        high += (high == low) * (abs(low) + 1)
        tolerance = 0.01 * (high - low)

        for turn in range(VIEWS):
            crop = random_scenes.random_crop(rng, volume.shape)
            view = random_scenes.random_view(rng, crop, voxel_size, 2.5 if mode in EXTREME else 6)
            look = random_look(rng, mode, low, high)
            renderer, memory = one_of(
                rng,
                *[(render, {})] * 3,
                (render, {"reduce": rng.integers(1, 5, 3).tolist()}),
                (small, {}),
                (small, {"exact": 1}),
            )
            options = {"mode": mode, "interpolation": interpolation, "voxel_size": voxel_size}
            options |= {"crop": crop, "rays": "dense", **view, **look, **memory}
            story = f"volume {number}, view {turn}: {kind} {volume.shape}, {options}"
            story += f", memory={cap}" * (renderer is small)

            picture = renderer(volume, layers=0, flags=one_of(rng, 0, ONCE), **options)
            layers = VALUES | DEPTH if mode in ("depth", "iso") else VALUES
            frame = renderer(volume, layers=layers, **options)
            assert_allclose(picture.rgba, frame.rgba.astype(int), atol=1, err_msg=story)
            assert renderer is render or frame.peak_device_bytes <= cap, story
            assert "exact" not in memory or frame.reduction == (1, 1, 1), story

            grid = Grid(volume, voxel_size, crop, frame.reduction, mode)
            certain, wrong = compare(frame, grid, mode, interpolation, look, view, tolerance)
            assert not wrong.any(), f"{wrong.sum()} wrong, as {np.argwhere(wrong)[0]}; {story}"
            hits += np.isfinite(frame.values).sum()
            certain_hits += np.isfinite(frame.values[certain]).sum()
    assert certain_hits > 0.75 * hits
