"""Small radar ships with sidelobes. A strong reflector draws a cross that can be many times its ship's length."""

import cv2
import numpy as np

from shipsight import geometry
from shipsight.training.detector.samples import Sample


def compose_sidelobes(samples: list[Sample], count: int, rng: np.random.Generator) -> list[Sample]:
    """Up to `count` SAR images, shrunk to a coarser sensor's scale, with a cross on most of their ships."""
    bases = [sample for sample in samples if sample.sar and len(sample.obb) and sample.pixels.size < 2**20]
    return [_flare(bases[index], rng) for index in rng.permutation(len(bases))[:count]]


def _flare(base: Sample, rng: np.random.Generator) -> Sample:
    zoom = min(1.0, rng.uniform(9, 28) / float(np.median(base.obb[:, 2])))
    height, width = (max(round(side * zoom), 1) for side in base.pixels.shape[:2])
    frame = np.array([width / 2, height / 2, width, height, 0]) / zoom
    power = base.pyramid.view(frame, (width, height), border=cv2.BORDER_REPLICATE)[..., 0].astype(float) ** 2
    obb = geometry.scale_obb(base.obb, zoom)
    grid = np.stack(np.meshgrid(np.arange(width), np.arange(height)), axis=-1) + 0.5
    track = rng.normal(0, 0.15)
    for ship in obb[rng.random(len(obb)) < 0.8][:12]:
        reflector = ship[:2] + geometry.rotate(np.array([rng.uniform(-0.3, 0.3) * ship[2], 0]), ship[4])
        offsets = np.abs(geometry.rotate(grid - reflector, track))
        strength, thickness = np.exp(rng.uniform(5.8, 7.6)), rng.uniform(0.6, 1.1)
        for along, across in ((0, 1), (1, 0)):
            arm = strength * rng.uniform(0.4, 1) / (1 + offsets[..., along])
            power += arm**2 * np.exp(-((offsets[..., across] / thickness) ** 2)) * rng.gamma(8, 1 / 8, power.shape)
    pixels = np.minimum(np.sqrt(power), 255).astype(np.uint8)[..., None]
    return Sample(pixels, True, obb, base.trust, [shape * zoom for shape in base.shapes])
