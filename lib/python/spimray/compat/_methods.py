"""The parts of spimagine's methods that the library has no mode for."""

from collections.abc import Callable

import numpy as np

from ._camera import Camera, Field, unit

STEPS = 200
LIGHT = (2, -1, -2)  # in eye coordinates
BLUR = 7  # pixels


def _in_voxels(data: Field, camera: Camera) -> tuple[Field, Field]:
    """The rays' origins and directions, each 3 x N as z, y, x."""
    half = np.array(data.shape)[:, None] / 2
    origins, directions = (field.reshape(3, -1)[::-1] * half for field in camera.rays)
    return origins + half - 0.5, directions


def _sample(data: Field, points: Field, nearest: bool) -> Field:
    """With the edge held. `points` is 3 x N as z, y, x in voxels."""
    sides = np.array(data.shape, np.float32)[:, None]
    points = (np.floor(points + 0.5) if nearest else points).clip(0, sides - 1)
    low = np.minimum(np.floor(points), np.maximum(sides - 2, 0))
    weights, index = points - low, low.astype(np.intp)

    def along(*chosen: Field) -> Field:
        axis = len(chosen)
        if axis == 3:
            return np.asarray(data[chosen], np.float32)
        first = along(*chosen, index[axis])
        if data.shape[axis] == 1:
            return first
        return np.asarray(first + weights[axis] * (along(*chosen, index[axis] + 1) - first))

    return along()


def brighter_end(data: Field, camera: Camera, nearest: bool) -> tuple[Field, Field]:
    """The larger value where each ray enters or leaves the bounds, and its t; NaN for a miss."""
    origins, directions = _in_voxels(data, camera)
    enter, leave = camera.span
    front, back = (
        _sample(data, origins + t.ravel() * directions, nearest).reshape(t.shape)
        for t in (enter, leave)
    )
    return np.where(leave > enter, np.fmax(front, back), np.nan), np.where(
        back > front, leave, enter
    )


def attenuated_maximum(
    data: Field,
    camera: Camera,
    nearest: bool,
    window: Callable[[Field], Field],
    loss: float,
    part: int,
    parts: int,
) -> tuple[Field, Field]:
    """The largest T * w of each ray and its t, where each sample multiplies T by 1 - loss * w.

    The result depends on where its 200 samples fall, so no other spacing can stand in for them.
    """
    enter, leave = (field.ravel() for field in camera.span)
    peaks, places = np.zeros(enter.shape, np.float32), np.full(enter.shape, np.inf)
    rays = np.flatnonzero(leave > enter)
    strides = (leave - enter) * parts / STEPS
    starts = enter + strides * part / parts

    origins, directions = _in_voxels(data, camera)
    firsts = (origins + starts * directions).astype(np.float32)
    moves = (strides * directions).astype(np.float32)

    for batch in np.array_split(rays, len(rays) // 16384 + 1):  # each stays in the cache
        first, move = firsts[:, batch], moves[:, batch]
        best, index = np.zeros((2, len(batch)), np.float32)
        clear = np.ones(len(batch), np.float32)
        for i in range(STEPS // parts + 1):
            shown = window(_sample(data, first + np.float32(i) * move, nearest))
            index[clear * shown > best] = i
            best = np.maximum(best, clear * shown)
            clear *= np.maximum(1 - np.float32(loss) * shown, 0)
            if (clear <= best).all():
                break
        peaks[batch] = best
        places[batch] = np.where(best > 0, starts[batch] + index * strides[batch], np.inf)
    shape = (camera.height, camera.width)
    return peaks.reshape(shape), places.reshape(shape)


def blurred(normals: Field) -> Field:
    """Over a square of pixels."""
    _, height, width = normals.shape
    padded = np.pad(normals, [(0, 0), (BLUR // 2, BLUR // 2), (BLUR // 2, BLUR // 2)])
    columns = np.sum([padded[:, i : i + height] for i in range(BLUR)], 0)
    return unit(np.sum([columns[:, :, i : i + width] for i in range(BLUR)], 0))


def shade(camera: Camera, normals: Field, light_sign: int) -> Field:
    """Ambient, diffuse and specular light on unit normals in cube coordinates."""
    light = light_sign * unit(camera.cube_from_eye[:3, :3] @ LIGHT)[:, None, None]
    facing = (light * normals).sum(0)
    glint = ((2 * facing * normals - light) * unit(camera.rays[1])).sum(0)
    return np.asarray(0.3 + np.where(facing > 0, 0.4 * facing + 0.3 * glint.clip(0) ** 10, 0))
