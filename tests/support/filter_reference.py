"""Writes the list of docs/filters.md from the library's filter table; `./dev docs` runs it."""

import itertools

from support.filtering import filter_table
from support.paths import ROOT

MARKER = "<!-- The rest is written by ./dev docs. -->\n"


def updated(page):
    text = page[: page.index(MARKER)] + MARKER
    for group, rows in itertools.groupby(filter_table(), lambda row: row["group"]):
        text += f"\n### {group}\n\n"
        text += "".join(f"- `{row['name']}`: {row['summary']}.\n" for row in rows)
    return text


if __name__ == "__main__":
    path = ROOT / "docs/filters.md"
    path.write_text(updated(path.read_text()))
