"""Composite traffic on optical water: boats with wakes, tenders beside ships, and small clouds.

A wake is brighter and longer than its boat, and the labels hold too few to teach where the hull ends.
"""

import cv2
import numpy as np

from shipsight import geometry
from shipsight.geometry import Array
from shipsight.training.detector.harbours import CANVAS, Cutout, Harbour, cut_out
from shipsight.training.detector.samples import Sample

FOAM = np.array([232, 242, 240])


def compose_traffic(samples: list[Sample], count: int, rng: np.random.Generator) -> list[Sample]:
    """Up to `count` composites."""
    optical = [sample for sample in samples if not sample.sar]
    fleet = cut_out(optical)
    boats = [cutout for cutout in fleet if cutout.obb[2] < 4.2 * cutout.obb[3]] or fleet
    bases = [sample for sample in optical if len(sample.obb) and min(sample.pixels.shape[:2]) >= CANVAS]
    made = []
    for index in rng.integers(len(bases), size=2 * count) if fleet and bases else ():
        harbour = Harbour(bases[index], rng)
        if harbour.water.mean() < 0.4:
            continue
        _add_tenders(harbour, boats)
        if rng.random() < 0.25:
            _add_clouds(harbour)
        for _ in range(rng.integers(3, 10)):
            small = rng.random() < 0.75
            length = np.exp(rng.uniform(*np.log((5, 36) if small else (24, 130))))
            _add_under_way(harbour, *harbour.sized(boats if small else fleet, length))
        made.append(harbour.sample())
        if len(made) == count:
            break
    return made


def _add_tenders(harbour: Harbour, boats: list[Cutout]) -> None:
    rng = harbour.rng
    for ship in [obb for obb in harbour.obb if obb[2] > 70]:
        for _ in range(rng.integers(3)):
            cutout, long, wide = harbour.sized(boats, max(ship[2] * rng.uniform(0.08, 0.4), 10))
            offset = np.array([rng.uniform(-0.4, 0.4) * ship[2], rng.choice([-1, 1]) * (ship[3] + wide) / 2])
            centre = ship[:2] + geometry.rotate(offset, ship[4])
            harbour.add(cutout, np.array([*centre, long, wide, ship[4] + rng.normal(0, 0.05)]), min_afloat=0.3)


def _add_under_way(harbour: Harbour, cutout: Cutout, long: float, wide: float) -> None:
    """Paste a ship over its wake: a churned trail from the stern, and two arms from the bow."""
    rng = harbour.rng
    obb = np.array([*rng.uniform(0.1, 0.9, 2) * harbour.size, long, wide, rng.uniform(0, 2 * np.pi)])
    free, before = harbour.water > harbour.taken, harbour.pixels.copy()
    rows, columns = np.indices(free.shape, np.float32) + np.float32(0.5)
    cos, sin = np.array([np.cos(obb[4]), np.sin(obb[4])], np.float32)
    dx, dy = columns - np.float32(obb[0]), rows - np.float32(obb[1])
    astern = np.maximum(0.45 - (dx * cos + dy * sin) / np.float32(long), 0)  # in lengths, from the bow
    abeam = np.abs((dy * cos - dx * sin) / np.float32(wide) - rng.normal(0, 0.03) * np.maximum(astern - 1, 0) ** 2)
    fade, spread = rng.uniform(0.4, 1) * (8 / long) ** 0.5 * 7, rng.uniform(0.1, 1)
    trail = np.exp(-((abeam / (0.35 + 0.15 * spread * astern)) ** 2) - np.maximum(astern - 1, 0) / fade)
    trail *= np.clip(astern * 5 - 3.5, 0, 1)
    apart = abeam - 0.5 * np.minimum(astern * 3, 1) - spread * 0.7 * astern
    arms = np.exp(-((apart / (0.08 + 0.2 * spread * np.sqrt(astern))) ** 2) - astern / (0.2 + 0.4 * fade))
    arms *= np.minimum(astern * 5, 1) * rng.uniform(0, 1.5)
    texture = 1 + rng.uniform(0.1, 0.5) * _roughness(free.shape, max(wide / 5, 1.0), 2, rng)
    strength = rng.uniform(0.15, 1.1) * min(1.0, 50 / long)
    _whiten(harbour, cv2.GaussianBlur(np.maximum(trail, arms) * texture * strength * free, (3, 3), 0.6))
    if not harbour.add(cutout, obb):
        harbour.pixels = before


def _add_clouds(harbour: Harbour) -> None:
    rng = harbour.rng
    density = _roughness(harbour.taken.shape, rng.uniform(1.5, 4), 5, rng) - rng.uniform(1.2, 2.2)
    clear_of_ships = np.minimum(cv2.distanceTransform(1 - harbour.taken, cv2.DIST_L2, 3) / 16, 1)
    cloud = np.clip(density * rng.uniform(0.8, 2.5), 0, 1) * clear_of_ships
    _whiten(harbour, cloud)
    harbour.water = harbour.water * (cloud < 0.1)


def _roughness(shape: tuple[int, ...], finest: float, octaves: int, rng: np.random.Generator) -> Array:
    """Fractal noise with a spread of 1, whose smallest features are `finest` pixels across."""
    total = np.zeros(shape, np.float32)
    for grain in (finest * 2 ** np.arange(octaves)).tolist():
        coarse = rng.standard_normal([int(side / grain) + 2 for side in shape], np.float32)
        total += cv2.resize(coarse, shape[::-1], interpolation=cv2.INTER_CUBIC) * grain**0.7
    return total / total.std()


def _whiten(harbour: Harbour, cover: Array) -> None:
    alpha = np.clip(cover, 0, 1).astype(np.float32)
    white = np.full_like(harbour.pixels, FOAM * harbour.rng.uniform(0.8, 1.05))
    harbour.pixels = cv2.blendLinear(white, harbour.pixels, alpha, 1 - alpha)
