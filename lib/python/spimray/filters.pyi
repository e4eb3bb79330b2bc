# Written by ./dev docs from the library's tables, for editors and type checkers.
from typing import Any, Literal

from ._calls import Progress
from ._coordinates import Spacing

def mean(
    data: Any,
    *,
    size: Any = ...,
    radius: Any = ...,
    shape: Literal["box", "ball"] | Any = ...,
    footprint: Any = ...,
    mode: Literal["reflect", "mirror", "nearest", "wrap", "constant"] | Any = ...,
    cval: Any = ...,
    origin: Any = ...,
    channels: Any = ...,
    axes: str | None = ...,
    spacing: Spacing = ...,
    device: int | str | None = ...,
    device_memory: int | str | None = ...,
    progress: Progress | None = ...,
) -> Any:
    """The window's mean.

    size: The window's sides. Default: 3.
    radius: Instead of size, which is then 2 radius + 1.
    shape: The whole box, or the ball inside it (box, ball). Default: box.
    footprint: Instead of size and shape: an image whose cells other than 0 are the window.
    mode: What lies beyond the volume's faces (reflect, mirror, nearest, wrap, constant).
        Default: reflect.
    cval: The value there with mode=constant; may be nan. Default: 0.
    origin: Shifts the window towards lower indices. Default: 0.
    channels: The channels to filter, by number or name; the others pass."""

def median(
    data: Any,
    *,
    size: Any = ...,
    radius: Any = ...,
    shape: Literal["box", "ball"] | Any = ...,
    footprint: Any = ...,
    mode: Literal["reflect", "mirror", "nearest", "wrap", "constant"] | Any = ...,
    cval: Any = ...,
    origin: Any = ...,
    channels: Any = ...,
    axes: str | None = ...,
    spacing: Spacing = ...,
    device: int | str | None = ...,
    device_memory: int | str | None = ...,
    progress: Progress | None = ...,
) -> Any:
    """The window's middle value, which removes hot pixels and keeps edges.

    size: The window's sides. Default: 3.
    radius: Instead of size, which is then 2 radius + 1.
    shape: The whole box, or the ball inside it (box, ball). Default: box.
    footprint: Instead of size and shape: an image whose cells other than 0 are the window.
    mode: What lies beyond the volume's faces (reflect, mirror, nearest, wrap, constant).
        Default: reflect.
    cval: The value there with mode=constant; may be nan. Default: 0.
    origin: Shifts the window towards lower indices. Default: 0.
    channels: The channels to filter, by number or name; the others pass."""

def minimum(
    data: Any,
    *,
    size: Any = ...,
    radius: Any = ...,
    shape: Literal["box", "ball"] | Any = ...,
    footprint: Any = ...,
    mode: Literal["reflect", "mirror", "nearest", "wrap", "constant"] | Any = ...,
    cval: Any = ...,
    origin: Any = ...,
    channels: Any = ...,
    axes: str | None = ...,
    spacing: Spacing = ...,
    device: int | str | None = ...,
    device_memory: int | str | None = ...,
    progress: Progress | None = ...,
) -> Any:
    """The window's lowest value: erosion.

    size: The window's sides. Default: 3.
    radius: Instead of size, which is then 2 radius + 1.
    shape: The whole box, or the ball inside it (box, ball). Default: box.
    footprint: Instead of size and shape: an image whose cells other than 0 are the window.
    mode: What lies beyond the volume's faces (reflect, mirror, nearest, wrap, constant).
        Default: reflect.
    cval: The value there with mode=constant; may be nan. Default: 0.
    origin: Shifts the window towards lower indices. Default: 0.
    channels: The channels to filter, by number or name; the others pass."""

def maximum(
    data: Any,
    *,
    size: Any = ...,
    radius: Any = ...,
    shape: Literal["box", "ball"] | Any = ...,
    footprint: Any = ...,
    mode: Literal["reflect", "mirror", "nearest", "wrap", "constant"] | Any = ...,
    cval: Any = ...,
    origin: Any = ...,
    channels: Any = ...,
    axes: str | None = ...,
    spacing: Spacing = ...,
    device: int | str | None = ...,
    device_memory: int | str | None = ...,
    progress: Progress | None = ...,
) -> Any:
    """The window's highest value: dilation.

    size: The window's sides. Default: 3.
    radius: Instead of size, which is then 2 radius + 1.
    shape: The whole box, or the ball inside it (box, ball). Default: box.
    footprint: Instead of size and shape: an image whose cells other than 0 are the window.
    mode: What lies beyond the volume's faces (reflect, mirror, nearest, wrap, constant).
        Default: reflect.
    cval: The value there with mode=constant; may be nan. Default: 0.
    origin: Shifts the window towards lower indices. Default: 0.
    channels: The channels to filter, by number or name; the others pass."""

