"""One exception for each status of the library, and its warning."""

from ._library import CONSTANTS


class Error(Exception):
    """The base of spimray's exceptions. The message names the object, the cause and the remedy."""


class ArgumentError(Error, ValueError):
    """An option, a filter or an array is wrong."""


class FileError(Error, OSError):
    """Voxels cannot be read, or a file cannot be written."""


class FormatError(Error, ValueError):
    """A file is damaged, or of a kind that is not supported."""


class OutOfMemoryError(Error, MemoryError):
    """Host or device memory ran out."""


class DeviceError(Error, RuntimeError):
    """There is no usable OpenCL device, or it failed."""


class CancelledError(Error):
    """The progress callback returned False."""


class ResultWarning(UserWarning):
    """The result is not what was asked for, or rests on a guess that changes numbers."""


BY_STATUS: dict[int, type[Error]] = {
    CONSTANTS["SPIM_ERR_ARGUMENT"]: ArgumentError,
    CONSTANTS["SPIM_ERR_IO"]: FileError,
    CONSTANTS["SPIM_ERR_FORMAT"]: FormatError,
    CONSTANTS["SPIM_ERR_MEMORY"]: OutOfMemoryError,
    CONSTANTS["SPIM_ERR_DEVICE"]: DeviceError,
    CONSTANTS["SPIM_ERR_CANCELLED"]: CancelledError,
}
