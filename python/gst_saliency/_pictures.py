"""Presents arrays and Pillow images as frames that the library can read."""
import sys
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.lib.stride_tricks import as_strided
from numpy.typing import NDArray

from ._core import Error


class _PillowImage(Protocol):
    def getbands(self) -> tuple[str, ...]: ...


class _HasArray(Protocol):
    def __array__(self) -> NDArray[Any]: ...


Turn = tuple[bool, bool, bool]


class Pixels(NamedTuple):
    """`array` is (height, width, bytes of a pixel), and each of its rows is contiguous."""

    array: NDArray[np.uint8]
    format: str
    # What shows it upright: a transposition, and then flips from left to right and top to bottom.
    turn: Turn = (False, False, False)


Picture = NDArray[Any] | _PillowImage | _HasArray

_EXIF_ORIENTATION = 0x112
_EXIF_TURNS = {2: (False, True, False), 3: (False, True, True), 4: (False, False, True),
               5: (True, False, False), 6: (True, True, False), 7: (True, True, True),
               8: (True, False, True)}


def _is_pillow(picture: object) -> bool:
    # Pillow is optional, and whoever has an image of it has imported it.
    return "PIL.Image" in sys.modules and isinstance(picture, sys.modules["PIL.Image"].Image)


def _array_of_pillow(image: Any) -> NDArray[Any]:
    image.load()  # A TIFF file's size may change as it is read.
    if image.mode.startswith("I;16"):
        return (np.asarray(image) >> 8).astype(np.uint8)
    if image.mode in ("I", "F"):
        raise TypeError(f"a Pillow image of mode {image.mode} has no known range of levels; "
                        "scale it to 0..255 and convert it to mode L")
    mode = "L" if image.mode in ("1", "L") else "RGB"
    if image.mode in ("RGBA", "RGBa", "LA", "PA") or "transparency" in image.info:
        mode = "RGBA"
    return np.asarray(image if image.mode == mode else image.convert(mode))


def array_of(picture: Picture) -> NDArray[np.uint8]:
    """The picture in its own shape. Raises TypeError or Error unless it is one."""
    if _is_pillow(picture):
        array = _array_of_pillow(picture)
    elif hasattr(picture, "__array__") or hasattr(picture, "__array_interface__"):
        array = np.asarray(picture)
    else:
        raise TypeError("the picture must be a NumPy array or a Pillow image, not "
                        + type(picture).__name__)
    if array.dtype != np.uint8:
        raise TypeError(f"the picture's dtype is {array.dtype}; scale its levels to 0..255 and "
                        "convert it with astype(numpy.uint8)")
    if not (array.ndim == 2 or array.ndim == 3 and array.shape[2] in (1, 3, 4)) or not array.size:
        raise Error(f"the picture's shape is {array.shape}; it must be (height, width), or "
                    "(height, width, channels) with 1, 3 or 4 channels, and not empty")
    return array


def _owns_fourth_bytes(array: NDArray[np.uint8]) -> bool:
    """Whether the array that this is a view of goes on for a byte after each pixel."""
    owner = array.base
    if not isinstance(owner, np.ndarray) or not owner.flags.c_contiguous:
        return False
    last_row = array[-1 if array.strides[0] > 0 else 0]
    return bool(last_row[-1].ctypes.data + 4 <= owner.ctypes.data + owner.nbytes)


def pixels_of(picture: Picture | Pixels, bgr: bool) -> Pixels:
    """A view of the picture, or a copy if its pixels do not lie side by side."""
    if isinstance(picture, Pixels):
        return picture
    array = np.atleast_3d(array_of(picture))
    turn = None
    if _is_pillow(picture):
        image: Any = picture
        bgr = False
        if image.format != "TIFF":  # Pillow turns those itself.
            turn = _EXIF_TURNS.get(image.getexif().get(_EXIF_ORIENTATION))

    height, width, channels = array.shape
    if channels == 3 and array.strides[2] == -1:  # As from picture[..., ::-1].
        array, bgr = array[..., ::-1], not bgr
    name = "GRAY8" if channels == 1 else ("BGRA" if bgr else "RGBA")[:channels]
    whole_rows = abs(array.strides[0]) >= width * array.strides[1]
    if channels == 3 and whole_rows and array.strides[1:] == (4, 1) and _owns_fourth_bytes(array):
        array, name = as_strided(array, (height, width, 4)), name + "x"  # As from rgba[..., :3].
    elif not (whole_rows and array[0].flags.c_contiguous and array.strides[1] == channels):
        array = array.copy(order="C")
    return Pixels(array, name, turn or (False, False, False))


def canvas_of(picture: Picture, bgr: bool) -> tuple[NDArray[np.uint8], Pixels]:
    """A copy of the picture to draw on, in its own shape and as a frame."""
    copy = array_of(picture).copy(order="C")
    return copy, pixels_of(copy, bgr and not _is_pillow(picture))
