"""The layout of the network's output. Training and classification both use this.

The network gives (N, outputs, 6, 16) maps over the strip: the views, then the types, then the parts. A view's or a
type's logit is the mean of its map, so the map shows exactly where the evidence came from. A part's logit is a soft
maximum, since a part is small and may be anywhere.
"""

from typing import Any, Literal, get_args

import numpy as np

View = Literal["overhead", "side", "none", "radar"]
VIEWS: tuple[View, ...] = get_args(View)
NON_SHIP = "non_ship"


def split_maps(maps: Any, types: int) -> tuple[Any, Any, Any]:
    return maps[:, : len(VIEWS)], maps[:, len(VIEWS) : len(VIEWS) + types], maps[:, len(VIEWS) + types :]


def pool(maps: Any, types: int, xp: Any = np) -> tuple[Any, Any, Any]:
    """The logits of the views, the types and the parts. `xp` is numpy or torch."""
    views, kinds, parts = split_maps(maps, types)
    return views.mean((2, 3)), kinds.mean((2, 3)), xp.log(xp.exp(xp.clip(parts, -60, 60)).mean((2, 3)))
