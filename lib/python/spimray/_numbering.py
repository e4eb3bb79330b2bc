"""Labels of 64 bits, for a library whose widest integers have 32."""

import threading
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from ._errors import ArgumentError

_FIRST = 1 << 31  # smaller labels stand for themselves
_SCATTER = 0x9E3779B97F4A7C15


class Numbering:
    """Gives each label a uint32 of its own as it is met, box by box and on any thread."""

    def __init__(self) -> None:
        self._labels: dict[int, int] = {}  # by their stand-ins
        self._turn = threading.Lock()

    def _stand_in(self, label: int) -> int:
        """A hash, so that a label's colour hardly ever depends on which others were met."""
        if len(self._labels) >= _FIRST // 2:
            raise ArgumentError("the array has too many different labels")
        place = label * _SCATTER % 2**64 >> 33
        while self._labels.setdefault(_FIRST + place, label) != label:
            place = (place + 1) % _FIRST
        return _FIRST + place

    def narrowed(self, labels: NDArray[Any]) -> NDArray[np.uint32]:
        narrow, is_wide = labels.astype(np.uint32), (labels < 0) | (labels >= _FIRST)
        wide, places = np.unique(labels[is_wide], return_inverse=True)
        with self._turn:
            stand_ins = [self._stand_in(label) for label in wide.tolist()]
        narrow[is_wide] = np.array(stand_ins, np.uint32)[places]
        return narrow

    def widened(self, narrow: NDArray[Any], dtype: DTypeLike) -> NDArray[Any]:
        labels, is_wide = narrow.astype(dtype), narrow >= _FIRST
        stand_ins, places = np.unique(narrow[is_wide], return_inverse=True)
        labels[is_wide] = np.array([self._labels[x] for x in stand_ins.tolist()], dtype)[places]
        return labels
