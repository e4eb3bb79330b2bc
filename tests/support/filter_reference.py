"""Writes the reference of docs/filters.md from the library's filter table; `./dev docs` runs it."""

import itertools
from collections import Counter

from support.filtering import filter_table
from support.option_reference import MARKER
from support.paths import ROOT


def explained(key):
    text = key["summary"]
    if key["choices"]:
        text += ": " + ", ".join(f"`{choice}`" for choice in key["choices"])
    notes = [
        "x,y,z" if key["per_axis"] else "",
        "voxels or µm" if key["takes_um"] else "",
        "required" if key["required"] else "",
        f"default `{key['default']}`" if key["default"] else "",
    ]
    return text + (f" ({'; '.join(filter(None, notes))})" if any(notes) else "")


def updated(page):
    """A key that many filters share is explained once."""
    keys = Counter(
        (key["name"], explained(key)) for row in filter_table() for key in row["parameters"]
    )
    common = [key for key, count in keys.items() if count > 2]
    text = (
        page[: page.index(MARKER)]
        + MARKER
        + "\n### Common keys\n\n| key | meaning |\n| --- | --- |\n"
    )
    text += "".join(f"| `{name}` | {meaning} |\n" for name, meaning in common)
    for group, rows in itertools.groupby(filter_table(), lambda row: row["group"]):
        text += f"\n### {group}\n\n| filter | result | keys |\n| --- | --- | --- |\n"
        for row in rows:
            own = [(key["name"], explained(key)) for key in row["parameters"][:-1]]
            cells = [
                f"`{name}`: {meaning}" for name, meaning in own if (name, meaning) not in common
            ]
            cells.append(", ".join(f"`{key[0]}`" for key in own if key in common))
            text += f"| `{row['name']}` | {row['summary']} | {'<br>'.join(filter(None, cells))} |\n"
    return text


if __name__ == "__main__":
    path = ROOT / "docs/filters.md"
    path.write_text(updated(path.read_text()))
