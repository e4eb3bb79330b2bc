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
            if not inputs:
                raise ArgumentError(f"axes={axes!r} comes without an array; pass the two together")

        labels = self.labels
        if "labels" in options:
            labels = _labels(options["labels"], axes)
            options["labels"] = None if labels else options["labels"]
        pipeline = options.pop("pipeline", None)

        result = Scene(Handle("scene", spim.scene_copy, self.handle), items, labels)
        _options.apply(result.handle, options)
        if pipeline is not None:
            call(spim.scene_load_pipeline, result.handle, encoded(pipeline))
        if labels and spim.scene_word(result.handle, b"filter", 0):
            raise ArgumentError(
                "option 'filter' would change the array of labels too; render "
                "Source(data).filter(...) instead"
            )
        if inputs or labels is not self.labels:
            result._attach()
        return result

    def _attach(self) -> None:
        spim.scene_clear_inputs(self.handle)
        for item in (*self.inputs, self.labels):
            if isinstance(item, Source):
                call(spim.scene_add_source, self.handle, item._handle)
            elif item is not None:
                call(spim.scene_add_path, self.handle, encoded(item))


def _input(data: Data, axes: str | None) -> str | Source:
    if is_path(data):
        return _options.word(data)
    return data if isinstance(data, Source) else Source(data, axes=axes)


def _labels(data: Data, axes: str | None) -> Source | None:
    """None for a path, which stays an option."""
    if data is None or is_path(data):
        return None
    if isinstance(data, Source):
        spacing = [size for size in data.spacing if size] or None
        return Source(data.read(), axes=data.axes, spacing=spacing, is_labels=True)
    array = as_array(data)
    if axes and len(array.shape) != len(axes):
        axes = axes.upper().replace("C", "") if len(array.shape) > 3 else None
    return Source(array, axes=axes, is_labels=True)
