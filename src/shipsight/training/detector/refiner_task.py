"""One training step of the refiner, on the dense network's proposals, its own mistakes and disturbed labels."""

import math
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from shipsight import geometry
from shipsight.detection import crops
from shipsight.geometry import Array
from shipsight.models.devices import mixed_precision
from shipsight.training.detector.bank import Bank, Proposal
from shipsight.training.detector.losses import BOX_WEIGHTS, gaussian_distance
from shipsight.training.detector.photometry import restyle
from shipsight.training.detector.samples import Sampler, Trust

BATCH = 96
MIN_MATCH = 0.15  # a proposal with less IoU than this isn't asked to reach the ship
IOU_ALLOWANCE = np.array([0, 0, 0.08, 0.25])  # by `Trust`: an estimated box is itself inexact


class Example(NamedTuple):
    """Boxes and reaches are in the proposal's frame, where the proposal lies at the origin along x."""

    views: Array  # the hull view above the context view
    proposal: Array
    truth: Array
    trust: int
    directions: Array
    reach: Array  # of the labelled shape along `directions`


def refiner_inputs(examples: list[Example]) -> dict[str, Array]:
    split = crops.HULL_VIEW[1]
    return {
        "hull": np.stack([example.views[:split] for example in examples]),
        "context": np.stack([example.views[split:] for example in examples]),
        "size": np.array([example.proposal[2:4] for example in examples], np.float32),
    }


class RefinerTask:
    def __init__(self, sampler: Sampler, proposals: Bank, mistakes: Bank, rng: np.random.Generator) -> None:
        self.sampler, self.proposals, self.mistakes, self.rng = sampler, proposals, mistakes, rng

    def choose_proposal(self) -> Proposal:
        rng = self.rng
        draw = rng.random()
        if draw < 0.82 and (banked := (self.mistakes if draw < 0.2 else self.proposals).draw(rng)):
            return banked._replace(obb=self._disturb(banked.obb, 0.4))
        sample = self.sampler.draw(rng)
        if len(sample.obb) and rng.random() < 0.95:
            ship = sample.obb[rng.integers(len(sample.obb))]
            return Proposal(sample, self._disturb(ship, rng.choice([0.4, 1, 1.8])), rng.choice([1, 1, 0.5, 0.25]))
        length = math.exp(rng.uniform(2, 5))
        centre = rng.random(2) * sample.pixels.shape[1::-1]
        return Proposal(sample, np.array([*centre, length, length / rng.uniform(2, 6), rng.uniform(0, np.pi)]), 1)

    def _disturb(self, obb: Array, strength: float) -> Array:
        x, y, length, width, angle = obb.tolist()
        along, across, longer, wider, turn = (self.rng.standard_normal(5) * strength).tolist()
        along, across, cos, sin = along * 0.08 * length, across * 0.15 * width, math.cos(angle), math.sin(angle)
        sides = length * math.exp(0.15 * longer), width * math.exp(0.18 * wider)
        angle += turn * (0.03 + 0.25 * width / length) + (sides[1] > sides[0]) * np.pi / 2
        return np.array([x + along * cos - across * sin, y + along * sin + across * cos, max(sides), min(sides), angle])

    def example(self, proposal: Proposal) -> Example:
        rng, sample, obb = self.rng, proposal.sample, proposal.obb
        level = max(0, round(-math.log2(proposal.zoom))) if rng.random() < 0.7 else 0
        level = min(level, max(0, int(math.log2(obb[2] / 6))))
        zoom = 0.5**level * math.exp(rng.normal(0, 0.15))
        angle, mirror = obb[4] + np.pi * rng.integers(2), 1 if rng.random() < 0.5 else -1
        local = np.array([0, 0, obb[2] * zoom, obb[3] * zoom, 0])
        views = [
            sample.pyramid.view((obb[0], obb[1], frame[0, 2] / zoom, mirror * frame[0, 3] / zoom, angle), size, level)
            for frame, size in zip(crops.frames(local[None]), (crops.HULL_VIEW, crops.CONTEXT_VIEW), strict=True)
        ]
        styled = restyle(np.concatenate(views), sample.sar, not len(sample.obb), rng)
        if not len(sample.obb):
            nowhere = np.array([1e4, 0, 1, 1, 0])
            return Example(styled, local, nowhere, Trust.POSITION, geometry.COMPASS, np.zeros(4))

        centres = geometry.rotate(sample.obb[:, :2] - obb[:2], -angle) * [zoom, zoom * mirror]
        sizes = sample.obb[:, 2:4] * zoom
        mismatch = ((2 * centres / (sizes + local[2:4])) ** 2).sum(axis=1) * 4 + (np.log(sizes / local[2:4]) ** 2).sum(
            axis=1
        )
        ship = np.argmin(mismatch)
        truth = np.array([*centres[ship], *sizes[ship], (sample.obb[ship, 4] - angle) * mirror])
        compass = geometry.COMPASS + (rng.uniform(0, np.pi) if sample.trust[ship] == Trust.OUTLINE else 0)
        reach = ((sample.shapes[ship] - obb[:2]) @ [np.cos(compass), np.sin(compass)]).max(axis=0) * zoom
        return Example(styled, local, truth, sample.trust[ship], (compass - angle) * mirror, reach)

    def loss(self, network: nn.Module, device: torch.device) -> Tensor:
        def tensor(array: Array) -> Tensor:
            return torch.as_tensor(array, dtype=torch.float32, device=device)

        proposals = [self.choose_proposal() for _ in range(BATCH)]
        examples = [self.example(proposal) for proposal in proposals]
        local, truth, trust, directions, reach = map(np.array, zip(*(one[1:] for one in examples), strict=True))
        inputs = {name: torch.as_tensor(x, device=device) for name, x in refiner_inputs(examples).items()}
        with mixed_precision(device):
            raw = network(**inputs).float()
        logit, found, taper = crops.decode_refinement(tensor(local), raw, torch)

        true_corners = geometry.obb_to_corners(truth)
        before = geometry.paired_iou(geometry.obb_to_corners(local), true_corners)
        after = geometry.paired_iou(geometry.obb_to_corners(found.detach().cpu().numpy()), true_corners)
        # The score is the chance that the corrected box is a hit, softened around IoU 0.5.
        wanted = np.clip((after + IOU_ALLOWANCE[trust] - 0.3) / 0.35, 0, 1)
        judging = functional.binary_cross_entropy_with_logits(logit, tensor(wanted))
        misjudged = np.abs(logit.detach().sigmoid().cpu().numpy() - wanted) > 0.45
        misplaced = (before > 0.25) & (after + IOU_ALLOWANCE[trust] < 0.5)
        for index in np.flatnonzero(misjudged | misplaced):
            if self.rng.random() < 0.7:  # wrong labels must fade from the bank
                self.mistakes.add(proposals[index])

        matched = before > MIN_MATCH
        boxes = gaussian_distance(found, tensor(truth)) * tensor(matched * np.take(BOX_WEIGHTS, trust))
        # Outlines and horizontal boxes both say how far the hull reaches in four directions.
        spans = np.maximum(reach + np.roll(reach, 2, axis=1), 1) + 2
        error = (geometry.hull_reach(found, taper, tensor(directions), torch) - tensor(reach)).abs() / tensor(spans)
        reaching = error.mean(dim=1) * tensor(matched * np.isin(trust, [Trust.OUTLINE, Trust.HBB]))
        return 1.5 * judging + (3 * boxes.sum() + 4 * reaching.sum()) / BATCH
