"""The commands of docs/tutorial.md run as they stand, and make what the page says."""

import numpy as np

from support import gallery
from support.files import read_png
from support.movies import read_video


def test_the_tutorial_leads_to_a_figure_and_a_movie(spimray):
    said = [spimray(*words) for words in gallery.commands("tutorial.md")]
    assert "768 x 352 x 144 voxels" in said[0].stdout
    assert not any("warning" in run.stderr for run in said)

    whole, cropped, figure = (read_png(f"{name}.png") for name in ("window", "crop", "head"))
    assert whole.shape == cropped.shape == read_png("first.png").shape == (352, 768, 3)
    # The crop's 420 columns lie in the middle, and lose only the light of the far side.
    left = (768 - 420) // 2
    kept = cropped[:, left : left + 420]
    assert kept.sum() == cropped.sum() > whole[:, :420].sum() / 2
    assert (kept <= whole[:, :420]).all()
    assert (figure[-30:, -100:] == 255).all(-1).sum(1).max() > 50  # the scale bar

    frames = read_video("rock.mp4", (480, 560))[..., :3].astype(int)
    unlike_first = np.abs(frames - frames[0]).mean((1, 2, 3))
    assert len(frames) == 24 and unlike_first[12] < 3 < unlike_first[6]  # out, and back again
