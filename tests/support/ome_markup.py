"""Names with markup in an OME-TIFF, which only some versions of tifffile escape."""

import html

import tifffile


def put_markup(path, text):
    """In place of the word MARKUP."""
    xml = tifffile.tiffcomment(path).replace("MARKUP", html.escape(text))
    tifffile.tiffcomment(path, xml.encode())