def percentile(
    data: Any,
    *,
    p: Any = ...,
    size: Any = ...,
    radius: Any = ...,
    shape: Literal["box", "ball"] | Any = ...,
    footprint: Any = ...,
    mode: Literal["reflect", "mirror", "nearest", "wrap", "constant"] | Any = ...,
    cval: Any = ...,
    origin: Any = ...,
    channels: Any = ...,
    axes: str | None = ...,
    spacing: Spacing = ...,
    device: int | str | None = ...,
    device_memory: int | str | None = ...,
    progress: Progress | None = ...,
) -> Any:
    """The window's value at a percentile.

    p: The percentile; a negative one counts down from 100.
    size: The window's sides. Default: 3.
    radius: Instead of size, which is then 2 radius + 1.
    shape: The whole box, or the ball inside it (box, ball). Default: box.
    footprint: Instead of size and shape: an image whose cells other than 0 are the window.
    mode: What lies beyond the volume's faces (reflect, mirror, nearest, wrap, constant).
        Default: reflect.
    cval: The value there with mode=constant; may be nan. Default: 0.
    origin: Shifts the window towards lower indices. Default: 0.
    channels: The channels to filter, by number or name; the others pass."""

def variance(
    data: Any,
    *,
    size: Any = ...,
    radius: Any = ...,
    shape: Literal["box", "ball"] | Any = ...,
    footprint: Any = ...,
    mode: Literal["reflect", "mirror", "nearest", "wrap", "constant"] | Any = ...,
    cval: Any = ...,
    origin: Any = ...,
    channels: Any = ...,
    axes: str | None = ...,
    spacing: Spacing = ...,
    device: int | str | None = ...,
    device_memory: int | str | None = ...,
    progress: Progress | None = ...,
) -> Any:
    """The window's variance.

    size: The window's sides. Default: 3.
    radius: Instead of size, which is then 2 radius + 1.
    shape: The whole box, or the ball inside it (box, ball). Default: box.
    footprint: Instead of size and shape: an image whose cells other than 0 are the window.
    mode: What lies beyond the volume's faces (reflect, mirror, nearest, wrap, constant).
        Default: reflect.
    cval: The value there with mode=constant; may be nan. Default: 0.
    origin: Shifts the window towards lower indices. Default: 0.
    channels: The channels to filter, by number or name; the others pass."""

def std(
    data: Any,
    *,
    size: Any = ...,
    radius: Any = ...,
    shape: Literal["box", "ball"] | Any = ...,
    footprint: Any = ...,
    mode: Literal["reflect", "mirror", "nearest", "wrap", "constant"] | Any = ...,
    cval: Any = ...,
    origin: Any = ...,
    channels: Any = ...,
    axes: str | None = ...,
    spacing: Spacing = ...,
    device: int | str | None = ...,
    device_memory: int | str | None = ...,
    progress: Progress | None = ...,
) -> Any:
    """The window's standard deviation.

    size: The window's sides. Default: 3.
    radius: Instead of size, which is then 2 radius + 1.
    shape: The whole box, or the ball inside it (box, ball). Default: box.
    footprint: Instead of size and shape: an image whose cells other than 0 are the window.
    mode: What lies beyond the volume's faces (reflect, mirror, nearest, wrap, constant).
        Default: reflect.
    cval: The value there with mode=constant; may be nan. Default: 0.
    origin: Shifts the window towards lower indices. Default: 0.
    channels: The channels to filter, by number or name; the others pass."""

def opening(
    data: Any,
    *,
    size: Any = ...,
    radius: Any = ...,
    shape: Literal["box", "ball"] | Any = ...,
    footprint: Any = ...,
    mode: Literal["reflect", "mirror", "nearest", "wrap", "constant"] | Any = ...,
    cval: Any = ...,
    origin: Any = ...,
    channels: Any = ...,
    axes: str | None = ...,
    spacing: Spacing = ...,
    device: int | str | None = ...,
    device_memory: int | str | None = ...,
    progress: Progress | None = ...,
) -> Any:
    """Removes bright structures that the window does not fit into.

    size: The window's sides. Default: 3.
    radius: Instead of size, which is then 2 radius + 1.
    shape: The whole box, or the ball inside it (box, ball). Default: box.
    footprint: Instead of size and shape: an image whose cells other than 0 are the window.
    mode: What lies beyond the volume's faces (reflect, mirror, nearest, wrap, constant).
        Default: reflect.
    cval: The value there with mode=constant; may be nan. Default: 0.
    origin: Shifts the window towards lower indices. Default: 0.
    channels: The channels to filter, by number or name; the others pass."""

def closing(
    data: Any,
    *,
    size: Any = ...,
    radius: Any = ...,
    shape: Literal["box", "ball"] | Any = ...,
    footprint: Any = ...,
    mode: Literal["reflect", "mirror", "nearest", "wrap", "constant"] | Any = ...,
    cval: Any = ...,
    origin: Any = ...,
    channels: Any = ...,
    axes: str | None = ...,
    spacing: Spacing = ...,
    device: int | str | None = ...,
    device_memory: int | str | None = ...,
    progress: Progress | None = ...,
) -> Any:
    """Fills dark structures that the window does not fit into.

    size: The window's sides. Default: 3.
    radius: Instead of size, which is then 2 radius + 1.
    shape: The whole box, or the ball inside it (box, ball). Default: box.
    footprint: Instead of size and shape: an image whose cells other than 0 are the window.
    mode: What lies beyond the volume's faces (reflect, mirror, nearest, wrap, constant).
        Default: reflect.
    cval: The value there with mode=constant; may be nan. Default: 0.
    origin: Shifts the window towards lower indices. Default: 0.
    channels: The channels to filter, by number or name; the others pass."""

