"""A call's inputs as sources, with the axes that they share."""

from collections.abc import Sequence

from ._arrays import Use, Voxels, as_array
from ._axes import named_axes, names_its_axes, parts_of
from ._coordinates import Spacing
from ._errors import ArgumentError
from ._source import Data, Source, is_path


def as_source(data: Data, axes: str | None, spacing: Spacing, use: Use = Use.ANY) -> Source:
    if is_path(data):
        return Source(data, axes=axes, spacing=spacing)
    if not isinstance(data, Source):
        return Source.__new__(Source)._borrow(Voxels(data, axes, spacing, use))
    if axes not in (None, data.axes) or spacing is not None:
        raise ArgumentError(f"{data!r} has its own axes and spacing; give them when it is made")
    return data._as_labels() if use == Use.LABELS else data


def knows_axes(data: Data) -> bool:
    return isinstance(data, Source) or names_its_axes(data)


def axes_among(data: Data, group: Sequence[Data], stated: str | None) -> str | None:
    """The axes that are stated for a group are meant for those that name none, if there are any."""
    return None if knows_axes(data) and not all(map(knows_axes, group)) else stated


def axes_beside(data: Data, model: Data, stated: str | None) -> str | None:
    """For labels or a further channel of `model`: those of its axes that the shape fits."""
    if knows_axes(data) or is_path(data) or (stated is None and named_axes(data)):
        return stated if is_path(data) else None
    shape = tuple(as_array(data).shape)
    if isinstance(model, Source):
        is_picture = model._voxels and model._voxels.is_picture
        for axes in parts_of(model.axes.replace("C", "") if is_picture else model.axes):
            if shape == tuple(model._sides[axis] for axis in axes):
                return axes
    return next((axes for axes in parts_of(stated or "") if len(axes) == len(shape)), stated)
