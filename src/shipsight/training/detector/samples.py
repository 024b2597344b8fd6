"""Training images in memory. Nothing from here on needs a geospatial library."""

from dataclasses import dataclass, field
from enum import IntEnum

import cv2
import numpy as np

from shipsight.geometry import Array
from shipsight.scene.pyramid import Pyramid


class Trust(IntEnum):
    """What a label fixes about its ship."""

    OUTLINE = 0  # the hull's whole shape
    OBB = 1  # the oriented box
    HBB = 2  # the horizontal box; the oriented one is estimated
    POSITION = 3  # only where it is; the oriented box is estimated


@dataclass
class Sample:
    pixels: Array  # (H, W, 1 or 3) uint8
    sar: bool
    obb: Array  # (N, 5)
    trust: Array  # (N,)
    shapes: list[Array]  # N sets of (K, 2) points, as labelled
    pyramid: Pyramid = field(init=False, repr=False)

    def __post_init__(self) -> None:
        self.pyramid = Pyramid(self.pixels)
        self.pyramid[6]  # made now, since two threads read it


@dataclass
class Source:
    """One data set, and its share of the training crops."""

    samples: list[Sample]
    weight: float
    crowd_bias: float = 0.6
    """An image is drawn in proportion to its number of ships, raised to this."""


class Sampler:
    """Draws images: a data set by its weight, then an image by its ships, its area and its clutter.

    Most images are one ship on open water, which is soon learnt. Land and harbours are where the errors are.
    """

    def __init__(self, sources: list[Source]) -> None:
        self._samples = [sample for source in sources for sample in source.samples]
        self.empty = [sample for sample in self._samples if not len(sample.obb)]
        shares = []
        for source in sources:
            interest = np.array([_interest(sample, source.crowd_bias) for sample in source.samples])
            shares.append(source.weight * interest / interest.sum())
        self._cumulative = np.cumsum(np.concatenate(shares))

    def draw(self, rng: np.random.Generator) -> Sample:
        return self._samples[np.searchsorted(self._cumulative, rng.random() * self._cumulative[-1])]


def _interest(sample: Sample, crowd_bias: float) -> float:
    edges = np.abs(cv2.Laplacian(sample.pyramid[3], cv2.CV_32F)) > 40
    megapixels = sample.pixels[..., 0].size / 2**20
    return (len(sample.obb) + 0.7) ** crowd_bias * max(1, megapixels) * (1 + 2.5 * min(float(edges.mean()) / 0.25, 1))