def top_hat(
    data: Any,
    *,
    size: Any = ...,
    radius: Any = ...,
    shape: Literal["box", "ball"] | Any = ...,
    footprint: Any = ...,
    mode: Literal["reflect", "mirror", "nearest", "wrap", "constant"] | Any = ...,
    cval: Any = ...,
    origin: Any = ...,
    channels: Any = ...,
    axes: str | None = ...,
    spacing: Spacing = ...,
    device: int | str | None = ...,
    device_memory: int | str | None = ...,
    progress: Progress | None = ...,
) -> Any:
    """The data less its opening, which subtracts the background.

    size: The window's sides. Default: 3.
    radius: Instead of size, which is then 2 radius + 1.
    shape: The whole box, or the ball inside it (box, ball). Default: box.
    footprint: Instead of size and shape: an image whose cells other than 0 are the window.
    mode: What lies beyond the volume's faces (reflect, mirror, nearest, wrap, constant).
        Default: reflect.
    cval: The value there with mode=constant; may be nan. Default: 0.
    origin: Shifts the window towards lower indices. Default: 0.
    channels: The channels to filter, by number or name; the others pass."""

def bottom_hat(
    data: Any,
    *,
    size: Any = ...,
    radius: Any = ...,
    shape: Literal["box", "ball"] | Any = ...,
    footprint: Any = ...,
    mode: Literal["reflect", "mirror", "nearest", "wrap", "constant"] | Any = ...,
    cval: Any = ...,
    origin: Any = ...,
    channels: Any = ...,
    axes: str | None = ...,
    spacing: Spacing = ...,
    device: int | str | None = ...,
    device_memory: int | str | None = ...,
    progress: Progress | None = ...,
) -> Any:
    """The closing less the data, which brings out dark structures.

    size: The window's sides. Default: 3.
    radius: Instead of size, which is then 2 radius + 1.
    shape: The whole box, or the ball inside it (box, ball). Default: box.
    footprint: Instead of size and shape: an image whose cells other than 0 are the window.
    mode: What lies beyond the volume's faces (reflect, mirror, nearest, wrap, constant).
        Default: reflect.
    cval: The value there with mode=constant; may be nan. Default: 0.
    origin: Shifts the window towards lower indices. Default: 0.
    channels: The channels to filter, by number or name; the others pass."""

def generic(
    data: Any,
    *,
    reduce: Literal["mean", "sum", "min", "max", "median", "std", "nanmean", "nanmedian", "nanmin", "nanmax"] | Any = ...,
    code: Any = ...,
    map: Any = ...,
    combine: Any = ...,
    identity: Any = ...,
    finish: Any = ...,
    size: Any = ...,
    radius: Any = ...,
    shape: Literal["box", "ball"] | Any = ...,
    footprint: Any = ...,
    mode: Literal["reflect", "mirror", "nearest", "wrap", "constant"] | Any = ...,
    cval: Any = ...,
    origin: Any = ...,
    channels: Any = ...,
    axes: str | None = ...,
    spacing: Spacing = ...,
    device: int | str | None = ...,
    device_memory: int | str | None = ...,
    progress: Progress | None = ...,
) -> Any:
    """A reduction of the window, by name or in your own code.

    reduce: NumPy's function of that name (mean, sum, min, max, median, std, nanmean,
        nanmedian, nanmin, nanmax).
    code: The body of float f(const float *v, int n), with v in z, y, x order.
    map: A formula of each value x. Default: x.
    combine: A formula of the result so far, a, and the next mapped value, b. Default: a+b.
    identity: What a starts from; may be inf or -inf. Default: 0.
    finish: A formula of the last a and the number of cells, n. Default: a.
    size: The window's sides. Default: 3.
    radius: Instead of size, which is then 2 radius + 1.
    shape: The whole box, or the ball inside it (box, ball). Default: box.
    footprint: Instead of size and shape: an image whose cells other than 0 are the window.
    mode: What lies beyond the volume's faces (reflect, mirror, nearest, wrap, constant).
        Default: reflect.
    cval: The value there with mode=constant; may be nan. Default: 0.
    origin: Shifts the window towards lower indices. Default: 0.
    channels: The channels to filter, by number or name; the others pass."""

def fill_gaps(
    data: Any,
    *,
    size: Any = ...,
    radius: Any = ...,
    shape: Literal["box", "ball"] | Any = ...,
    footprint: Any = ...,
    origin: Any = ...,
    channels: Any = ...,
    axes: str | None = ...,
    spacing: Spacing = ...,
    device: int | str | None = ...,
    device_memory: int | str | None = ...,
    progress: Progress | None = ...,
) -> Any:
    """Each NaN becomes the mean of its valid neighbours, if it has any.

    size: The window's sides. Default: 3.
    radius: Instead of size, which is then 2 radius + 1.
    shape: The whole box, or the ball inside it (box, ball). Default: box.
    footprint: Instead of size and shape: an image whose cells other than 0 are the window.
    origin: Shifts the window towards lower indices. Default: 0.
    channels: The channels to filter, by number or name; the others pass."""

