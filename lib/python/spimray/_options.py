"""Keywords as scene options. A text is the command line's spelling; a tuple is in NumPy's order."""

import ctypes as c
import os
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from ._calls import Handle, call, call_for_text, encoded
from ._coordinates import voxel_size
from ._errors import ArgumentError
from ._library import CONSTANTS, decoded, listed, spim

#: What a scene has for the path of an array.
IN_MEMORY = "array:"

#: The rows of the library's option table, by keyword.
OPTIONS = {decoded(row[0].name).replace("-", "_"): row[0] for row in listed(spim.option_at)}


def unknown(kind: str, typed: str, names: Iterable[str]) -> str:
    """A message for a name that is none of `names`."""
    choices = [name.encode() for name in names]
    near = spim.suggest(encoded(typed), (c.c_char_p * (len(choices) + 1))(*choices))
    hint = f"did you mean '{decoded(near)}'?" if near else f"use {decoded(b', '.join(choices))}"
    return f"unknown {kind} '{typed}'; {hint}"


def is_sequence(value: Any) -> bool:
    return isinstance(value, list | tuple | range) or (
        isinstance(value, np.ndarray) and value.ndim > 0
    )


def with_ellipsis_filled(index: list[Any], count: int) -> list[Any]:
    for i, part in enumerate(index):
        if part is ...:
            return [*index[:i], *[slice(None)] * (count + 1 - len(index)), *index[i + 1 :]]
    return index


def word(value: Any) -> str:
    """One number, switch or text."""
    if isinstance(value, np.generic | np.ndarray) and value.ndim == 0:
        value = value.item()
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, np.dtype | type):
        return np.dtype(value).name
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    if value is None or isinstance(value, str | int | float):
        return "" if value is None else str(value)
    raise ArgumentError(f"{value!r} is not a number or a text")


def joined(values: Iterable[Any], joint: str = ",") -> str:
    words = [word(value) for value in values]
    for text in words:
        if joint in text:
            raise ArgumentError(f"the item {text!r} holds a '{joint}', which parts the items")
    return joint.join(words)


def _range(value: Any) -> str:
    if isinstance(value, slice):
        if value.step not in (None, 1):
            raise ArgumentError(f"{value!r} has a step; the option 'reduce' downsamples")
        value = (value.start, value.stop)
    return joined(value, ":") if is_sequence(value) else word(value)


def _ranges(values: Any) -> str:
    """One pair, or a list of them."""
    is_pair = not any(
        is_sequence(end) or isinstance(end, slice) or ":" in word(end) for end in values
    )
    return _range(values) if is_pair else ",".join(map(_range, values))


def _crop(index: Any) -> str:
    """Fewer than three ranges would mean other axes for a plane than for a stack."""
    ranges = with_ellipsis_filled(list(index) if is_sequence(index) else [index], 3)
    if len(ranges) != 3:
        raise ArgumentError("give a range for each of z, y and x, as in np.s_[5:10, ...]")
    ranges = [(part, part + 1) if isinstance(part, int | np.integer) else part for part in ranges]
    text = ",".join(map(_range, ranges[::-1]))
    if "-" in text:
        raise ArgumentError("an index is negative; count from the start of each axis")
    return text


def _colors(values: Any) -> str:
    """A colour may be red, green and blue from 0 to 1."""
    if len(values) != 3 or any(isinstance(x, str | os.PathLike) or is_sequence(x) for x in values):
        return joined(_colors(item) if is_sequence(item) else item for item in values)
    if not all(part is not None and 0 <= part <= 1 for part in values):
        raise ArgumentError(f"{values!r} is not red, green and blue from 0 to 1")
    return "#" + bytes(round(255 * float(part)) for part in values).hex()


def _curves(values: Any) -> str:
    """A curve is a text, or a list of points (n, a)."""
    is_one = is_sequence(values[0]) and not is_sequence(values[0][0])
    curves = [values] if is_one else values
    return ";".join(_ranges(curve) if is_sequence(curve) else word(curve) for curve in curves)


def _sequence(option: Any, values: Any) -> str:
    """The option's syntax tells how its items are joined, and which of them go by axis."""
    syntax = decoded(option.syntax)
    if syntax.startswith("lo:hi"):
        return _ranges(values)
    if option.name in (b"color", b"background", b"point-color"):
        return _colors(values)
    if syntax.startswith("n:a"):
        return _curves(values)
    if syntax.startswith("nx,ny,nz"):
        planes = values if is_sequence(values[0]) else [values]
        return ",".join(joined([*plane[2::-1], *plane[3:]]) for plane in planes)
    if syntax.startswith("x,y,z[;"):
        triples = values if is_sequence(values[0]) else [values]
        return ";".join(joined(triple[::-1]) for triple in triples)
    if syntax.endswith("z") or syntax == "WxH":
        return joined(values[::-1], "x" if syntax == "WxH" else ",")
    if option.repeatable:
        return "\n".join(map(word, values))
    return ",".join(joined(row) if is_sequence(row) else joined([row]) for row in values)


def spell(keyword: str, value: Any) -> str | None:
    """The value as the command line has it; None for the default."""
    option = OPTIONS[keyword]
    syntax = decoded(option.syntax)
    if value is None or (value is False and syntax.startswith("[=")):
        return None
    if isinstance(value, str):
        return value
    if keyword == "crop":
        return _crop(value)
    if keyword == "voxel_size":
        return joined(voxel_size(value)) if any(voxel_size(value)) else None
    if keyword == "label_ids" and (is_sequence(value) or isinstance(value, set | frozenset)):
        return joined(value) or "none"
    if isinstance(value, Mapping):
        return ":".join(f"{key}={word(item)}" for key, item in value.items())
    if is_sequence(value):
        return _sequence(option, value) if len(value) else None
    if keyword in ("size", "reduce"):  # one number serves every axis
        return _sequence(option, [value] * (2 if keyword == "size" else 3))
    return word(value)


def spelled(options: Mapping[str, Any]) -> dict[bytes, str | None]:
    """By the library's names."""
    result = {}
    for keyword, value in options.items():
        if keyword not in OPTIONS:
            raise ArgumentError(unknown("option", keyword, OPTIONS))
        try:
            result[OPTIONS[keyword].name] = spell(keyword, value)
        except ArgumentError as error:
            raise ArgumentError(f"option '{keyword}': {error}") from None
    return result


def apply(scene: Handle, options: Mapping[str, Any]) -> None:
    for name, text in spelled(options).items():
        call(spim.scene_set, scene, name, None if text is None else encoded(text))


def read(scene: Handle | c.c_void_p) -> dict[str, Any]:
    """The keywords that make this scene from the default one."""
    plain = Handle("scene", spim.scene_create)
    found: dict[str, Any] = {}
    for keyword, option in OPTIONS.items():
        text = call_for_text(spim.scene_get, scene, option.name)
        if text not in (call_for_text(spim.scene_get, plain, option.name), IN_MEMORY):
            is_flag = option.type == CONSTANTS["SPIM_OPTION_FLAG"]
            found[keyword] = text == "true" if is_flag else text
    return found


def describe() -> str:
    """The options, for a docstring."""
    rows = (f"    {keyword}: {decoded(row.summary)}.\n" for keyword, row in OPTIONS.items())
    return "\n    Options:\n\n" + "".join(rows)
