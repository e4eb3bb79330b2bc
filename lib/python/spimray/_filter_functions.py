"""Makes a function of each row of the filter table, for `spimray.filters`."""

import inspect
import keyword
import numbers
from typing import Any, Protocol

from . import _filtering
from ._calls import call_for_text, encoded
from ._errors import ArgumentError
from ._library import CONSTANTS, decoded, listed, spim
from ._options import is_sequence, joined, unknown, word
from ._source import Data, is_path


class _Filter(Protocol):
    def __call__(self, data: Data, **keys: Any) -> Any: ...


_COMMON = ("axes", "spacing", "device", "device_memory", "progress")


def _identifier(name: bytes) -> str:
    text = decoded(name).replace("-", "_")
    return text + "_" * keyword.iskeyword(text)


def _spell(key: Any, value: Any, operands: dict[str, Data]) -> str:
    if key.type != CONSTANTS["SPIM_KEY_ARRAY"]:
        return joined(value[::-1] if key.per_axis else value) if is_sequence(value) else word(value)
    if key.min < key.max and isinstance(value, numbers.Real):
        return word(value)
    if is_path(value):
        return "@" + word(value).removeprefix("@")
    operands[decoded(key.name)] = value
    return "@" + decoded(key.name)


def _document(row: Any, keys: dict[str, Any]) -> str:
    lines = [f"{decoded(row.summary)}.", ""]
    for name, key in keys.items():
        choices = ", ".join(map(decoded, listed(key.choices.__getitem__))) if key.choices else ""
        default = decoded(key.default_value)
        lines.append(
            f"{name}: {decoded(key.summary)}{choices and f' ({choices})'}."
            + (default and f" Default: {default}.")
        )
    return "\n".join(lines)


def _function(row: Any) -> _Filter:
    keys = {_identifier(key[0].name): key[0] for key in listed(row.keys.__getitem__)}
    # A key of the filter wins over a common keyword; `input_axes` is then the array's.
    common = [name for name in _COMMON if name not in keys]

    def function(data: Data, **given: Any) -> Any:
        settings = {name: given.pop(name) for name in common if name in given}
        if "input_axes" in given:
            settings["axes"] = given.pop("input_axes")
        step, operands = decoded(row.name), dict[str, Data]()
        for name, value in given.items():
            if name not in keys:
                raise ArgumentError(f"filter '{decoded(row.name)}': {unknown('key', name, keys)}")
            if value is not None:
                text = encoded(_spell(keys[name], value, operands))
                step = call_for_text(spim.step_set, encoded(step), keys[name].name, text)
        return _filtering.filter(data, step, operands=operands, **settings)

    parameter = inspect.Parameter
    named = [parameter(name, parameter.KEYWORD_ONLY, default=None) for name in (*keys, *common)]
    signature = inspect.Signature([parameter("data", parameter.POSITIONAL_OR_KEYWORD), *named])
    function.__dict__["__signature__"] = signature
    function.__name__ = function.__qualname__ = _identifier(row.name)
    function.__doc__ = _document(row, keys)
    return function


FUNCTIONS = {_identifier(row[0].name): _function(row[0]) for row in listed(spim.filter_at)}