def gaussian(
    data: Any,
    *,
    sigma: Any = ...,
    truncate: Any = ...,
    mode: Literal["reflect", "mirror", "nearest", "wrap", "constant"] | Any = ...,
    cval: Any = ...,
    channels: Any = ...,
    axes: str | None = ...,
    spacing: Spacing = ...,
    device: int | str | None = ...,
    device_memory: int | str | None = ...,
    progress: Progress | None = ...,
) -> Any:
    """Gaussian blur.

    sigma: The Gaussian's standard deviation; 0 skips an axis. Default: 1.
    truncate: The window's radius, in sigmas. Default: 4.
    mode: What lies beyond the volume's faces (reflect, mirror, nearest, wrap, constant).
        Default: reflect.
    cval: The value there with mode=constant; may be nan. Default: 0.
    channels: The channels to filter, by number or name; the others pass."""

def difference_of_gaussians(
    data: Any,
    *,
    sigma: Any = ...,
    high_sigma: Any = ...,
    truncate: Any = ...,
    mode: Literal["reflect", "mirror", "nearest", "wrap", "constant"] | Any = ...,
    cval: Any = ...,
    channels: Any = ...,
    axes: str | None = ...,
    spacing: Spacing = ...,
    device: int | str | None = ...,
    device_memory: int | str | None = ...,
    progress: Progress | None = ...,
) -> Any:
    """A blur less a wider one, which keeps a band of sizes.

    sigma: The Gaussian's standard deviation; 0 skips an axis. Default: 1.
    high_sigma: The wider one's; 1.6 sigma by default.
    truncate: The window's radius, in sigmas. Default: 4.
    mode: What lies beyond the volume's faces (reflect, mirror, nearest, wrap, constant).
        Default: reflect.
    cval: The value there with mode=constant; may be nan. Default: 0.
    channels: The channels to filter, by number or name; the others pass."""

def laplacian_of_gaussian(
    data: Any,
    *,
    sigma: Any = ...,
    truncate: Any = ...,
    mode: Literal["reflect", "mirror", "nearest", "wrap", "constant"] | Any = ...,
    cval: Any = ...,
    channels: Any = ...,
    axes: str | None = ...,
    spacing: Spacing = ...,
    device: int | str | None = ...,
    device_memory: int | str | None = ...,
    progress: Progress | None = ...,
) -> Any:
    """The blurred data's curvature, negative in bright spots.

    sigma: The Gaussian's standard deviation; 0 skips an axis. Default: 1.
    truncate: The window's radius, in sigmas. Default: 4.
    mode: What lies beyond the volume's faces (reflect, mirror, nearest, wrap, constant).
        Default: reflect.
    cval: The value there with mode=constant; may be nan. Default: 0.
    channels: The channels to filter, by number or name; the others pass."""

def unsharp(
    data: Any,
    *,
    sigma: Any = ...,
    amount: Any = ...,
    truncate: Any = ...,
    mode: Literal["reflect", "mirror", "nearest", "wrap", "constant"] | Any = ...,
    cval: Any = ...,
    channels: Any = ...,
    axes: str | None = ...,
    spacing: Spacing = ...,
    device: int | str | None = ...,
    device_memory: int | str | None = ...,
    progress: Progress | None = ...,
) -> Any:
    """Sharpens: v + amount (v - blur).

    sigma: The Gaussian's standard deviation; 0 skips an axis. Default: 1.
    amount: How much detail is added. Default: 1.
    truncate: The window's radius, in sigmas. Default: 4.
    mode: What lies beyond the volume's faces (reflect, mirror, nearest, wrap, constant).
        Default: reflect.
    cval: The value there with mode=constant; may be nan. Default: 0.
    channels: The channels to filter, by number or name; the others pass."""

def subtract_gaussian(
    data: Any,
    *,
    sigma: Any = ...,
    truncate: Any = ...,
    mode: Literal["reflect", "mirror", "nearest", "wrap", "constant"] | Any = ...,
    cval: Any = ...,
    channels: Any = ...,
    axes: str | None = ...,
    spacing: Spacing = ...,
    device: int | str | None = ...,
    device_memory: int | str | None = ...,
    progress: Progress | None = ...,
) -> Any:
    """The data less its blur, which removes a smooth background.

    sigma: The Gaussian's standard deviation; 0 skips an axis. Default: 10.
    truncate: The window's radius, in sigmas. Default: 4.
    mode: What lies beyond the volume's faces (reflect, mirror, nearest, wrap, constant).
        Default: reflect.
    cval: The value there with mode=constant; may be nan. Default: 0.
    channels: The channels to filter, by number or name; the others pass."""

def bilateral(
    data: Any,
    *,
    sigma: Any = ...,
    sigma_range: Any = ...,
    truncate: Any = ...,
    mode: Literal["reflect", "mirror", "nearest", "wrap", "constant"] | Any = ...,
    cval: Any = ...,
    channels: Any = ...,
    axes: str | None = ...,
    spacing: Spacing = ...,
    device: int | str | None = ...,
    device_memory: int | str | None = ...,
    progress: Progress | None = ...,
) -> Any:
    """A blur that does not cross edges.

    sigma: The Gaussian's standard deviation; 0 skips an axis. Default: 1.
    sigma_range: The standard deviation for differences in value; a tenth of the channel's
        range by default.
    truncate: The window's radius, in sigmas. Default: 2.
    mode: What lies beyond the volume's faces (reflect, mirror, nearest, wrap, constant).
        Default: reflect.
    cval: The value there with mode=constant; may be nan. Default: 0.
    channels: The channels to filter, by number or name; the others pass."""

