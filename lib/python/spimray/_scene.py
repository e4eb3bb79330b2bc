"""Inputs and keywords as the library's scene."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from . import _options
from ._arrays import as_array
from ._calls import FilePath, Handle, call, encoded
from ._errors import ArgumentError
from ._library import listed, spim
from ._source import Data, Source, is_path


@dataclass(frozen=True)
class Scene:
    """It never changes, so a call may go on using it while its renderer gets another."""

    handle: Handle
    inputs: tuple[str | Source, ...] = ()
    labels: Source | None = None  # if they are no file
    axes: str | None = None  # that its arrays came with

    @staticmethod
    def start(path: FilePath | None, allow_code: bool) -> "Scene":
        if path is None:
            return Scene(Handle("scene", spim.scene_create))
        handle = Handle("scene", spim.scene_load, encoded(path))
        if allow_code:
            spim.scene_allow_code(handle)
        paths = listed(lambda i: spim.scene_input(handle, i))
        return Scene(handle, tuple(map(os.fsdecode, paths)))

    @property
    def sources(self) -> list[Source]:
        return [item for item in (*self.inputs, self.labels) if isinstance(item, Source)]

    @property
    def extras(self) -> dict[str, Any]:
        """The keywords that the library's scene cannot tell."""
        known = {"input_axes": self.axes, "labels": self.labels}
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
        axes = options.get("input_axes")
        items = tuple(_input(data, axes) for data in inputs) or self.inputs
        if axes and not any(isinstance(item, str) for item in items):
            del options["input_axes"]
            if not inputs and axes != self.axes:
                raise ArgumentError(f"axes={axes!r} comes without an array; pass the two together")

        labels = (
            _labels(options["labels"], axes if inputs else self.axes)
            if "labels" in options
            else self.labels
        )
        if labels:
            options.pop("labels", None)
        pipeline = options.pop("pipeline", None)

        handle = Handle("scene", spim.scene_copy, self.handle)
        _options.apply(handle, options)
        if pipeline is not None:
            call(spim.scene_load_pipeline, handle, encoded(pipeline))
        if labels:
            call(spim.scene_set_labels, handle, labels._handle)
        if inputs:
            _attach(handle, items)
        return Scene(handle, items, labels, axes if inputs else self.axes)


def _attach(scene: Handle, inputs: Sequence[str | Source]) -> None:
    spim.scene_clear_inputs(scene)
    for item in inputs:
        if isinstance(item, Source):
            call(spim.scene_add_source, scene, item._handle)
        else:
            call(spim.scene_add_path, scene, encoded(item))


def _input(data: Data, axes: str | None) -> str | Source:
    if is_path(data):
        return _options.word(data)
    return data if isinstance(data, Source) else Source(data, axes=axes)


def _labels(data: Data, axes: str | None) -> Source | None:
    """None for a path, which stays an option."""
    if data is None or is_path(data):
        return None
    if isinstance(data, Source):
        return data
    array = as_array(data)
    if axes and len(array.shape) != len(axes):  # they lack the data's channels, or time too
        axes = "".join(axis for axis in axes.upper() if axis != "C")
        axes = axes if len(array.shape) == len(axes) else axes.replace("T", "")
    return Source(array, axes=axes)
