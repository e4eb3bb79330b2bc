"""Takes docs/viewer.png, a screenshot of the viewer with the demo."""

import tempfile

from PIL import Image

from support.paths import ROOT
from support.viewer import Screen, Viewer

if __name__ == "__main__":
    screen = Screen()
    with tempfile.TemporaryDirectory() as folder:
        words = "demo: --azimuth 20 --elevation 20 --zoom 1.25 --time 3 --scale-bar --axes"
        viewer = Viewer(screen, folder, *words.split(), size=(1280, 720))
        try:
            viewer.rest()
            viewer.keys("Escape")
            viewer.point(viewer.place("3D", 0.55, 0.45))
            viewer.rest()
            Image.fromarray(viewer.pixels()).save(ROOT / "docs" / "viewer.png", optimize=True)
        finally:
            viewer.close()
            screen.close()
