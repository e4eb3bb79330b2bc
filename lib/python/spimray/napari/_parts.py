"""Slices that read nothing yet. napari slices a layer's data more than once before it reads."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from .._arrays import computed
from .._source import picks_of


class Part:
    """Of any array that takes integers and slices."""

    def __init__(
        self, whole: Any, picks: Sequence[range | int] | None = None, dtype: DTypeLike | None = None
    ) -> None:
        self._whole, self._picks = whole, list(picks or map(range, whole.shape))
        self.shape = tuple(len(pick) for pick in self._picks if isinstance(pick, range))
        self.ndim, self.size = len(self.shape), math.prod(self.shape)
        self.dtype = np.dtype(whole.dtype if dtype is None else dtype)
        if chunks := getattr(whole, "chunks", None):
            self.chunks = [n for n, pick in zip(chunks, self._picks) if isinstance(pick, range)]

    def __getitem__(self, index: Any) -> Any:
        inner = iter(picks_of(index, self.shape))
        picks = [_within(x, next(inner)) if isinstance(x, range) else x for x in self._picks]
        part = Part(self._whole, picks, self.dtype)
        return part if part.ndim else np.asarray(part)[()]

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        index = tuple(_as_slice(x) if isinstance(x, range) else x for x in self._picks)
        return np.asarray(computed(self._whole[index]), self.dtype if dtype is None else dtype)


def _as_slice(span: range) -> slice:
    return slice(span.start, None if span.stop < 0 else span.stop, span.step) if span else slice(0)


def _within(outer: range, inner: range | int) -> range | int:
    return outer[_as_slice(inner)] if isinstance(inner, range) else outer[inner]
