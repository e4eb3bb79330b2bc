"""Writes the tables of docs/options.md from the library's option table; `./dev docs` runs it."""

import ctypes as c
import itertools

from support.library import api, struct
from support.paths import ROOT

MARKER = "<!-- The tables below are written by ./dev docs. -->\n"

Option = struct(
    **dict.fromkeys(("name", "group", "syntax", "summary", "default"), c.c_char_p),
    type=c.c_int,
    choices=c.POINTER(c.c_char_p),
    min=c.c_double,
    max=c.c_double,
    per_channel=c.c_bool,
    repeatable=c.c_bool,
)
api.spim_option_at.restype = c.POINTER(Option)


def until_null(item_at):
    return itertools.takewhile(bool, map(item_at, itertools.count()))


def row(option):
    usage = b" ".join(filter(None, (option.name, option.syntax))).decode().replace(" [=", "[=")
    meaning = option.summary.decode()
    if option.choices:
        meaning += ": " + ", ".join(
            f"`{x.decode()}`" for x in until_null(option.choices.__getitem__)
        )
    if option.repeatable:
        meaning += ". Repeatable"
    default = f"`{option.default.decode()}`" if option.default and option.syntax else ""
    usage = usage.replace("|", r"\|")
    return f"| `--{usage}` | {meaning} | {default} |\n"


def updated(page):
    text = page[: page.index(MARKER)] + MARKER
    options = (pointer.contents for pointer in until_null(api.spim_option_at))
    for group, members in itertools.groupby(options, lambda option: option.group.decode()):
        text += f"\n## {group}\n\n| option | meaning | default |\n| --- | --- | --- |\n"
        text += "".join(map(row, members))
    return text + page[page.index("\n## Scenes\n") :]


if __name__ == "__main__":
    path = ROOT / "docs/options.md"
    path.write_text(updated(path.read_text()))
