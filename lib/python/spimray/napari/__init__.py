"""The plugin for napari: a reader, filters on layers, and exact pictures of a viewer's scene.

`render` and `movie` serve scripts too, as in `spimray.napari.render(viewer).save("figure.png")`.
"""

from ._rendering import movie, render

__all__ = ["movie", "render"]
