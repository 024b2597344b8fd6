"""Estimating a ship's oriented box from its horizontal one, so that box-only labels can train an oriented detector."""

import cv2
import numpy as np

from shipsight import geometry
from shipsight.geometry import Array
from shipsight.scene.pyramid import Pyramid

VIEW = 32
MARGIN = 1.3
TAPER = 1.6
_ANGLES, _ASPECTS = (grid.ravel() for grid in np.meshgrid(np.radians(np.arange(0, 180, 3)), np.geomspace(1.8, 9, 14)))
_HULLS = np.column_stack([np.zeros((len(_ANGLES), 2)), np.ones(len(_ANGLES)), 1 / _ASPECTS, _ANGLES])
_EXTENTS = 2 * geometry.hull_hbb(_HULLS, np.full((len(_HULLS), 4), TAPER))[:, 2:]
_CELLS = (np.stack(np.meshgrid(np.arange(VIEW), np.arange(VIEW)), axis=-1).reshape(-1, 2) + 0.5) / VIEW - 0.5


def orient_tight(pyramid: Pyramid, hbb: Array) -> Array:
    """Of the hulls that touch all four sides of the box, the one whose inside differs most from its outside."""
    centre, size = (hbb[:2] + hbb[2:]) / 2, hbb[2:] - hbb[:2]
    misfit = np.abs(np.log(_EXTENTS[:, 0] / _EXTENTS[:, 1] * size[1] / size[0]))
    fits = misfit < misfit.min() + 0.07
    hulls = _HULLS[fits].copy()
    hulls[:, 2:4] *= np.sqrt((size / _EXTENTS[fits]).prod(axis=1, keepdims=True))
    local = geometry.rotate(_CELLS * size * MARGIN, -hulls[:, 4:]) / (hulls[:, None, 2:4] / 2)
    inside = ((np.abs(local) ** (TAPER / (TAPER - 1))).sum(axis=2) < 1).astype(float)
    inside -= inside.mean(axis=1, keepdims=True)
    salience = np.sqrt(_salience(pyramid, centre, size * MARGIN)).ravel()
    salience -= salience.mean()
    correlation = inside @ salience / (np.linalg.norm(inside, axis=1) * np.linalg.norm(salience) + 1e-9)
    usual = -0.04 * np.log(_ASPECTS[fits] / 3.8) ** 2
    return geometry.scale_obb(hulls[np.argmax(correlation + usual)], 1, centre)


def orient_loose(pyramid: Pyramid, hbb: Array) -> Array:
    """The box of the patch that stands out most near the middle of a generous box."""
    centre, side = (hbb[:2] + hbb[2:]) / 2, float(np.max(hbb[2:] - hbb[:2]))
    salience = _salience(pyramid, centre, np.array([side, side]))
    peak = np.argmax(salience.ravel() * np.exp(-6 * (_CELLS**2).sum(axis=1)))
    _, patches = cv2.connectedComponents((salience >= 0.4 * salience.flat[peak]).astype(np.uint8))
    cells = _CELLS[patches.ravel() == patches.flat[peak]]
    points = (cells[:, None] + geometry.CORNER_SIGNS / VIEW / 2).reshape(-1, 2) * side + centre
    obb = geometry.corners_to_obb(geometry.smallest_rectangle(points)[None])[0]
    obb[2:4] = np.maximum(obb[2:4] + 0.5, [5, 3])
    return obb


def _salience(pyramid: Pyramid, centre: Array, size: Array) -> Array:
    """How far each pixel's colour lies from that of the view's rim, which is mostly water."""
    view = pyramid.view((*centre, *size, 0), (VIEW, VIEW), border=cv2.BORDER_REPLICATE).astype(float)
    rim = np.concatenate([view[0], view[-1], view[:, 0], view[:, -1]])
    return np.linalg.norm(view - np.median(rim, axis=0), axis=2)
