"""Iso-surfaces and labels as triangles."""

import ctypes as c
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _library
from ._calls import FilePath, Handle, Progress, call, encoded
from ._devices import context
from ._filtering import _with_own_numbers
from ._library import listed, spim
from ._scene import Scene
from ._source import Data, Source


@dataclass(frozen=True, eq=False)
class Mesh:
    """One closed surface. `trimesh.Trimesh(mesh.vertices, mesh.faces)` has outward normals."""

    vertices: NDArray[np.float32]  #: N x 3: z, y, x in the scene's µm
    faces: NDArray[np.uint32]  #: M x 3 indices of vertices
    channel: int | None  #: None for the option `labels`
    label: int | None  #: None for an iso-surface
    iso: float | None  #: None for a label


def _read(handle: Handle, index: int, surface: Any, labels: Source | None) -> Mesh:
    vertices = np.empty((surface.vertices, 3), np.float32)
    faces = np.empty((surface.triangles, 3), np.uint32)
    call(spim.mesh_read, handle, c.c_int64(index), vertices.ctypes, faces.ctypes)
    for rows in (vertices, faces):  # the other order of axes is a mirror, which turns faces over
        rows[:, [0, 2]] = rows[:, [2, 0]]
    label = surface.label
    if label and labels:
        label = int(_with_own_numbers(np.array([label]), labels)[0])
    channel = None if surface.channel < 0 else surface.channel
    return Mesh(vertices, faces, channel, label or None, None if label else surface.iso)


def mesh(
    *inputs: Data,
    output: FilePath | None = None,
    device: int | str | None = None,
    device_memory: int | str | None = None,
    scene: FilePath | None = None,
    allow_code: bool = False,
    allow_network: bool = False,
    progress: Progress | None = None,
    **options: Any,
) -> list[Mesh]:
    """A surface for each channel at its level `iso`, or for each label, as `spimray mesh` has them.

    It takes the inputs and keywords of `render`. `labels=` may stand without an input. With
    `output`, a .ply, .stl, .obj or .glb, the surfaces go there, as x, y, z, and none is returned.
    """
    if not inputs and scene is None and options.get("labels") is not None:
        inputs = (options["labels"],)
    shown = Scene.start(scene, allow_code, allow_network).having(inputs, options)
    task, ctx = shown.task(progress), context(device, device_memory)

    def work() -> list[Mesh]:
        params = _library.MeshParams(**task.fields)
        if output is not None:
            call(spim.mesh_to_file, ctx, shown.handle, encoded(output), params)
            return []
        handle = Handle("mesh", spim.mesh_create, ctx, shown.handle, params)
        surfaces = listed(lambda i: spim.mesh_at(handle, c.c_int64(i)))
        return [_read(handle, i, row.contents, shown.labels) for i, row in enumerate(surfaces)]

    return task.run(work)
