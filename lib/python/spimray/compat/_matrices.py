"""OpenGL's 4 x 4 matrices. They act on column vectors."""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._errors import ArgumentError

Matrix = NDArray[np.float64]


def _direction(vector: ArrayLike, name: str) -> Matrix:
    length = np.linalg.norm(np.asarray(vector, float))
    if not length > 0:
        raise ArgumentError(f"{name} is zero, so it gives no direction")
    return np.asarray(np.divide(vector, length), float)


def mat4_identity() -> Matrix:
    """The matrix that changes nothing."""
    return np.eye(4)


def mat4_scale(x: float = 1.0, y: float = 1.0, z: float = 1.0) -> Matrix:
    """As glScale."""
    return np.diag([x, y, z, 1.0])


def mat4_translate(x: float = 0.0, y: float = 0.0, z: float = 0.0) -> Matrix:
    """As glTranslate."""
    matrix = np.eye(4)
    matrix[:3, 3] = x, y, z
    return matrix


def mat4_rotation(w: float = 0.0, x: float = 1.0, y: float = 0.0, z: float = 0.0) -> Matrix:
    """A right-handed turn by `w` radians about the axis x, y, z."""
    cross = np.zeros((4, 4))
    cross[:3, :3] = np.cross(np.eye(3), _direction([x, y, z], "the axis"))
    return np.asarray(np.eye(4) + math.sin(w) * cross + (1 - math.cos(w)) * (cross @ cross))


def mat4_rotation_euler(yaw: float = 0.0, pitch: float = 0.0, roll: float = 0.0) -> Matrix:
    """Turns in radians about z, then the new y, then the new x."""
    return mat4_rotation(yaw, 0, 0, 1) @ mat4_rotation(pitch, 0, 1, 0) @ mat4_rotation(roll)


def mat4_ortho(
    x1: float = -1, x2: float = 1, y1: float = -1, y2: float = 1, z1: float = -1, z2: float = 1
) -> Matrix:
    """As glOrtho."""
    centred = mat4_translate(-(x1 + x2) / 2, -(y1 + y2) / 2, (z1 + z2) / 2)
    return mat4_scale(2 / (x2 - x1), 2 / (y2 - y1), 2 / (z1 - z2)) @ centred


def mat4_frustrum(
    left: float, right: float, bottom: float, top: float, zNear: float, zFar: float
) -> Matrix:
    """As glFrustum, in spimagine's spelling."""
    frustum_to_box = mat4_scale(zNear, zNear, zNear + zFar)
    frustum_to_box[2:, 2:] += np.array([[0, zNear * zFar], [-1, -1]])
    return mat4_ortho(left, right, bottom, top, zNear, zFar) @ frustum_to_box


def mat4_stereo_perspective(
    fovy: float = 45, aspect: float = 1.0, z1: float = 0.1, z2: float = 10, eye_shift: float = 0
) -> Matrix:
    """A perspective whose near window is moved to the left by `eye_shift`."""
    top = z1 * math.tan(math.radians(fovy) / 2)
    return mat4_frustrum(-aspect * top - eye_shift, aspect * top - eye_shift, -top, top, z1, z2)


def mat4_perspective(
    fovy: float = 45, aspect: float = 1.0, z1: float = 0.1, z2: float = 10
) -> Matrix:
    """As gluPerspective; `fovy` is in degrees."""
    return mat4_stereo_perspective(fovy, aspect, z1, z2)


def mat4_lookat(eye: ArrayLike, center: ArrayLike, up: ArrayLike) -> Matrix:
    """As gluLookAt."""
    place = np.asarray(eye, float)
    back = _direction(place - np.asarray(center, float), "eye - center")
    right = _direction(np.cross(np.asarray(up, float), back), "the part of up across the view")
    turn = np.eye(4)
    turn[:3, :3] = right, np.cross(back, right), back
    return turn @ mat4_translate(*-place)
