"""The library's plain structs, as named tuples."""
from typing import NamedTuple

from . import _core


class Point(NamedTuple):
    """A place in fractions of the picture, from (0, 0) at the top left to (1, 1)."""

    x: float
    y: float


class Rect(NamedTuple):
    """A rectangle of whole pixels."""

    x: int
    y: int
    width: int
    height: int

    @property
    def slices(self) -> tuple[slice, slice]:
        """The rows and the columns, so that picture[rect.slices] is that part of an array."""
        return slice(self.y, self.y + self.height), slice(self.x, self.x + self.width)


class Area(NamedTuple):
    """A rectangle in fractions of the picture."""

    left: float = 0.0
    top: float = 0.0
    right: float = 1.0
    bottom: float = 1.0

    def pixels(self, width: int, height: int) -> Rect:
        """The nearest whole pixels of a picture of this size."""
        return _core._pixels(self, width, height)


class Region(NamedTuple):
    """A hill of a map.

    `focus` is its hottest place and `peak` the density there. `share` is its part of all the
    attention in the map. `id` is 0 unless it is tracked.
    """

    id: int
    area: Area
    focus: Point
    share: float
    peak: float


class Scores(NamedTuple):
    """How well a density predicts fixations. Higher is better, except for `kl`."""

    auc: float
    sauc: float
    nss: float
    cc: float
    sim: float
    kl: float
