"""One training step: outlined ships, prompted with oriented or horizontal boxes that are a little wrong."""

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from shipsight import geometry
from shipsight.detection.outlines import SIDE, head_frame
from shipsight.geometry import Array
from shipsight.training.detector.photometry import restyle
from shipsight.training.detector.samples import Sample, Trust

BATCH, UPRIGHT_SHARE = 64, 0.3
FINE = 3  # targets are drawn this much larger, and shrunk, so that their edges are soft


class MaskTask:
    def __init__(self, sets: list[list[Sample]]) -> None:
        """Each set is drawn from equally."""
        self.sets = [[(one, at) for one in part for at in np.flatnonzero(one.trust == Trust.OUTLINE)] for part in sets]

    def loss(self, network: nn.Module, device: torch.device, rng: np.random.Generator) -> Tensor:
        examples = zip(*(self._example(rng) for _ in range(BATCH)), strict=True)
        pixels, wanted = (torch.as_tensor(np.stack(part), device=device) for part in examples)
        logits = network(pixels)[:, 0]
        shared = (logits.sigmoid() * wanted).sum((1, 2))
        iou = shared / ((logits.sigmoid() + wanted).sum((1, 2)) - shared)
        return functional.binary_cross_entropy_with_logits(logits, wanted) + 1 - iou.mean()

    def _example(self, rng: np.random.Generator) -> tuple[Array, Array]:
        ships = self.sets[rng.integers(len(self.sets))]
        sample, at = ships[rng.integers(len(ships))]
        obb, outline = sample.obb[at], sample.shapes[at]
        if rng.random() < UPRIGHT_SHARE:
            angle = rng.uniform(0, np.pi)
            low, high = geometry.envelope(geometry.rotate(outline, -angle)).reshape(2, 2)
            obb = geometry.lengthwise(np.array([[*geometry.rotate((low + high) / 2, angle), *(high - low), angle]]))[0]
        slip = rng.standard_normal(5) * rng.choice([0, 0.5, 1])
        centre = obb[:2] + geometry.rotate(slip[:2] * [0.04, 0.08] * obb[2:4], obb[4])
        angle = obb[4] + slip[4] * 0.15 * obb[3] / obb[2] + np.pi * rng.integers(2)
        frame = head_frame(np.array([*centre, *(obb[2:4] * np.exp(slip[2:4] * [0.08, 0.13])), angle]))
        frame[3] *= rng.choice([-1, 1])
        coarsest = max(0, int(np.log2(obb[2] / 12)))
        pixels = sample.pyramid.view(frame, (SIDE, SIDE), int(rng.integers(coarsest + 1)) * (rng.random() < 0.2))
        points = (geometry.rotate(outline - centre, -angle) / frame[2:4] + 0.5) * SIDE * FINE - 0.5
        mask = cv2.fillPoly(np.zeros((SIDE * FINE,) * 2, np.float32), [(points * 16).astype(np.int32)], 1, shift=4)
        return restyle(pixels, sample.sar, False, rng), cv2.resize(mask, (SIDE, SIDE), interpolation=cv2.INTER_AREA)
