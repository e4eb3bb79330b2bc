"""Inputs and keywords as the library's scene."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from . import _options, _tables
from ._arrays import Use
from ._calls import FilePath, Handle, Progress, Task, call, encoded
from ._coordinates import Spacing, lacks_dz
from ._devices import claim_driver
from ._errors import ArgumentError
from ._images import labelled
from ._inputs import as_source, axes_among, axes_beside, knows_axes
from ._library import listed, spim
from ._source import Data, Source, is_path, set_pixel_size


@dataclass(frozen=True)
class Scene:
    """It never changes, so a call may go on using it while its renderer gets another."""

    handle: Handle
    inputs: tuple[str | Source, ...] = ()
    labels: Source | None = None  # if they are no file
    axes: str | None = None  # that its arrays came with
    spacing: Spacing = None  # as it was given
    tables: Mapping[str, _tables.Columns] = field(default_factory=dict)  # that are no files

    @staticmethod
    def start(path: FilePath | None, allow_code: bool, allow_network: bool) -> "Scene":
        if path is None:
            return Scene(Handle("scene", spim.scene_create))
        handle = Handle("scene", spim.scene_load, encoded(path))
        if allow_code:
            spim.scene_allow_code(handle)
        if allow_network:
            spim.scene_allow_network(handle)
        paths = listed(lambda i: spim.scene_input(handle, i))
        return Scene(handle, tuple(map(os.fsdecode, paths)))

    @property
    def sources(self) -> list[Source]:
        return [item for item in (*self.inputs, self.labels) if isinstance(item, Source)]

    def task(self, progress: Progress | None) -> Task:
        """For a call that reads its sources and works on a device."""
        claim_driver()
        return Task(progress, [array.tasks for source in self.sources for array in source._arrays])

    @property
    def extras(self) -> dict[str, Any]:
        """The keywords that the library's scene cannot tell."""
        known: dict[str, Any] = {"input_axes": self.axes, "labels": self.labels, **self.tables}
        known |= {"voxel_size": self.spacing} if lacks_dz(self.spacing) else {}
        return {keyword: value for keyword, value in known.items() if value is not None}

    def having(self, inputs: Sequence[Data], keywords: Mapping[str, Any]) -> "Scene":
        """A copy with these options, and with these inputs if there are any."""
        if not inputs and not keywords:
            return self
        options = dict(keywords)
        if "spacing" in options:
            options["voxel_size"] = options.pop("spacing")
        if isinstance(options.get("axes"), str):  # as a switch, it is the overlay
            options["input_axes"] = options.pop("axes")
        axes, spacing = options.get("input_axes"), options.get("voxel_size", self.spacing)
        items = _inputs(inputs, axes, spacing) or self.inputs
        if axes and not any(isinstance(item, str) for item in items):
            del options["input_axes"]
            if not inputs and axes != self.axes:
                raise ArgumentError(f"axes={axes!r} comes without an array; pass the two together")

        labels = self.labels
        if "labels" in options:
            labels = _labels(options["labels"], items, axes if inputs else self.axes, spacing)
        if labels:
            options.pop("labels", None)
        kept = {keyword: table for keyword, table in self.tables.items() if keyword not in options}
        tables = _take_tables(options)
        pipeline = options.pop("pipeline", None)
        if lacks_dz(spacing):
            options.pop("voxel_size", None)

        handle = Handle("scene", spim.scene_copy, self.handle)
        _options.apply(handle, options)
        if "filter" in options:  # the caller's own steps have replaced those of a stored scene
            spim.scene_allow_code(handle)
        if pipeline is not None:
            call(spim.scene_load_pipeline, handle, encoded(pipeline))
        if labels:
            call(spim.scene_set_labels, handle, labels._handle)
        for keyword, columns in tables.items():
            _tables.attach(handle, keyword, columns)
        if inputs:
            _attach(handle, items)
        if lacks_dz(spacing) and (inputs or spacing is not self.spacing):
            set_pixel_size(handle, spacing)
        return Scene(handle, items, labels, axes if inputs else self.axes, spacing, kept | tables)


def _take_tables(options: dict[str, Any]) -> dict[str, _tables.Columns]:
    """Paths stay among the options."""
    return {
        keyword: _tables.columns_of(keyword, options.pop(keyword))
        for keyword in _tables.LAYOUTS
        if options.get(keyword) is not None and not is_path(options[keyword])
    }


def _attach(scene: Handle, inputs: Sequence[str | Source]) -> None:
    spim.scene_clear_inputs(scene)
    for item in inputs:
        if isinstance(item, Source):
            call(spim.scene_add_source, scene, item._handle)
        else:
            call(spim.scene_add_path, scene, encoded(item))


def _source(data: Data, axes: str | None, spacing: Spacing, use: Use) -> Source:
    """The spacing is an option of the scene, but an array's coordinates must give way to it."""
    if isinstance(data, Source):
        return as_source(data, None, None, use)
    return as_source(data, axes, spacing if hasattr(labelled(data), "coords") else None, use)


def _inputs(inputs: Sequence[Data], axes: str | None, spacing: Spacing) -> tuple[str | Source, ...]:
    """An array that has the shape of one that knows its axes, and names none, has the same."""
    if len(inputs) == 1 and not is_path(inputs[0]):
        return (_source(inputs[0], axes, spacing, Use.INTENSITIES),)
    made = {
        i: _source(data, axes_among(data, inputs, axes), spacing, Use.INTENSITIES)
        for i, data in enumerate(inputs)
        if knows_axes(data)
    }
    model = next(iter(made.values()), None)

    def other(data: Data) -> str | Source:
        if is_path(data):
            return _options.word(data)
        return _source(data, axes or axes_beside(data, model, None), spacing, Use.INTENSITIES)

    return tuple(made[i] if i in made else other(data) for i, data in enumerate(inputs))


def _labels(
    data: Data, inputs: Sequence[Data], axes: str | None, spacing: Spacing
) -> Source | None:
    """None for a path, which stays an option."""
    if data is None or is_path(data):
        return None
    return _source(
        data, axes_beside(data, inputs[0] if inputs else None, axes), spacing, Use.LABELS
    )