def sobel(
    data: Any,
    *,
    mode: Literal["reflect", "mirror", "nearest", "wrap", "constant"] | Any = ...,
    cval: Any = ...,
    channels: Any = ...,
    axes: str | None = ...,
    spacing: Spacing = ...,
    device: int | str | None = ...,
    device_memory: int | str | None = ...,
    progress: Progress | None = ...,
) -> Any:
    """The gradient's magnitude.

    mode: What lies beyond the volume's faces (reflect, mirror, nearest, wrap, constant).
        Default: reflect.
    cval: The value there with mode=constant; may be nan. Default: 0.
    channels: The channels to filter, by number or name; the others pass."""

def laplace(
    data: Any,
    *,
    mode: Literal["reflect", "mirror", "nearest", "wrap", "constant"] | Any = ...,
    cval: Any = ...,
    channels: Any = ...,
    axes: str | None = ...,
    spacing: Spacing = ...,
    device: int | str | None = ...,
    device_memory: int | str | None = ...,
    progress: Progress | None = ...,
) -> Any:
    """The sum of the second differences.

    mode: What lies beyond the volume's faces (reflect, mirror, nearest, wrap, constant).
        Default: reflect.
    cval: The value there with mode=constant; may be nan. Default: 0.
    channels: The channels to filter, by number or name; the others pass."""

def convolve(
    data: Any,
    *,
    kernel: Any = ...,
    mode: Literal["reflect", "mirror", "nearest", "wrap", "constant"] | Any = ...,
    cval: Any = ...,
    origin: Any = ...,
    channels: Any = ...,
    axes: str | None = ...,
    spacing: Spacing = ...,
    device: int | str | None = ...,
    device_memory: int | str | None = ...,
    progress: Progress | None = ...,
) -> Any:
    """Convolution with a kernel.

    kernel: An image of the weights.
    mode: What lies beyond the volume's faces (reflect, mirror, nearest, wrap, constant).
        Default: reflect.
    cval: The value there with mode=constant; may be nan. Default: 0.
    origin: Shifts the window towards lower indices. Default: 0.
    channels: The channels to filter, by number or name; the others pass."""

def correlate(
    data: Any,
    *,
    kernel: Any = ...,
    mode: Literal["reflect", "mirror", "nearest", "wrap", "constant"] | Any = ...,
    cval: Any = ...,
    origin: Any = ...,
    channels: Any = ...,
    axes: str | None = ...,
    spacing: Spacing = ...,
    device: int | str | None = ...,
    device_memory: int | str | None = ...,
    progress: Progress | None = ...,
) -> Any:
    """Correlation with a kernel.

    kernel: An image of the weights.
    mode: What lies beyond the volume's faces (reflect, mirror, nearest, wrap, constant).
        Default: reflect.
    cval: The value there with mode=constant; may be nan. Default: 0.
    origin: Shifts the window towards lower indices. Default: 0.
    channels: The channels to filter, by number or name; the others pass."""

def match_template(
    data: Any,
    *,
    template: Any = ...,
    mode: Literal["nearest", "reflect", "mirror", "wrap", "constant"] | Any = ...,
    cval: Any = ...,
    origin: Any = ...,
    channels: Any = ...,
    axes: str | None = ...,
    spacing: Spacing = ...,
    device: int | str | None = ...,
    device_memory: int | str | None = ...,
    progress: Progress | None = ...,
) -> Any:
    """Pearson's r with a template at each place; 0 where either is flat.

    template: An image of what to find.
    mode: What lies beyond the volume's faces (nearest, reflect, mirror, wrap, constant).
        Default: nearest.
    cval: The value there with mode=constant; may be nan. Default: 0.
    origin: Shifts the window towards lower indices. Default: 0.
    channels: The channels to filter, by number or name; the others pass."""

def math(
    data: Any,
    *,
    expr: Any = ...,
    with_: Any = ...,
    channels: Any = ...,
    axes: str | None = ...,
    spacing: Spacing = ...,
    device: int | str | None = ...,
    device_memory: int | str | None = ...,
    progress: Progress | None = ...,
) -> Any:
    """A formula.

    expr: OpenCL C of the value v, the indices x, y and z, and w.
    with_: An image of the same size, or one plane for all, whose value is w.
    channels: The channels to filter, by number or name; the others pass."""

def clip(
    data: Any,
    *,
    min: Any = ...,
    max: Any = ...,
    channels: Any = ...,
    axes: str | None = ...,
    spacing: Spacing = ...,
    device: int | str | None = ...,
    device_memory: int | str | None = ...,
    progress: Progress | None = ...,
) -> Any:
    """Holds values within limits.

    min: The lowest value.
    max: The highest value.
    channels: The channels to filter, by number or name; the others pass."""

