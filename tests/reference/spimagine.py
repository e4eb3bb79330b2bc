"""The formulas of spimagine's VolumeRenderer, one ray at a time and without its jitter."""

import numpy as np
from scipy.ndimage import map_coordinates


def unit(vector):
    return vector / np.linalg.norm(vector)


class Rays:
    def __init__(self, data, size, units, view, projection, bounds=(-1, 1) * 3):
        self.data, self.size, self.projection = data.astype(float), size, projection
        self.low, self.high = np.reshape(bounds, (3, 2)).T
        sides = np.multiply(units, data.shape[::-1])
        self.inverse = np.linalg.inv(view @ np.diag([*sides / sides.max(), 1]))

    def at(self, points):
        voxels = (np.atleast_2d(points) + 1) * self.data.shape[::-1] / 2 - 0.5
        return map_coordinates(self.data, voxels.T[::-1], order=1, mode="nearest")

    def picture(self, pixel, miss=0.0):
        """`pixel` gets a ray's origin and direction, and where it enters and leaves the box."""
        width, height = self.size
        result = np.full((height, width), miss)
        for y, x in np.ndindex(height, width):
            clip = [(2 * x / width - 1, 2 * y / height - 1, z, 1) for z in (-1, 1)]
            a, b = (p / p[3] for p in np.linalg.solve(self.projection, np.transpose(clip)).T)
            origin, direction = (self.inverse @ a)[:3], (self.inverse @ unit(b - a))[:3]
            ends = np.sort(([self.low, self.high] - origin) / direction, 0)
            t0, t1 = max(ends[0].max(), 0), ends[1].min()
            if t1 > t0:
                result[y, x] = pixel(origin, direction, t0, t1)
        return result

    def maximum(self, origin, direction, t0, t1):
        return self.at(origin + np.linspace(t0, t1, 201)[:, None] * direction).max()

    def part(self, low, high, alpha_pow, part, parts):
        def pixel(origin, direction, t0, t1):
            t = t0 + parts * (t1 - t0) / 200 * (part / parts + np.arange(200 // parts + 1))
            w = ((self.at(origin + t[:, None] * direction) - low) / (high - low)).clip(0, 1)
            return (np.cumprod([1, *(1 - 0.1 * alpha_pow * w[:-1])]) * w).max()

        return pixel

    def surface(self, level):
        def pixel(origin, direction, t0, t1):
            t = np.linspace(t0, t1, 1001)
            above = self.at(origin + t[:, None] * direction) > level
            return t[np.argmax(above != above[0])] if above.any() != above.all() else np.inf

        return pixel

    def shade(self, level, sign):
        def pixel(origin, direction, t0, t1):
            t = self.surface(level)(origin, direction, t0, t1)
            if t == np.inf:
                return 0
            point, reach = origin + t * direction, np.eye(3) * 0.05
            normal = unit(self.at(point + reach) - self.at(point - reach))
            normal *= -1 if self.at(origin + t0 * direction)[0] > level else 1
            light = unit((self.inverse @ (2, -1, -2, 0))[:3])
            facing = sign * light @ normal
            glint = sign * (2 * (light @ normal) * normal - light) @ unit(direction)
            return 0.3 + (facing > 0) * (0.4 * facing + 0.3 * max(glint, 0) ** 10)

        return pixel
