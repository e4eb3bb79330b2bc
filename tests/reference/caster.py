"""A slow, plain ray caster in float64, written from docs/rendering.md and sharing nothing with the
library. It takes many small, even steps, so it approaches the continuous definitions."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import map_coordinates

X, Y, Z = np.eye(3)


def camera_axes(view="xy", azimuth=0, elevation=0, roll=0):
    """Right, down and forward."""
    r, d, f = {"xy": (X, Y, Z), "xz": (X, Z, -Y), "zy": (Z, Y, -X)}[view]
    a, e, o = np.radians([azimuth, elevation, roll])
    r, f = r * np.cos(a) - f * np.sin(a), f * np.cos(a) + r * np.sin(a)
    f, d = f * np.cos(e) + d * np.sin(e), d * np.cos(e) - f * np.sin(e)
    r, d = r * np.cos(o) + d * np.sin(o), d * np.cos(o) - r * np.sin(o)
    return r, d, f


@dataclass
class Rays:
    """The point at depth s is origins + s * directions. Both are H x W x 3."""

    origins: np.ndarray
    directions: np.ndarray
    nearest_depth: float = -np.inf

    def at(self, depth):
        return self.origins + np.asarray(depth)[..., None] * self.directions


def rays_of(center, size, pixel_size, perspective=0, per_pixel=(1, 1), **turns):
    r, d, f = camera_axes(**turns)
    width, height = size
    u, v = np.meshgrid(*[(np.arange(side * n) + 0.5) / n for side, n in zip(size, per_pixel)])
    offsets = pixel_size * ((u - width / 2)[..., None] * r + (v - height / 2)[..., None] * d)
    if not perspective:
        return Rays(center + offsets, np.broadcast_to(f, offsets.shape))
    distance = height * pixel_size / (2 * np.tan(np.radians(perspective) / 2))
    return Rays(center + offsets, f + offsets / distance, -distance)


class Cast:
    """All samples of all rays, NaN where a ray is outside; the modes are methods."""

    def __init__(
        self, volume, voxel_size=(1, 1, 1), crop=None, center=None, slab=np.inf, clip=(), **camera
    ):
        self.spacing = np.array(voxel_size, float)
        sides = np.array(volume.shape[::-1])
        self.start, self.stop = np.reshape(crop, (3, 2)).T if crop else (np.zeros(3, int), sides)
        self.voxels = volume[tuple(map(slice, self.start[::-1], self.stop[::-1]))].astype(float)
        self.longest_side = (sides * self.spacing).max()
        middle = (self.start + self.stop) / 2 * self.spacing
        center = middle if center is None else np.array(center, float)
        self.rays, self.clips = rays_of(center, **camera), np.reshape(clip, (-1, 4))

        reach = np.linalg.norm(sides * self.spacing) / 2 + np.linalg.norm(center - middle)
        first, last = max(-reach, -slab / 2, self.rays.nearest_depth), min(reach, slab / 2)
        walls, self.step = np.linspace(
            first, last, int(8 * (last - first) / self.spacing.min()), retstep=True
        )
        self.depths = walls[1:] - self.step / 2
        self.samples = np.array([self.at_depth(depth) for depth in self.depths])
        self.hit = ~np.isnan(self.samples).all(0)

    def at_depth(self, depth):
        world = self.rays.at(depth)
        voxel = world / self.spacing
        inside = ((voxel >= self.start) & (voxel <= self.stop)).all(-1)
        for *normal, offset in self.clips:
            inside &= world @ normal <= offset
        indices = (voxel - self.start - 0.5)[inside][:, ::-1].T
        values = np.full(inside.shape, np.nan)
        values[inside] = map_coordinates(self.voxels, indices, order=1, mode="nearest")
        return values

    def where_hit(self, values):
        return np.where(self.hit, values, np.nan)

    def voxel_step(self):
        return self.step * np.linalg.norm(self.rays.directions / self.spacing, axis=-1)

    def chord(self):
        """Each ray's length inside, in voxels."""
        return np.isfinite(self.samples).sum(0) * self.voxel_step()

    def max(self):
        return np.fmax.reduce(self.samples)

    def min(self):
        return np.fmin.reduce(self.samples)

    def sum(self):
        return self.where_hit(np.nansum(self.samples, 0) * self.voxel_step())

    def mean(self):
        return self.sum() / self.where_hit(self.chord())

    def slice(self):
        return self.at_depth(0)

    def light(self, window, density):
        """The windowed value, the transmittance, and the step in units of the longest side."""
        n = np.nan_to_num(np.clip((self.samples - window[0]) / (window[1] - window[0]), 0, 1))
        ds = self.step * np.linalg.norm(self.rays.directions, axis=-1) / self.longest_side
        return n, np.exp(-density * ds * (np.cumsum(n, 0) - n / 2)), ds

    def attenuated(self, window, attenuation):
        n, transmittance, _ = self.light(window, attenuation)
        return self.where_hit(window[0] + (n * transmittance).max(0) * (window[1] - window[0]))

    def blend(self, window, opacity):
        n, transmittance, ds = self.light(window, opacity)
        light = (opacity * n**2 * transmittance * ds).sum(0)
        return self.where_hit(window[0] + light * (window[1] - window[0]))

    def iso_depth(self, level):
        inside = self.samples >= level
        return np.where(inside.any(0), self.depths[inside.argmax(0)] - self.step / 2, np.nan)


def lit(casts, window, opacities, curves, colors):
    """The colour and the opacity, in flat light, of channels whose casts have the same rays."""
    extinctions = []
    for cast, opacity, curve in zip(casts, opacities, curves):
        n, _, ds = cast.light(window, 0)
        extinctions.append(np.where(np.isnan(cast.samples), 0, opacity * curve(n) * ds))
    thickness = sum(extinctions)
    transmittance = np.exp(-(np.cumsum(thickness, 0) - thickness / 2))
    light = np.stack([(transmittance * each).sum(0) for each in extinctions], -1)
    return light @ colors, 1 - np.exp(-thickness.sum(0))
