"""The skew that a file states, which only a replay shows of a source."""

from pathlib import Path

import numpy as np
import pytest

from support import czi, files
from support.sources import Source
from support.vendor_files import lattice_settings
from support.vendor_tiffs import write_micromanager


@pytest.mark.parametrize("shear", ["Skew60", "Shift60", "None"])
def test_a_raw_lattice_lightsheet_scan_states_its_skew(replay, shear):
    """Zeiss's planes lie the stage's step times cos 60° apart."""
    xml = czi.document((0.145, 0.145, 0.4), dimensions=f"<Z><ZAxisShear>{shear}</ZAxisShear></Z>")
    content = Path(czi.write("a", czi.planes(np.ones((1, 1, 2, 3, 4), "u2")), xml)).read_bytes()
    skew = "30 degrees, the stage travels 0.4 µm a plane along y, so planes lie 0.2 µm apart"
    assert (skew in "".join(replay("source", files={"a": content}))) == (shear == "Skew60")


@pytest.mark.parametrize(
    "motion, angle, skew",
    [
        (
            "Sample piezo",
            30,
            "30 degrees, the stage travels 0.3 µm a plane along x, so planes lie 0.15",
        ),
        ("X stage", -30, "150 degrees, the stage travels 0.3 µm a plane along x"),
        ("Z galvo & piezo", 30, None),
        ("Z galvo & DO XZ stage", -30, None),
    ],
)
def test_the_settings_of_a_janelia_lattice_state_its_skew(replay, motion, angle, skew):
    stack = Path(files.write_stack("a.tif", np.ones((2, 3, 5), "u2"))).read_bytes()
    settings = lattice_settings(motion, angle=angle)
    run = {"a_ch0_stack0000_0000001msecAbs.tif": stack, "a_Settings.txt": settings}
    said = "".join(replay("source", files=run))
    assert "voxel 0.1,0.1,0.3" in said and (skew in said if skew else "degrees" not in said)


@pytest.mark.parametrize("version", [1, 2])
@pytest.mark.parametrize(
    "mode, first, sides, angle",
    [
        ("Stage scan", "A", 1, 135),
        ("Stage scan", "B", 1, 45),
        ("Stage scan interleaved", "B", 2, 135),
        ("Stage scan", "A", 2, None),
        ("Synchronous piezo/slice scan", "A", 1, None),
    ],
)
def test_a_dispim_stage_scan_states_its_skew(replay, version, mode, first, sides, angle):
    """ASI's plugin shifts each plane by the planes' spacing, against x for side A."""
    notes = {"SPIMmode": mode, "FirstSide": first, "NumberOfSides": sides}
    if version == 2:
        notes = {"UserData": {key: {"scalar": value} for key, value in notes.items()}}
    planes = {(c, z, 0, 0): np.ones((3, 4), "u2") for c, z in np.ndindex(sides, 2)}
    write_micromanager("a.tif", planes, {"PixelSize_um": 0.2, "z-step_um": 0.5, **notes})
    said = "".join(replay("source", files={"a": Path("a.tif").read_bytes()}))
    skew = f"{angle} degrees, the stage travels 0.7071 µm a plane along x, so planes lie 0.5 µm"
    assert skew in said if angle else "degrees" not in said
    assert ("lean opposite ways" in Source("a.tif").said) == (mode == "Stage scan" and sides == 2)
