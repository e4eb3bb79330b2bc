"""Tiny jobs of odd sizes that together run every kernel. As a program, it takes a sampling form, a
file for the results, and the names of the jobs."""

import sys

import numpy as np

from support import phantoms
from support.filtering import Filters
from support.library import Renderer

VOLUME, ROD = phantoms.noise((5, 7, 9)), phantoms.noise((37, 3, 5))
FIELD = phantoms.noise((3, 3, 23))
WITH_GAP = np.where(VOLUME % 50, VOLUME, np.nan).astype(np.float32)
HOLED = np.where(np.eye(3, 19), np.float32("nan"), phantoms.noise((2, 3, 19)))
SPOT = np.pad(np.float32([[9]]), ((2, 2), (15, 3)))
OBLIQUE = {"azimuth": 30, "elevation": 20, "size": (7, 5), "pixel_size": 1}
CUT = {**OBLIQUE, "window": (0, 65535), "clip": (1, 1, 1, 16)}

# Each pair of mode and voxel type is a program to build, so most jobs keep to `max` of uint16.
PICTURES = {
    **{mode: (VOLUME, {**CUT, "mode": mode}) for mode in phantoms.MODES},
    "shaded iso": (VOLUME, {**CUT, "mode": "iso", "occlusion": 1, "smooth": 1}),
    "shaded blend": (VOLUME, {**CUT, "mode": "blend", "occlusion": 1}),
    "along an axis": (ROD, {"azimuth": 180}),
    "pooled": (ROD, {**OBLIQUE, "size": (3, 3), "pixel_size": 1.7, "crop": "1:,:,2:"}),
    "across x": (ROD, {**OBLIQUE, "azimuth": 250, "center": (3, 1, 35)}),
    "across y": (ROD, {**OBLIQUE, "elevation": -65, "center": (3, 1, 35)}),
    "from inside": (ROD, {**OBLIQUE, "perspective": 100, "pixel_size": 0.4}),
    "one voxel": (VOLUME[:1, :1, :1], OBLIQUE),
    "reduced": (VOLUME, {**OBLIQUE, "reduce": (2, 3, 2)}),
    "gaps": (WITH_GAP, OBLIQUE),
    "skewed bytes": (VOLUME.astype(np.uint8), {**OBLIQUE, "deskew": "angle=30:step=2"}),
    "labels": (VOLUME[:3, :3] > 50000, {**OBLIQUE, "filter": "label"}),
    "outlines": (VOLUME[:3, :3] > 50000, {**OBLIQUE, "filter": "label", "label_style": "outline"}),
    "lit labels": (VOLUME[:3, :3] > 50000, {**OBLIQUE, "filter": "label", "mode": "lit"}),
    "lit, hiding": (VOLUME, {**CUT, "mode": "lit,max", "channels": "0,0", "opacity": 10}),
}

STEPS = """
    median median:size=3,3,1 percentile:p=50:size=1,3,1 top-hat:size=3:mode=wrap maximum:size=26,1,1
    opening:shape=ball transpose crop:step=2 scale:factor=1.3:interpolation=nearest otsu
    project:axis=y gaussian:sigma=0.5:mode=constant mean:size=2 std:size=2 fill-gaps:size=2
    bin:size=2,1,1 rotate:angle=20 bilateral:sigma=0.5,0,0 correlate:kernel=@k
    match-template:template=@k math:expr=v+x generic:map=x*x:size=2 generic:code={return(v[1]);}
    generic:reduce=nanmedian:size=2,1,1 scale:factor=0.4
"""
# A row of 19 voxels holds a CPU's whole span, and one of 131 a GPU's.
FILTERS = {
    **{step: (phantoms.noise((2, 3, 19)), step) for step in STEPS.split()},
    "padding": (phantoms.noise((2, 5, 19)), "rotate:angle=20 maximum median otsu bin"),
    "drift": (np.stack([FIELD[:, :, 1:], FIELD[:, :, :-1]])[:, None], "drift:limit=2"),
    "objects": (phantoms.noise((3, 4, 19)) > 20000, "fill-holes watershed distance"),
    "far": (np.arange(70 * 3).reshape(70, 3) > 0, "distance"),
    "spots": (SPOT, "find-spots:size=2,2,0:threshold=1"),
    "restored": (HOLED, "deconvolve:psf=@k:iterations=2"),
    "stripes": (phantoms.noise((2, 5, 19)), "destripe:scale=2"),
    "long bytes": (phantoms.noise((3, 131), "uint8"), "minimum:size=2"),
    "long doubles": (phantoms.noise((3, 131), "float64"), "top-hat:size=2 mean:size=2"),
}


def result_of(name, render, run):
    if name in PICTURES:
        volume, options = PICTURES[name]
        return render(volume, **options).rgba
    data, steps = FILTERS[name]
    return run(data, *steps.split(), k=np.array([[1.0, 3], [2, 7]]))


if __name__ == "__main__":
    form, path, *names = sys.argv[1:]
    render, run = Renderer(), Filters(form) if set(names) & set(FILTERS) else None
    np.savez(path, *(result_of(name, render, run) for name in names))