def normalize(
    data: Any,
    *,
    low: Any = ...,
    high: Any = ...,
    channels: Any = ...,
    axes: str | None = ...,
    spacing: Spacing = ...,
    device: int | str | None = ...,
    device_memory: int | str | None = ...,
    progress: Progress | None = ...,
) -> Any:
    """Maps two percentiles of the finite values to 0 and 1, without clipping.

    low: The percentile that becomes 0. Default: 0.
    high: The percentile that becomes 1. Default: 100.
    channels: The channels to filter, by number or name; the others pass."""

def invert(
    data: Any,
    *,
    channels: Any = ...,
    axes: str | None = ...,
    spacing: Spacing = ...,
    device: int | str | None = ...,
    device_memory: int | str | None = ...,
    progress: Progress | None = ...,
) -> Any:
    """Mirrors an integer type's range; 1 - v for floats and masks.

    channels: The channels to filter, by number or name; the others pass."""

def cast(
    data: Any,
    *,
    type: Literal["uint8", "int8", "uint16", "int16", "uint32", "int32", "float32", "float64"] | Any = ...,
    channels: Any = ...,
    axes: str | None = ...,
    spacing: Spacing = ...,
    device: int | str | None = ...,
    device_memory: int | str | None = ...,
    progress: Progress | None = ...,
) -> Any:
    """Changes the type: rounds, saturates, and makes NaN 0 in an integer.

    type: The new type (uint8, int8, uint16, int16, uint32, int32, float32, float64).
    channels: The channels to filter, by number or name; the others pass."""

def crop(
    data: Any,
    *,
    start: Any = ...,
    stop: Any = ...,
    step: Any = ...,
    channels: Any = ...,
    axes: str | None = ...,
    spacing: Spacing = ...,
    device: int | str | None = ...,
    device_memory: int | str | None = ...,
    progress: Progress | None = ...,
) -> Any:
    """Keeps a box, or every step-th voxel of it.

    start: The first voxel. Default: 0.
    stop: The first voxel that is left out; the end by default.
    step: From one voxel that is kept to the next. Default: 1.
    channels: The channels to filter, by number or name; the others pass."""

def flip(
    data: Any,
    *,
    axis: Literal["x", "y", "z"] | Any = ...,
    channels: Any = ...,
    axes: str | None = ...,
    spacing: Spacing = ...,
    device: int | str | None = ...,
    device_memory: int | str | None = ...,
    progress: Progress | None = ...,
) -> Any:
    """Mirrors an axis.

    axis: The axis to mirror (x, y, z). Default: x.
    channels: The channels to filter, by number or name; the others pass."""

def transpose(
    data: Any,
    *,
    order: Literal["yxz", "xzy", "zyx", "yzx", "zxy", "xyz"] | Any = ...,
    channels: Any = ...,
    axes: str | None = ...,
    spacing: Spacing = ...,
    device: int | str | None = ...,
    device_memory: int | str | None = ...,
    progress: Progress | None = ...,
) -> Any:
    """Exchanges axes.

    order: The axes that become x, y and z (yxz, xzy, zyx, yzx, zxy, xyz). Default: yxz.
    channels: The channels to filter, by number or name; the others pass."""

def bin(
    data: Any,
    *,
    size: Any = ...,
    reduce: Literal["max", "min", "mean", "sum", "std"] | Any = ...,
    channels: Any = ...,
    axes: str | None = ...,
    spacing: Spacing = ...,
    device: int | str | None = ...,
    device_memory: int | str | None = ...,
    progress: Progress | None = ...,
) -> Any:
    """Joins blocks of voxels; the volume's faces cut the last ones.

    size: A block's sides. Default: 2.
    reduce: What a block becomes; for labels, its middle voxel unless this is max or min (max,
        min, mean, sum, std). Default: mean.
    channels: The channels to filter, by number or name; the others pass."""

def project(
    data: Any,
    *,
    axis: Literal["x", "y", "z"] | Any = ...,
    reduce: Literal["max", "min", "mean", "sum", "std"] | Any = ...,
    channels: Any = ...,
    axes: str | None = ...,
    spacing: Spacing = ...,
    device: int | str | None = ...,
    device_memory: int | str | None = ...,
    progress: Progress | None = ...,
) -> Any:
    """Folds an axis, which leaves a plane of the other two.

    axis: The axis to fold (x, y, z). Default: z.
    reduce: What each line along it becomes (max, min, mean, sum, std). Default: max.
    channels: The channels to filter, by number or name; the others pass."""

def rotate(
    data: Any,
    *,
    angle: Any = ...,
    axis: Literal["x", "y", "z"] | Any = ...,
    interpolation: Literal["linear", "nearest"] | Any = ...,
    channels: Any = ...,
    axes: str | None = ...,
    spacing: Spacing = ...,
    device: int | str | None = ...,
    device_memory: int | str | None = ...,
    progress: Progress | None = ...,
) -> Any:
    """Turns the volume, in a box that holds all of it.

    angle: Degrees, anticlockwise as the plane of the other two axes is shown.
    axis: The axis to turn about (x, y, z). Default: z.
    interpolation: Linear by default; nearest, which keeps the type, for masks and always for
        labels (linear, nearest).
    channels: The channels to filter, by number or name; the others pass."""

