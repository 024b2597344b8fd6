"""Cutting hull-aligned views for the refiner, and reading its answer. Training and detection both use this."""

from typing import Any

import numpy as np

from shipsight.geometry import Array
from shipsight.scene.pyramid import Pyramid, as_rgb

HULL_VIEW = (64, 32)  # width, height: the hull lies along x and fills the same share of it whatever its size
CONTEXT_VIEW = (64, 64)


def hull_frame_size(obb: Any) -> tuple[Any, Any]:
    """The length and width that the hull view covers: room for the proposal to be wrong in size and angle."""
    return 1.5 * obb[:, 2] + 8, 1.8 * obb[:, 3] + 0.15 * obb[:, 2] + 8


def frames(obb: Array) -> tuple[Array, Array]:
    """The OBBs that the hull view and the context view cover."""
    hull, context = obb.copy(), obb.copy()
    hull[:, 2], hull[:, 3] = hull_frame_size(obb)
    context[:, 2] = context[:, 3] = 2 * obb[:, 2] + 64
    return hull, context


def cut_views(pyramid: Pyramid, obb: Array) -> dict[str, Array]:
    """The refiner's inputs for one or more proposals."""
    hull, context = frames(obb)
    return {
        "hull": np.stack([as_rgb(pyramid.view(frame, HULL_VIEW)) for frame in hull.tolist()]),
        "context": np.stack([as_rgb(pyramid.view(frame, CONTEXT_VIEW)) for frame in context.tolist()]),
        "size": obb[:, 2:4].astype(np.float32),
    }


def decode_refinement(obb: Any, raw: Any, xp: Any = np) -> tuple[Any, Any, Any]:
    """The refiner's (N, 10) output to a logit, a corrected OBB and its taper. `xp` is numpy or torch."""
    length, width = hull_frame_size(obb)
    along, across = raw[:, 1] * length / 8, raw[:, 2] * width / 8
    cos, sin = xp.cos(obb[:, 4]), xp.sin(obb[:, 4])
    growth = xp.exp(xp.clip(raw[:, 3:5] / 4, -2, 2))
    corrected = [
        obb[:, 0] + along * cos - across * sin,
        obb[:, 1] + along * sin + across * cos,
        obb[:, 2] * growth[:, 0],
        obb[:, 3] * growth[:, 1],
        obb[:, 4] + raw[:, 5] * width / length / 4,
    ]
    return raw[:, 0], xp.stack(corrected, 1), 2 + xp.tanh(raw[:, 6:10] / 2 - 0.5)
