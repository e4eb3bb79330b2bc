"""spimray.stitch speaks in NumPy's order."""

import numpy as np
import pytest
import tifffile
from numpy.testing import assert_allclose, assert_array_equal

import spimray
from support.mosaics import mosaic, read_listed, texture, write_listed

TILES, STAGE, TRUE = mosaic(texture((12, 80, 110)), (2, 3), overlap=0.3, error=2)


def test_arrays_in_a_grid_are_placed_in_micrometres_and_fused(tmp_path):
    found = spimray.stitch(*TILES, grid=(2, 3), overlap=0.3, spacing=(2, 0.5, 0.5))
    places = np.array([tile.position for tile in found.tiles]) / (2, 0.5, 0.5)
    assert_allclose(places, TRUE, atol=0.25)
    assert [link.state for link in found.links] == ["used"] * 7
    found.save(tmp_path / "fused.tif")
    assert_array_equal(np.asarray(found.fused()), tifffile.imread(tmp_path / "fused.tif"))


def test_files_give_what_the_command_writes_and_options_to_show_them(command):
    listed = write_listed(TILES, STAGE)
    command("stitch", listed, "-o", "theirs.txt")
    found = spimray.stitch(listed, output="ours.txt")
    assert_array_equal(read_listed("ours.txt")[1], read_listed("theirs.txt")[1])
    shown = spimray.render(listed, **found.options)
    assert_allclose(shown.values, spimray.render("ours.txt", series="all").values, rtol=1e-3)


def test_an_empty_tile_is_a_warning():
    with pytest.warns(spimray.ResultWarning, match="tile 2 cannot be registered"):
        found = spimray.stitch(*TILES[:2], 0 * TILES[2], grid=(1, 3), overlap=0.3)
    assert [tile.registered for tile in found.tiles] == [True, True, False]
    assert (found.links[1].shift, found.links[1].residual) == (None, None)


@pytest.mark.parametrize("how", [{"grid": 6}, {"grid": "3x2"}, {"grid": (2, 3), "overlap": 10}])
def test_a_wrong_grid_is_refused(how):
    with pytest.raises(spimray.ArgumentError, match="is not"):
        spimray.stitch(*TILES, **how)
