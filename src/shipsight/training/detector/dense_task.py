"""One training step of the dense network: crops at any angle and scale, their targets, and the loss."""

import math
from typing import NamedTuple

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from shipsight import geometry
from shipsight.detection.proposals import CELL, MAX_LENGTH, decode_cells, read_proposals
from shipsight.geometry import Array
from shipsight.models.devices import mixed_precision
from shipsight.scene.pyramid import as_rgb
from shipsight.training.detector.bank import Bank, Proposal
from shipsight.training.detector.losses import BOX_WEIGHTS, gaussian_distance
from shipsight.training.detector.photometry import as_radar, restyle
from shipsight.training.detector.samples import Sample, Sampler

BATCHES = ((160, 24), (160, 24), (256, 10))  # crop size and count; the large ones teach it life away from an edge
MIN_LENGTH = 4


class Crop(NamedTuple):
    sample: Sample
    centre: Array
    zoom: float
    angle: float
    mirror: int  # 1 or -1
    size: int

    def pixels(self) -> Array:
        side = self.size / self.zoom
        border = cv2.BORDER_CONSTANT if len(self.sample.obb) or self.mirror > 0 else cv2.BORDER_REFLECT
        return self.sample.pyramid.view(
            (*self.centre, side, side * self.mirror, self.angle), (self.size,) * 2, 0, border
        )

    def covered(self) -> Array:
        """Which of the crop's pixels lie on its image."""
        height, width = self.sample.pixels.shape[:2]
        corners = geometry.obb_to_corners(self.into(np.array([[width / 2, height / 2, width, height, 0]])))[0]
        return cv2.fillConvexPoly(np.zeros((self.size,) * 2, np.uint8), corners.astype(np.int32), 1).astype(bool)

    def into(self, obb: Array) -> Array:
        centre = geometry.rotate(obb[:, :2] - self.centre, -self.angle) * [1, self.mirror] * self.zoom + self.size / 2
        return np.column_stack([centre, obb[:, 2:4] * self.zoom, (obb[:, 4] - self.angle) * self.mirror])

    def out_of(self, obb: Array) -> Array:
        centre = geometry.rotate((obb[:, :2] - self.size / 2) / self.zoom * [1, self.mirror], self.angle) + self.centre
        return np.column_stack([centre, obb[:, 2:4] / self.zoom, obb[:, 4] * self.mirror + self.angle])


def cell_targets(obb: Array, size: int) -> tuple[Array, Array, Array]:
    """For each cell: the wanted score, the ship that it belongs to (or -1), and its weight in the score's loss."""
    cells = size // CELL
    heat, owner, weight = (
        np.zeros((cells, cells), np.float32),
        np.full((cells, cells), -1),
        np.ones((cells, cells), np.float32),
    )
    near = (np.abs(obb[:, :2] - size / 2).max(axis=1) < size / 2 + obb[:, 2] / 2) & (obb[:, 2] < 1.5 * MAX_LENGTH)
    centres = (np.arange(cells) + 0.5) * CELL
    for index in np.flatnonzero(near):
        x, y, length, width, angle = obb[index].tolist()
        reach = length / 2 + CELL
        rows, columns = (slice(max(int((c - reach) / CELL), 0), int((c + reach) / CELL) + 1) for c in (y, x))
        dx, dy, cos, sin = centres[columns] - x, centres[rows, None] - y, math.cos(angle), math.sin(angle)
        along, across = (dx * cos + dy * sin) / max(length / 6, 2.4), (dy * cos - dx * sin) / max(width / 4, 2)
        bump = np.exp(-(along**2 + across**2) / 2)
        if not (MIN_LENGTH <= length <= 1.1 * MAX_LENGTH and 0 <= x < size and 0 <= y < size):
            weight[rows, columns][bump > 0.03] = 0  # neither a ship to find here, nor a mistake
            continue
        bump /= bump.max()
        mine = bump > np.maximum(heat[rows, columns], 0.08)
        heat[rows, columns][mine], owner[rows, columns][mine] = bump[mine], index
        weight[rows, columns][mine] = min(1.0, math.sqrt(4 / bump.sum())) * 1.5
    return heat, np.where(heat > 0.35, owner, -1), weight


