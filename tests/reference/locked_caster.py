"""The reference caster's rays, sampled at the very places that docs/rendering.md names, so that
even noise can be compared pixel by pixel. It is in float64, and skips nothing.

Rounding decides on which side of a face or a threshold a sample falls. `lean`, from -1 to 1,
settles all such cases one way or the other, and only pixels on which leans agree are certain."""

import warnings
from itertools import product

import numpy as np
from scipy.ndimage import map_coordinates

from reference.caster import camera_axes, rays_of
from support.phantoms import blocks

EXTREME = ("max", "depth", "min")
KEPT = {"max": np.nanmax, "depth": np.nanmax, "attenuated": np.nanmax, "min": np.nanmin}
MARGIN = 1 / 256  # voxels


def axes_of(camera):
    return camera_axes(*(camera[key] for key in ("view", "azimuth", "elevation", "roll")))


class Grid:
    """The resident voxels. In its space, voxel i spans [i, i + 1); `low` and `high` are the box."""

    def __init__(self, volume, voxel_size, crop, factors, mode):
        start, stop = np.reshape(crop, (3, 2)).T
        self.factors, self.spacing = np.array(factors), np.multiply(voxel_size, factors)
        self.longest_side = np.multiply(volume.shape[::-1], voxel_size).max()
        self.low, self.high, self.first = start / factors, stop / factors, start // factors

        voxels = volume[tuple(map(slice, start[::-1], stop[::-1]))].astype(float)
        voxels[~np.isfinite(voxels)] = np.nan
        if max(factors) > 1:
            before = [(n, 0) for n in (start % factors)[::-1]]

            def reduced(voxels, keep):
                return blocks(np.pad(voxels, before, constant_values=np.nan), factors, keep)

            present = reduced(np.isfinite(voxels).astype(float), np.nanmean)
            with warnings.catch_warnings(action="ignore"):  # of blocks that are all gaps
                voxels = reduced(voxels, KEPT.get(mode, np.nanmean))
            voxels *= present if mode == "sum" else 1
        self.adds_up = mode == "sum"
        self.voxels = np.floor(voxels + 0.5) if volume.itemsize <= 2 else voxels

    def at(self, points, interpolation, lean):
        indices = np.moveaxis(points - self.first - 0.5, -1, 0)[::-1]
        if interpolation == "nearest":  # halfway goes to the later voxel
            indices = np.floor(indices + 0.5 + (2 + lean) / 2048)

        def trilinear(voxels):
            return map_coordinates(voxels, indices, order=1, mode="nearest")

        present = ~np.isnan(self.voxels)
        if present.all():
            return trilinear(self.voxels)
        if self.adds_up:
            reached = trilinear(present.astype(float)) >= 1 / 64 - lean * MARGIN
            return np.where(reached, trilinear(np.nan_to_num(self.voxels)), np.nan)
        weight = trilinear(present.astype(float))
        weight[weight < 1 / 32 - lean * MARGIN] = np.nan
        return trilinear(np.nan_to_num(self.voxels)) / weight

    def gaps(self, **camera):
        """From one pixel to the next each way, at right angles to the line of sight."""
        *sides, forward = axes_of(camera) / self.spacing
        across = sides - np.outer(sides @ forward, forward) / (forward @ forward)
        return camera["pixel_size"] * across

    def widened(self, **camera):
        """The box, with no partial block thinner than the gap between the rays at its back."""
        gap = (np.abs(self.gaps(**camera)) / np.reshape(camera["per_pixel"], (2, 1))).sum(0)
        corners = np.array(list(product(*zip(self.low, self.high)))) * self.spacing
        back = ((corners - camera["center"]) @ axes_of(camera)[2]).max()
        gap = np.minimum(gap * abs(1 - back / rays_of(**camera).nearest_depth), 1)
        last_wall = np.maximum(np.ceil(self.high) - 1, self.low)
        high = np.clip(last_wall + gap, self.high, np.ceil(self.high))
        return np.minimum(self.low, np.minimum(self.first + 1, high) - gap), high


