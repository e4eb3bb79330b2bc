"""Takes docs/viewer.png, a screenshot of the viewer with the demo."""

import tempfile
from contextlib import closing

from PIL import Image

from support.paths import ROOT
from support.viewer import Screen, Viewer

if __name__ == "__main__":
    words = "demo: --azimuth 20 --elevation 20 --zoom 1.25 --time 3 --scale-bar --axes".split()
    with (
        closing(Screen()) as screen,
        tempfile.TemporaryDirectory() as folder,
        closing(Viewer(screen, folder, *words, size=(1280, 720))) as viewer,
    ):
        viewer.rest()
        viewer.keys("Escape")
        viewer.point(viewer.place("3D", 0.55, 0.45))
        viewer.rest()
        Image.fromarray(viewer.pixels()).save(ROOT / "docs" / "viewer.png", optimize=True)
