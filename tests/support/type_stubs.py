"""Writes the package's type stubs from the filter and option tables; `./dev docs` runs it."""

import inspect
import textwrap

from spimray import _options, filters
from spimray._library import CONSTANTS, decoded, listed, spim
from support.paths import ROOT

HEAD = "# Written by ./dev docs from the library's tables, for editors and type checkers.\n"
COMMON = {"axes": "str | None", "spacing": "Spacing", "progress": "Progress | None"}
COMMON |= dict.fromkeys(["device", "device_memory"], "int | str | None")


def kind(row):
    """Any value may also be a text or a tuple, so the choices are only offered."""
    choices = ", ".join(f'"{decoded(word)}"' for word in row_choices(row))
    return f"Literal[{choices}] | Any" if choices else "Any"


def row_choices(row):
    return listed(row.choices.__getitem__) if row.choices else ()


def docstring(text):
    lines = text.replace("\\", "\\\\").replace('"', '\\"').split("\n")
    body = "\n".join(textwrap.fill(line, 90, subsequent_indent="    ") for line in lines).strip()
    return textwrap.indent(f'"""{body}"""\n', "    ")


def filter_stub():
    text = HEAD + "from typing import Any, Literal\n\nfrom ._calls import Progress\n"
    text += "from ._coordinates import Spacing\n"
    for name, row in zip(filters.__all__, listed(spim.filter_at)):
        function = getattr(filters, name)
        names = list(inspect.signature(function).parameters)[1:]
        own = {key: kind(its[0]) for key, its in zip(names, listed(row[0].keys.__getitem__))}
        kinds = {key: own.get(key) or COMMON[key] for key in names}
        kinds |= {"input_axes": COMMON["axes"]} if "axes" in own else {}
        keys = "".join(f"    {key}: {its} = ...,\n" for key, its in kinds.items())
        text += f"\ndef {name}(\n    data: Any,\n    *,\n{keys}) -> Any:\n"
        text += docstring(function.__doc__)
    return text


def option_stub():
    def key(name):
        row = _options.OPTIONS[name]
        is_flag = row.type == CONSTANTS["SPIM_OPTION_FLAG"]
        line = f"    {name}: {'bool | str | None' if is_flag else kind(row)}\n"
        return line + docstring(f"{decoded(row.summary)}.")

    text = HEAD + "from typing import Any, Literal, TypedDict\n"
    text += "\nclass Timeless(TypedDict, total=False):\n    spacing: Any\n"
    text += docstring("(dz, dy, dx) in µm.") + "    pipeline: Any\n"
    text += docstring("A file of filter steps.")
    text += "".join(key(name) for name in _options.OPTIONS if name != "time")
    text += "\nclass Options(Timeless, total=False):\n" + key("time")
    text += "\nclass Start(Options, total=False):\n"
    text += "".join(f"    {name}: {COMMON[name]}\n" for name in ("device", "device_memory"))
    return text + "    scene: Any\n    allow_code: bool\n    allow_network: bool\n"


def stubs():
    folder = ROOT / "lib/python/spimray"
    return {folder / "filters.pyi": filter_stub(), folder / "_keywords.pyi": option_stub()}


if __name__ == "__main__":
    for path, text in stubs().items():
        path.write_text(text)
