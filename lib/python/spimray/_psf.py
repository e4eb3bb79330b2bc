"""Point spread functions, for `filters.deconvolve`."""

from . import _library
from ._calls import Handle
from ._coordinates import Spacing, voxel_size
from ._devices import context
from ._errors import ArgumentError
from ._library import spim
from ._source import Data, Source


def psf(
    beads: Data = None,
    *,
    spacing: Spacing = None,
    na: float | None = None,
    wavelength: float | None = None,
    index: float | None = None,
    sheet: float | None = None,
) -> Source:
    """The mean of the beads in a stack, or else the PSF of an ideal objective, as `spimray psf`.

    `spacing` is (dz, dy, dx), `wavelength` that of the emitted light, and `sheet` the light
    sheet's thickness (FWHM), all in µm. `index` is the immersion's, by default water's.
    """
    result = Source.__new__(Source)
    result._begin()
    if beads is not None and (na, wavelength, index, sheet) == (None,) * 4:
        stack = beads if isinstance(beads, Source) else Source(beads, spacing=spacing)
        arguments = spim.source_psf_of_beads, context(None, None), stack._handle
        result._linked = (stack,)
        result._adopt(stack._task(None).run(lambda: Handle("source", *arguments)))
    elif beads is None and na and wavelength and spacing is not None:
        params = _library.PsfParams(na, wavelength, index or 0, sheet or 0, voxel_size(spacing))
        result._adopt(Handle("source", spim.source_psf, params))
    else:
        raise ArgumentError("give either a stack of beads, or na=, wavelength= and spacing=")
    return result