def scale(
    data: Any,
    *,
    factor: Any = ...,
    interpolation: Literal["linear", "nearest"] | Any = ...,
    channels: Any = ...,
    axes: str | None = ...,
    spacing: Spacing = ...,
    device: int | str | None = ...,
    device_memory: int | str | None = ...,
    progress: Progress | None = ...,
) -> Any:
    """Resamples the same box with more voxels, or averages it into fewer.

    factor: How many voxels come of one.
    interpolation: Linear by default; nearest, which keeps the type, for masks and always for
        labels (linear, nearest).
    channels: The channels to filter, by number or name; the others pass."""

def isotropic(
    data: Any,
    *,
    side: Any = ...,
    interpolation: Literal["linear", "nearest"] | Any = ...,
    channels: Any = ...,
    axes: str | None = ...,
    spacing: Spacing = ...,
    device: int | str | None = ...,
    device_memory: int | str | None = ...,
    progress: Progress | None = ...,
) -> Any:
    """Resamples to cubic voxels.

    side: Their side in µm; the shortest present one by default.
    interpolation: Linear by default; nearest, which keeps the type, for masks and always for
        labels (linear, nearest).
    channels: The channels to filter, by number or name; the others pass."""

def deskew(
    data: Any,
    *,
    angle: Any = ...,
    axis: Literal["x", "y"] | Any = ...,
    step: Any = ...,
    spacing: Any = ...,
    interpolation: Literal["linear", "nearest"] | Any = ...,
    channels: Any = ...,
    axes: str | None = ...,
    device: int | str | None = ...,
    device_memory: int | str | None = ...,
    progress: Progress | None = ...,
) -> Any:
    """Resamples a stage-scanned stack to cubic voxels of side dx.

    angle: Degrees between the planes and the stage's travel.
    axis: The axis of a plane that leans (x, y). Default: y.
    step: The stage's travel per plane in µm; dz by default.
    spacing: Instead of step: the distance between planes.
    interpolation: Linear by default; nearest, which keeps the type, for masks and always for
        labels (linear, nearest).
    channels: The channels to filter, by number or name; the others pass."""

def destripe(
    data: Any,
    *,
    axis: Literal["x", "y", "z"] | Any = ...,
    scale: Any = ...,
    dark: Any = ...,
    stripes: Literal["auto", "dark", "both"] | Any = ...,
    channels: Any = ...,
    axes: str | None = ...,
    spacing: Spacing = ...,
    device: int | str | None = ...,
    device_memory: int | str | None = ...,
    progress: Progress | None = ...,
) -> Any:
    """Removes the shadows that run along the sheet, and keeps the specimen's own lines.

    axis: The axis that the stripes run along (x, y, z). Default: x.
    scale: For wide stripes: 1 finds those up to about 6 voxels wide, and N those N times as
        wide. Default: 1.
    dark: The camera's offset, which no shadow darkens; found from the data by default.
    stripes: Whether they are only dark, or both dark and bright (auto, dark, both). Default:
        auto.
    channels: The channels to filter, by number or name; the others pass."""

def flat_field(
    data: Any,
    *,
    flat: Any = ...,
    dark: Any = ...,
    channels: Any = ...,
    axes: str | None = ...,
    spacing: Spacing = ...,
    device: int | str | None = ...,
    device_memory: int | str | None = ...,
    progress: Progress | None = ...,
) -> Any:
    """Evens out shading: (v - dark) / flat, with flat scaled to mean 1.

    flat: An image of an even sample, less its dark level: one plane for all, or the data's
        size.
    dark: The camera's offset: a number, or an image like flat. Default: 0.
    channels: The channels to filter, by number or name; the others pass."""

def bleach(
    data: Any,
    *,
    background: Any = ...,
    channels: Any = ...,
    axes: str | None = ...,
    spacing: Spacing = ...,
    device: int | str | None = ...,
    device_memory: int | str | None = ...,
    progress: Progress | None = ...,
) -> Any:
    """Scales each time point to the first's brightness above background.

    background: The level that does not fade; by default, each time point's own.
    channels: The channels to filter, by number or name; the others pass."""

def drift(
    data: Any,
    *,
    reference: Any = ...,
    limit: Any = ...,
    interpolation: Literal["linear", "nearest"] | Any = ...,
    channels: Any = ...,
    axes: str | None = ...,
    spacing: Spacing = ...,
    device: int | str | None = ...,
    device_memory: int | str | None = ...,
    progress: Progress | None = ...,
) -> Any:
    """Moves each time point onto the first.

    reference: The channels to go by, by number or name; all by default.
    limit: The most voxels from one time point to the next; by default a third of a side, up
        to 64 or a sixteenth of it.
    interpolation: Linear by default; nearest, which keeps the type, for masks and always for
        labels (linear, nearest).
    channels: The channels to filter, by number or name; the others pass."""

