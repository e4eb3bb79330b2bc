"""The keywords that only a movie has, as the library takes them."""

import json
from collections.abc import Sequence
from typing import Any

from . import _options
from ._calls import Handle, encoded
from ._errors import ArgumentError
from ._library import spim
from ._source import is_path


def direction(axis: str | Sequence[float] | None) -> tuple[float, ...]:
    """As x, y, z; all 0 for the default."""
    if axis is None:
        return (0, 0, 0)
    try:
        if not isinstance(axis, str):
            z, y, x = map(float, axis)
        elif axis.lstrip("+-") in ("x", "y", "z"):
            x, y, z = (float(axis[:-1] + "1") * (name == axis[-1]) for name in "xyz")
        else:
            x, y, z = map(float, axis.split(","))
        if x or y or z:
            return x, y, z
    except (TypeError, ValueError):
        pass
    raise ArgumentError(f"spin_axis={axis!r} is not 'x', 'y', 'z' or a direction (z, y, x)")


def share(shard: str | Sequence[int] | None) -> tuple[int, int]:
    """Which shard, and of how many."""
    if shard is None:
        return 0, 1
    parts: Sequence[Any] = shard.split("/") if isinstance(shard, str) else shard
    try:
        index, count = map(int, parts)
        if count > 0:
            return index, count
    except (TypeError, ValueError):
        pass
    raise ArgumentError(f"shard={shard!r} is not a pair such as (0, 4) or '0/4'")


def keyframes(given: Any) -> Handle | None:
    if given is None:
        return None
    if is_path(given):
        return Handle("keyframes", spim.keyframes_load, encoded(given))
    entries = []
    for keyframe in given:
        own = {key: keyframe[key] for key in ("frame", "ease", "turn") if key in keyframe}
        options = _options.spelled({key: keyframe[key] for key in keyframe if key not in own})
        entries.append(own | {name.decode(): text or "auto" for name, text in options.items()})
    return Handle("keyframes", spim.keyframes_from_json, json.dumps(entries, default=int).encode())
