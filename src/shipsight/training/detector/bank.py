"""Proposals that pass between the two networks as they train."""

from collections import deque
from typing import NamedTuple

import numpy as np

from shipsight.geometry import Array
from shipsight.training.detector.samples import Sample


class Proposal(NamedTuple):
    sample: Sample
    obb: Array  # in the sample's pixels
    zoom: float  # the scale at which it was seen


class Bank:
    """The latest proposals. One thread may add while another draws."""

    def __init__(self, capacity: int) -> None:
        self._proposals: deque[Proposal] = deque(maxlen=capacity)

    def add(self, proposal: Proposal) -> None:
        self._proposals.append(proposal)

    def draw(self, rng: np.random.Generator) -> Proposal | None:
        return self._proposals[rng.integers(len(self._proposals))] if len(self._proposals) > 200 else None
