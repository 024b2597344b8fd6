"""Imaging conditions, measured on the pixels. No network is involved."""

from dataclasses import dataclass
from functools import reduce

import cv2
import numpy as np

from shipsight.classification.framing import STRIP, cut
from shipsight.geometry import HULL_SHARE, Array
from shipsight.scene.pyramid import Pyramid

FINE_BLUR, COARSE_BLUR = 1.2, 4.0  # in the strip's pixels
POINTS_A_BLUR = 2.4  # two points can be told apart at this many times a Gaussian blur's sigma
HULL_ROWS = slice(STRIP[1] // 3, 2 * STRIP[1] // 3)
MAX_BLOCKY_SHARE = 0.36
CLOUD_LEVEL, CLOUD_TEXTURE = 190, 4


@dataclass(frozen=True)
class Conditions:
    hull_px: float
    """The hull's length in the image's pixels."""
    detail: float
    """How many points along the hull can be told apart: `hull_px` if it is sharp, and fewer if it is blurred."""
    contrast: float
    """The spread of brightness on the hull, as a share of the range. The rest are shares too."""
    veil: float
    """The brightness of the darkest tones, which haze lifts."""
    cloud: float
    """The part of the view that is white and featureless."""
    brightness: float
    """Of the hull's brightest tones."""
    blown: float
    """The part of the hull that is pure white."""
    cut_off: float | None = None
    """The part of the hull that lies beyond the image's data. None where the hull's ends aren't known."""


def measure_conditions(
    pyramid: Pyramid, frame: Array, side_view: bool, located: bool = False, zoom: float = 1
) -> Conditions:
    """`located` says that the frame comes from a detection, so that it shows where the whole hull should be.

    `zoom` is how far the pixels have been shrunk from the image's own.
    """
    strip = cut(pyramid, frame, cv2.BORDER_REFLECT)
    rows = slice(None) if side_view else HULL_ROWS
    grey, darkest = cv2.cvtColor(strip, cv2.COLOR_RGB2GRAY), reduce(np.minimum, cv2.split(strip))
    dark, bright = _levels(grey[rows], 0.02, 0.99)
    texture = cv2.absdiff(grey, cv2.blur(grey, (9, 9)))
    white = (darkest > CLOUD_LEVEL) & (cv2.blur(texture, (9, 9)) < CLOUD_TEXTURE)
    hull_px = HULL_SHARE * float(frame[2]) / zoom
    return Conditions(
        hull_px=hull_px,
        detail=min(
            hull_px * _unrepeated(pyramid[0]),
            HULL_SHARE * STRIP[0] / (POINTS_A_BLUR * _blur(grey.astype(np.float32), rows)),
        ),
        contrast=bright - dark,
        veil=_levels(darkest, 0.02)[0],
        cloud=float(white.mean()),
        brightness=bright,
        blown=float((grey[rows] >= 250).mean()),
        cut_off=_cut_off(pyramid, frame) if located else None,
    )


def _levels(pixels: Array, *shares: float) -> list[float]:
    """Quantiles of 8-bit pixels, as shares of white."""
    return (np.searchsorted(np.bincount(pixels.ravel()).cumsum(), np.multiply(shares, pixels.size)) / 255).tolist()


def _blur(grey: Array, rows: slice) -> float:
    """The sigma of the blur that the strip already has, from how little further blurring weakens its gradients.

    Natural images have a 1/f spectrum, so their gradient energy under a blur of sigma s is proportional to 1 / s**2.
    """

    def energy(sigma: float) -> float:
        smooth = cv2.GaussianBlur(grey, (0, 0), sigma)
        return float(np.square(np.diff(smooth[rows], axis=1)).mean() + np.square(np.diff(smooth[rows], axis=0)).mean())

    kept = min((energy(COARSE_BLUR) + 1e-6) / (energy(FINE_BLUR) + 1e-6), 0.99)
    return float(np.sqrt(max((kept * COARSE_BLUR**2 - FINE_BLUR**2) / (1 - kept), 0.16)))


def _unrepeated(pixels: Array) -> float:
    """The share of rows and columns that differ from the last, if the image was enlarged into blocks. Otherwise 1."""
    green = pixels[..., pixels.shape[2] // 2]
    if min(green.shape) < 2:
        return 1
    steps = cv2.absdiff(green[1:], green[:-1]).mean(axis=1), cv2.absdiff(green[:, 1:], green[:, :-1]).mean(axis=0)
    share = max(float((step >= step.mean() / 2).mean()) for step in steps)
    return share if share < MAX_BLOCKY_SHARE else 1


def _cut_off(pyramid: Pyramid, frame: Array) -> float:
    """The strip is a little longer than the hull, so a hull that runs into the edge shows here."""
    keel = cut(pyramid, frame)[STRIP[1] // 2 - 4 : STRIP[1] // 2 + 4].max(axis=(0, 2)).clip(max=1)
    return float(keel.argmax() + keel[::-1].argmax()) / len(keel)
