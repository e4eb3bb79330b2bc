"""A function for each row of the library's filter table, as in `gaussian(array, sigma=(1, 3, 3))`.

Keywords are the filter's keys, with `_` for `-` and `with_` for `with`. Tuples are in NumPy's
order, and a footprint, kernel, template or flat is an array. All take `axes`, `spacing`, `device`,
`device_memory` and `progress`, as `spimray.filter` does.
"""

from ._filter_functions import FUNCTIONS as _FUNCTIONS
from ._options import unknown as _unknown

__all__ = list(_FUNCTIONS)


def __getattr__(name: str) -> object:
    if name not in _FUNCTIONS:
        raise AttributeError(_unknown("filter", name, _FUNCTIONS))
    return _FUNCTIONS[name]


def __dir__() -> list[str]:
    return __all__