def stretch(rooms, rates):
    """The least and the greatest depth s at which s * rate <= room holds along the last axis."""
    limits = rooms / np.where(np.abs(rates) < 1e-9, 1e-300, rates)
    entering = rates <= -1e-9
    return np.where(entering, limits, -1e9).max(-1), np.where(entering, 1e9, limits).min(-1)


class LockedCast:
    """Each mode is a method. Places along a ray are depths, and samples lie along axis 0."""

    def __init__(self, grid, mode, lean, interpolation, slab=1e9, clip=(), **camera):
        self.grid, self.lean, self.interpolation = grid, lean, interpolation
        rays = rays_of(**camera)
        self.origins, self.rates = rays.origins / grid.spacing, rays.directions / grid.spacing
        self.speed, self.per_pixel = np.linalg.norm(self.rates, axis=-1), camera["per_pixel"]

        low, high = grid.widened(**camera) if mode in EXTREME else (grid.low, grid.high)
        rooms = np.concatenate([self.origins - low, high - self.origins], -1)
        rates = np.concatenate([-self.rates, self.rates], -1)
        self.outer = stretch(rooms + lean * MARGIN, rates)
        self.box = stretch(rooms + lean * MARGIN * (np.abs(rates) < 1e-9), rates)

        forward = axes_of(camera)[2]
        middle, nearest = forward @ camera["center"], max(-slab / 2, rays.nearest_depth)
        planes = [(*forward, middle + slab / 2), (*-forward, -middle - nearest), *clip]
        normals, offsets = np.array(planes)[:, :3] * grid.spacing, np.array(planes)[:, 3]
        offsets += lean * MARGIN * np.linalg.norm(normals, axis=1)
        self.cuts = stretch(offsets - self.origins @ normals.T, self.rates @ normals.T)
        self.enter = np.maximum(self.outer[0], self.cuts[0])
        self.leave = np.minimum(self.outer[1], self.cuts[1])
        self.hit = self.enter < self.leave
        self.lock(rays.directions)

    def lock(self, directions):
        """The fewest samples, at most a voxel apart, that put one on each plane of centres."""
        lead = 1 + np.arange(3) * (0.01 + 1e-5 * self.lean)  # at 45 degrees, the later axis wins
        axis = (np.abs(directions) * lead).argmax(-1)[..., None]
        origin, rate = (np.take_along_axis(v, axis, -1)[..., 0] for v in (self.origins, self.rates))
        parts = np.ceil(self.speed / np.abs(rate) * (1 - 5e-7 + 4e-7 * self.lean))
        self.step, on_plane = 1 / np.abs(rate) / parts, (0.5 - origin) / rate
        first = np.floor((np.where(self.hit, self.enter, 0) - on_plane) / self.step)
        count = ((self.leave - self.enter) / self.step)[self.hit].max(initial=0) + 3
        self.depths = on_plane + (first + np.arange(int(count))[:, None, None]) * self.step

    def points(self, depths):
        return self.origins + depths[..., None] * self.rates

    def values(self, points, counting):
        values = np.full(counting.shape, np.nan)
        values[counting] = self.grid.at(points[counting], self.interpolation, self.lean)
        return values

    def at(self, depths):
        return self.values(self.points(depths), np.isfinite(depths))

    def within(self, depths, low, high):
        return self.hit & (depths >= low) & (depths <= high)

    def inner_samples(self):
        return self.values(
            self.points(self.depths), self.within(self.depths, self.enter, self.leave)
        )

    def with_ends(self, depths, values):
        return (
            np.concatenate([depths[:1], self.depths, depths[1:]]),
            np.concatenate([values[:1], self.inner_samples(), values[1:]]),
        )

    def with_faces(self):
        """Depths and values, with those on the box's faces. There, a partial block is sampled in
        its middle, even by a ray along an axis."""
        ends, grid = np.array(self.box), self.grid
        points, margin = self.points(ends), self.lean * MARGIN
        in_first = (grid.low % 1 > 0) & (points < np.ceil(grid.low) + margin)
        in_last = (grid.high % 1 > 0) & (points > np.floor(grid.high) - margin)
        points = np.where(in_last, np.floor(grid.high) + 0.5, points)
        points = np.where(in_first, grid.first + 0.5, points)
        oblique = (np.abs(self.rates) > 1e-6 * self.speed[..., None]).sum(-1) > 1
        counting = self.within(ends, *self.cuts) & (oblique | (in_first | in_last).any(-1))
        return self.with_ends(ends, self.values(points, counting))

    def shares(self):
        """The samples of an integral, and how much of the step of each lies inside the box."""
        front, back = (np.clip(self.depths + side * self.step, *self.box) for side in (-0.5, 0.5))
        counting = self.within(self.depths, *self.cuts)
        counting &= (back - front) * self.speed > MARGIN * (1 - self.lean) / 2
        values = self.values(self.points(self.depths), counting)
        return values, np.where(np.isnan(values), 0, back - front)

    def by_pixel(self, samples):
        """The samples of all of a pixel's rays along axis 0."""
        (across, down), (count, height, width) = self.per_pixel, samples.shape
        shape = height // down, width // across
        split = samples.reshape(count, shape[0], down, shape[1], across)
        return split.transpose(0, 2, 4, 1, 3).reshape(-1, *shape)

    def max(self):
        return np.fmax.reduce(self.by_pixel(self.with_faces()[1]))

    depth = max

    def min(self):
        return np.fmin.reduce(self.by_pixel(self.with_faces()[1]))

    def depths_reaching(self, level):
        """Those of each pixel's samples that reach its level, and NaN for the others."""
        depths, values = map(self.by_pixel, self.with_faces())
        return np.where(values >= level, depths, np.nan)

    def slice(self):
        middle = np.zeros(self.hit.shape)
        return self.values(self.points(middle), self.within(middle, self.enter, self.leave))

    def sum(self):
        values, lengths = self.shares()
        voxel_steps = np.linalg.norm(self.rates * self.grid.factors, axis=-1)
        return np.where(lengths.any(0), np.nansum(values * lengths, 0) * voxel_steps, np.nan)

    def mean(self):
        values, lengths = self.shares()
        return np.nansum(values * lengths, 0) / np.where(lengths.any(0), lengths.sum(0), np.nan)

    def absorbing(self, values, window, density):
        """The windowed value, and the absorption for one unit of depth."""
        n = np.nan_to_num(np.clip((values - window[0]) / (window[1] - window[0]), 0, 1))
        speed = np.linalg.norm(self.rates * self.grid.spacing, axis=-1) / self.grid.longest_side
        return n, density * n * speed

    def in_window(self, light, values, window):
        """Without gaps, a ray that hits is black even if it takes no sample."""
        found = ~np.isnan(values).all(0) if np.isnan(self.grid.voxels).any() else self.hit
        return np.where(found, window[0] + light * (window[1] - window[0]), np.nan)

    def blend(self, window, opacity):
        values, lengths = self.shares()
        n, rate = self.absorbing(values, window, opacity)
        behind = np.exp(-np.cumsum(rate * lengths, 0))
        return self.in_window((n * -np.diff(behind, axis=0, prepend=1)).sum(0), values, window)

    def attenuated(self, window, attenuation):
        depths, values = self.with_faces()
        n, rate = self.absorbing(values, window, attenuation)
        rate[[0, -1]] = 0
        front, back = (np.clip(depths + side * self.step, *self.box) for side in (-0.5, 0.5))
        thickness = np.cumsum(rate * (back - front), 0) - rate * np.maximum(back - depths, 0)
        return self.in_window((n * np.exp(-thickness)).max(0), values, window)

    def first_reaching(self, level):
        """The depth of the first sample of `iso` that reaches the level."""
        inset = (self.lean * MARGIN + 1 / 128) / np.abs(self.rates).max(-1)
        ends = np.array([self.enter + inset, self.leave - inset])
        at_ends = self.values(self.points(ends), self.within(ends, self.enter, self.leave))
        depths, values = self.with_ends(ends, at_ends)
        return np.fmin.reduce(np.where(values >= level, depths, np.nan))
