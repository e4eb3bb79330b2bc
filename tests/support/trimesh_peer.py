"""Prints what trimesh finds in mesh files, as JSON. It runs in the Python of zarr_peer.py."""

import json
import sys

import trimesh


def facts(mesh):
    """Vertices at one place are merged, as importers do."""
    stored = len(mesh.vertices)
    mesh = trimesh.Trimesh(mesh.vertices, mesh.faces)
    return {
        "closed": bool(mesh.is_watertight and mesh.is_winding_consistent),
        "volume": mesh.volume,
        "bounds": mesh.bounds.tolist(),
        "euler": int(mesh.euler_number),
        "merged": stored - len(mesh.vertices),
    }


def surfaces(path):
    scene = trimesh.load_scene(path, process=False, split_objects=True, group_material=False)
    return {name: facts(mesh) for name, mesh in scene.geometry.items()}


if __name__ == "__main__":
    print(json.dumps({path: surfaces(path) for path in sys.argv[1:]}))