class DenseTask:
    def __init__(self, sampler: Sampler, proposals: Bank, mistakes: Bank, rng: np.random.Generator) -> None:
        self.sampler, self.proposals, self.mistakes, self.rng = sampler, proposals, mistakes, rng

    def choose_crop(self, size: int) -> Crop:
        rng = self.rng
        zoom = math.exp(rng.normal(0, 0.3))
        if rng.random() < 0.15 and (mistake := self.mistakes.draw(rng)):
            sample, focus = mistake.sample, mistake.obb[:2]
            zoom *= mistake.zoom
        else:
            sample = self.sampler.draw(rng)
            if len(sample.obb) and rng.random() < 0.75:
                ship = sample.obb[rng.integers(len(sample.obb))]
                focus, length = ship[:2], ship[2]
                if rng.random() < 0.3:
                    zoom = math.exp(rng.uniform(math.log(6), math.log(100))) / length
                elif length * zoom > 72 and rng.random() < (0.7 if length * zoom > MAX_LENGTH else 0.25):
                    zoom /= 4
                zoom = max(zoom, min(1, 5 / length))
            else:
                focus = rng.uniform(0.1, 0.9, 2) * sample.pixels.shape[1::-1]
                zoom *= rng.choice([1, 1, 0.5, 0.25, 0.25])
        zoom = min(max(zoom, 0.1), 2.5)
        angle = rng.uniform(0, 2 * np.pi) if rng.random() < 0.65 else rng.integers(4) * np.pi / 2
        centre = focus + geometry.rotate(rng.uniform(-0.42, 0.42, 2) * size / zoom, angle)
        if rng.random() < 0.7:  # spend fewer pixels on the black beyond the image
            extent = np.array(sample.pixels.shape[1::-1])
            inset = np.minimum(0.45 * size / zoom, extent / 2)
            centre = np.clip(centre, inset, extent - inset)
        return Crop(sample, centre, zoom, angle, 1 if rng.random() < 0.5 else -1, size)

    def render(self, crop: Crop) -> Array:
        return restyle(self._fill_beyond(crop), crop.sample.sar, not len(crop.sample.obb), self.rng)

    def loss(self, network: nn.Module, device: torch.device) -> Tensor:
        size, count = BATCHES[self.rng.integers(len(BATCHES))]
        crops = [self.choose_crop(size) for _ in range(count)]
        pixels, heats, weights, cells, truths = [], [], [], [], []
        for number, crop in enumerate(crops):
            pixels.append(self.render(crop))
            obb = crop.into(crop.sample.obb)
            heat, owner, weight = cell_targets(obb, size)
            rows, columns = np.nonzero(owner >= 0)
            ships, share = owner[rows, columns], heat[rows, columns]
            share = share / np.bincount(ships, share)[ships] * np.take(BOX_WEIGHTS, crop.sample.trust[ships])
            calm = min(1, math.sqrt(8 / max(len(set(ships.tolist())), 1)))  # one marina mustn't drown its batch
            heats.append(heat)
            weights.append(weight * np.where(heat > 0, calm, 1))
            cells.append(np.column_stack([np.full(len(rows), number), rows, columns]))
            truths.append(np.column_stack([obb[ships], share * calm]))

        with mixed_precision(device):
            maps = network(torch.as_tensor(np.stack(pixels), device=device)).float()
        self._bank_proposals(crops, maps.detach().contiguous().cpu().numpy())
        outputs = functional.pixel_shuffle(maps, 2)  # (B, 6, H/4, W/4)
        wanted, emphasis, truth = (
            torch.as_tensor(array, dtype=torch.float32, device=device)
            for array in (np.stack(heats), np.stack(weights), np.concatenate(truths))
        )
        logits = outputs[:, 0]
        focal = functional.binary_cross_entropy_with_logits(logits, wanted, emphasis, reduction="none")
        focal = focal * (logits.sigmoid() - wanted) ** 2  # the quality focal loss (Li et al. 2020)
        image, row, column = torch.as_tensor(np.concatenate(cells), device=device).T
        found = decode_cells(torch.stack([column, row], dim=1), outputs[image, 1:, row, column], torch)
        boxes = gaussian_distance(found, truth[:, :5]) * truth[:, 5]
        return (focal.sum() + 2 * boxes.sum()) / (truth[:, 5].sum() / 2 + count)

    def _fill_beyond(self, crop: Crop) -> Array:
        """The crop's pixels. Half the time, a ship-free image replaces the black beyond its own, which teaches more."""
        pixels, rng = crop.pixels(), self.rng
        if not self.sampler.empty or pixels[:: crop.size - 1, :: crop.size - 1].all() or rng.random() < 0.45:
            return pixels
        other = self.sampler.empty[rng.integers(len(self.sampler.empty))]
        side = crop.size * rng.choice([1, 2, 4])
        frame = (*rng.random(2) * other.pixels.shape[1::-1], side, side, rng.uniform(0, 2 * np.pi))
        behind = as_rgb(other.pyramid.view(frame, (crop.size,) * 2, border=cv2.BORDER_REFLECT))
        if pixels.shape[2] == 1:
            behind = (as_radar(behind, rng) if crop.sample.sar else behind)[..., :1]
        return np.where(crop.covered()[..., None], pixels, behind)

    def _bank_proposals(self, crops: list[Crop], maps: Array) -> None:
        for crop, crop_maps in zip(crops, maps, strict=True):
            # The dense network soon stops proposing cars and roofs, but the refiner must still meet them.
            least, count = (-1.8, 8) if len(crop.sample.obb) else (-2.8, 20)
            obb, logit = read_proposals(crop_maps, max(least, np.partition(crop_maps[:4].ravel(), -300)[-300]))
            chosen = np.argsort(-logit - self.rng.gumbel(size=len(logit)))[:count]
            height, width = crop.sample.pixels.shape[:2]
            for proposal in crop.out_of(obb[chosen]):
                if 0 < proposal[0] < width and 0 < proposal[1] < height:
                    self.proposals.add(Proposal(crop.sample, proposal, crop.zoom))
