"""Rectangles of whole pixels, and grids of them."""

import math
from itertools import pairwise
from typing import NamedTuple


class Window(NamedTuple):
    left: int
    top: int
    right: int
    bottom: int

    @property
    def width(self) -> int:
        return self.right - self.left

    @property
    def height(self) -> int:
        return self.bottom - self.top

    def padded(self, margin: int, within: "Window") -> "Window":
        return Window(
            max(self.left - margin, within.left),
            max(self.top - margin, within.top),
            min(self.right + margin, within.right),
            min(self.bottom + margin, within.bottom),
        )

    def within(self, outer: "Window") -> "Window":
        """This window, counted from the corner of `outer`."""
        return Window(self.left - outer.left, self.top - outer.top, self.right - outer.left, self.bottom - outer.top)

    def shrunk(self, halvings: int) -> "Window":
        return Window(*(math.ceil(edge / 2**halvings) for edge in self))

    def slices(self) -> tuple[slice, slice]:
        return slice(self.top, self.bottom), slice(self.left, self.right)


def grid(extent: Window, size: int, multiple: int) -> list[Window]:
    """Split `extent` evenly, row by row, into windows of at most `size` whose corners lie on a `multiple`."""

    def spans(length: int) -> list[tuple[int, int]]:
        step = math.ceil(length / math.ceil(length / size) / multiple) * multiple
        return list(pairwise([*range(0, length, step), length]))

    return [Window(x0, y0, x1, y1) for y0, y1 in spans(extent.height) for x0, x1 in spans(extent.width)]