def deconvolve(
    data: Any,
    *,
    psf: Any = ...,
    na: Any = ...,
    wavelength: Any = ...,
    index: Any = ...,
    sheet: Any = ...,
    iterations: Any = ...,
    background: Any = ...,
    accelerate: Literal["false", "true"] | Any = ...,
    channels: Any = ...,
    axes: str | None = ...,
    spacing: Spacing = ...,
    device: int | str | None = ...,
    device_memory: int | str | None = ...,
    progress: Progress | None = ...,
) -> Any:
    """Richardson-Lucy deconvolution, with a measured or a computed PSF.

    psf: An image of the PSF, or of beads.
    na: Or the objective's numerical aperture.
    wavelength: With na: of the emitted light, in µm.
    index: With na: the immersion's refractive index. Default: 1.33.
    sheet: With na: the light sheet's thickness (FWHM) in µm; else even lighting.
    iterations: More give a sharper result, with more noise. Default: 10.
    background: The camera's offset, which is taken off first. Default: 0.
    accelerate: Whether the rounds gain momentum; 10 then do the work of 35 (false, true).
        Default: true.
    channels: The channels to filter, by number or name; the others pass."""

def threshold(
    data: Any,
    *,
    value: Any = ...,
    channels: Any = ...,
    axes: str | None = ...,
    spacing: Spacing = ...,
    device: int | str | None = ...,
    device_memory: int | str | None = ...,
    progress: Progress | None = ...,
) -> Any:
    """A mask of the voxels above a value.

    value: The highest value of the background.
    channels: The channels to filter, by number or name; the others pass."""

def otsu(
    data: Any,
    *,
    channels: Any = ...,
    axes: str | None = ...,
    spacing: Spacing = ...,
    device: int | str | None = ...,
    device_memory: int | str | None = ...,
    progress: Progress | None = ...,
) -> Any:
    """A mask of the voxels above Otsu's threshold.

    channels: The channels to filter, by number or name; the others pass."""

def label(
    data: Any,
    *,
    connectivity: Any = ...,
    channels: Any = ...,
    axes: str | None = ...,
    spacing: Spacing = ...,
    device: int | str | None = ...,
    device_memory: int | str | None = ...,
    progress: Progress | None = ...,
) -> Any:
    """Numbers the connected objects of voxels other than 0.

    connectivity: Voxels touch by faces (1), edges too (2), or corners too (3). Default: 1.
    channels: The channels to filter, by number or name; the others pass."""

def voronoi_otsu(
    data: Any,
    *,
    spot_sigma: Any = ...,
    outline_sigma: Any = ...,
    channels: Any = ...,
    axes: str | None = ...,
    spacing: Spacing = ...,
    device: int | str | None = ...,
    device_memory: int | str | None = ...,
    progress: Progress | None = ...,
) -> Any:
    """Labels bright round objects, and parts those that touch.

    spot_sigma: The blur before the maxima are found, of which more parts fewer; chosen from
        the data by default.
    outline_sigma: The blur before Otsu's threshold; chosen from the data by default.
    channels: The channels to filter, by number or name; the others pass."""

def remove_small(
    data: Any,
    *,
    size: Any = ...,
    connectivity: Any = ...,
    channels: Any = ...,
    axes: str | None = ...,
    spacing: Spacing = ...,
    device: int | str | None = ...,
    device_memory: int | str | None = ...,
    progress: Progress | None = ...,
) -> Any:
    """Drops small objects from labels, or from a mask, which it labels.

    size: The fewest voxels of an object that stays. Default: 64.
    connectivity: Voxels touch by faces (1), edges too (2), or corners too (3). Default: 1.
    channels: The channels to filter, by number or name; the others pass."""

def distance(
    data: Any,
    *,
    channels: Any = ...,
    axes: str | None = ...,
    spacing: Spacing = ...,
    device: int | str | None = ...,
    device_memory: int | str | None = ...,
    progress: Progress | None = ...,
) -> Any:
    """The distance from each voxel to the nearest one that is 0, in µm.

    channels: The channels to filter, by number or name; the others pass."""

def fill_holes(
    data: Any,
    *,
    channels: Any = ...,
    axes: str | None = ...,
    spacing: Spacing = ...,
    device: int | str | None = ...,
    device_memory: int | str | None = ...,
    progress: Progress | None = ...,
) -> Any:
    """Fills the background that an object of a mask, or one label, encloses.

    channels: The channels to filter, by number or name; the others pass."""

def watershed(
    data: Any,
    *,
    depth: Any = ...,
    channels: Any = ...,
    axes: str | None = ...,
    spacing: Spacing = ...,
    device: int | str | None = ...,
    device_memory: int | str | None = ...,
    progress: Progress | None = ...,
) -> Any:
    """Splits the objects of a mask, or labels, at their waists, and numbers the parts.

    depth: How much narrower than its two sides a waist is, as a share of their width; less
        splits more. Default: 0.07.
    channels: The channels to filter, by number or name; the others pass."""

def find_spots(
    data: Any,
    *,
    size: Any = ...,
    threshold: Any = ...,
    channels: Any = ...,
    axes: str | None = ...,
    spacing: Spacing = ...,
    device: int | str | None = ...,
    device_memory: int | str | None = ...,
    progress: Progress | None = ...,
) -> Any:
    """Labels bright spots of one size that stand clear of the noise.

    size: A spot's width at half of its height. Default: 4.
    threshold: The least height of a spot, in standard deviations of the filtered noise; by
        default what noise does not reach in a volume of this size.
    channels: The channels to filter, by number or name; the others pass."""
