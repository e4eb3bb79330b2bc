"""The skew that a file states, which only a replay shows of a source."""

from pathlib import Path

import numpy as np
import pytest

from support import czi


@pytest.mark.parametrize("shear", ["Skew60", "Shift60", "None"])
def test_a_raw_lattice_lightsheet_scan_states_its_skew(replay, shear):
    """Zeiss's planes lie the stage's step times cos 60° apart."""
    xml = czi.document((0.145, 0.145, 0.4), dimensions=f"<Z><ZAxisShear>{shear}</ZAxisShear></Z>")
    content = Path(czi.write("a", czi.planes(np.ones((1, 1, 2, 3, 4), "u2")), xml)).read_bytes()
    skew = "30 degrees, the stage travels 0.4 µm a plane along y, so planes lie 0.2 µm apart"
    assert (skew in "".join(replay("source", files={"a": content}))) == (shear == "Skew60")
