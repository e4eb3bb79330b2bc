"""Measures the filters that split objects beside SciPy and scikit-image, from a NumPy array to a
new one. Each row also says how well the two results agree."""

import argparse
import os
import sys
from pathlib import Path

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree
from skimage.feature import blob_dog, peak_local_max
from skimage.segmentation import watershed

sys.path.append(str(Path(__file__).resolve().parents[1]))

import scenes
from bench import print_table
from filters import timed
from support.filtering import Filters

SIDES = 0.5, 0.5, 0.75
SPOT_SIGMA = np.sqrt(6)


def their_distance(mask):
    return ndimage.distance_transform_edt(mask, SIDES[::-1])


def their_watershed(mask):
    """As in scikit-image's example, but with the quicker peaks that `labels=` does not look for."""
    heights, markers = their_distance(mask), np.zeros(mask.shape, np.int32)
    peaks = peak_local_max(heights, min_distance=3, exclude_border=False)
    markers[tuple(peaks.T)] = np.arange(len(peaks)) + 1
    return watershed(-heights, markers, mask=mask)


def their_spots(volume):
    """One scale, and a threshold that is given."""
    return blob_dog(np.float32(volume), SPOT_SIGMA, SPOT_SIGMA, threshold=30)[:, :3]


def one_of(nuclei):
    return ndimage.label(nuclei)[0] == 1


def compare_values(ours, theirs):
    np.testing.assert_allclose(ours, theirs, 1e-6)
    return "equal"


def compare_labels(ours, theirs):
    pairs, counts = np.unique(
        ours[ours > 0].astype(np.int64) << 32 | theirs[ours > 0], return_counts=True
    )
    most = np.zeros(ours.max() + 1, int)
    np.maximum.at(most, pairs >> 32, counts)
    return f"{ours.max()} and {theirs.max()} objects, {most.sum() / counts.sum():.0%} of voxels"


def compare_spots(ours, theirs):
    at = np.nonzero(ours)
    centres = np.transpose([ndimage.mean(x, ours[at], range(1, ours.max() + 1)) for x in at])
    near = KDTree(theirs).query(centres)[0] < 2
    return f"{len(centres)} and {len(theirs)} spots, {near.mean():.0%} within 2 voxels"


def rows(run, volume, repeats):
    nuclei = volume > 180
    work = [
        ("distance", "nuclei", nuclei, their_distance, compare_values),
        ("distance", "their background", ~nuclei, their_distance, compare_values),
        ("distance", "all but one nucleus", ~one_of(nuclei), their_distance, compare_values),
        (
            "fill-holes",
            "hollow nuclei",
            nuclei & (volume < 450),
            ndimage.binary_fill_holes,
            compare_values,
        ),
        ("watershed", "nuclei", nuclei, their_watershed, compare_labels),
        (
            f"find-spots:size={2.355 * SPOT_SIGMA:.1f}",
            "the data",
            volume,
            their_spots,
            compare_spots,
        ),
    ]
    for step, name, data, peer, compare in work:
        ours, ms = timed(lambda d=data, s=step: run(d, s, voxel_size=SIDES), repeats=repeats)
        theirs, peer_ms = timed(peer, data, repeats=1, slow_ms=0)
        yield f"`{step}`", name, round(ms), round(peer_ms), peer_ms / ms, compare(ours, theirs)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", choices=["cpu", "gpu"], default="cpu")
    parser.add_argument("--size", type=int, default=256, help="N of the scenes")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("scenes", nargs="*", default=["embryo", "dense"])
    wishes = parser.parse_args()
    run = Filters("image" if wishes.device == "gpu" else "buffer", device=wishes.device)
    for kind in wishes.scenes:
        volume = scenes.volume(kind, wishes.size)
        title = f"{kind}, {' x '.join(map(str, volume.shape[::-1]))}; {os.cpu_count()} cores"
        heading = ["step", "of", "spimray, ms", "peer, ms", "speed-up", "results"]
        print_table(title, heading, rows(run, volume, wishes.repeats))


if __name__ == "__main__":
    main()
