"""The density of one picture, in one call."""
import os
from collections import deque

import numpy as np
from numpy.typing import NDArray

from ._core import Analyser, Model, load_model
from ._pictures import Picture, pixels_of

# Setting an analyser up takes longer than a picture does, so the last few are kept. A call takes
# one out while it works, so that threads never wait for each other.
_idle: deque[tuple[Model, float, Analyser]] = deque(maxlen=2 * (os.cpu_count() or 1))


def _take_analyser(model: Model, center_bias: float) -> Analyser:
    for entry in _idle.copy():
        if entry[:2] == (model, center_bias):
            try:
                _idle.remove(entry)
            except ValueError:  # Another thread has just taken it.
                continue
            return entry[2]
    return Analyser(model, center_bias=center_bias)


def predict(picture: Picture, model: Model | str | os.PathLike[str] = "lcksvd/default", *,
            bgr: bool = False, center_bias: float = 1.0) -> NDArray[np.float32]:
    """Where people look in a still picture: float32 at its height and width, with a mean of 1.

    `picture` is a Pillow image, or a uint8 array of gray, RGB or RGBA; with `bgr`, in OpenCV's
    order. `model` is "default", "fast", another name that load_model() takes, or a Model.
    `center_bias`, from 0 to 4, is the power of the model's liking for the middle.
    """
    loaded = model if isinstance(model, Model) else load_model(model)
    pixels = pixels_of(picture, bgr)
    analyser = _take_analyser(loaded, center_bias)
    found = analyser.analyse(pixels)
    _idle.append((loaded, center_bias, analyser))
    height, width = pixels.array.shape[:2]
    return found.sample(width, height)
