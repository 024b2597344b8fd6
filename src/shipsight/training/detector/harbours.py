"""Composite harbours. Crowds and berthed ships are the hard cases and are rare in labels, so more are made from
ships cut out of the training images: moored in rows along drawn piers, or laid against real shores and each other.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from shipsight import geometry
from shipsight.geometry import Array
from shipsight.scene.pyramid import as_rgb
from shipsight.training.detector.samples import Sample, Trust

CANVAS = 384


@dataclass
class Cutout:
    sample: Sample
    obb: Array
    outline: Array  # in the hull's own frame, with its OBB from -0.5 to 0.5


class Harbour:
    """A part of a training image that ships are being added to."""

    def __init__(self, base: Sample, rng: np.random.Generator) -> None:
        self.rng, self.sar = rng, base.sar
        height, width = base.pixels.shape[:2]
        anchor = base.obb[rng.integers(len(base.obb))]
        left, top = np.clip(anchor[:2] - CANVAS / 2, 0, np.maximum([width - CANVAS, height - CANVAS], 0)).astype(int)
        pixels = base.pixels[top : top + CANVAS, left : left + CANVAS]
        self.pixels = pixels.copy() if base.sar else as_rgb(pixels).copy()
        self.size = np.array(pixels.shape[1::-1])
        self.obb = list(geometry.scale_obb(base.obb, 1, (-left, -top)))
        self.trust, self.shapes = list(base.trust), [shape - [left, top] for shape in base.shapes]
        self.typical_length = float(anchor[2])
        self.taken = np.zeros(pixels.shape[:2], np.uint8)
        for corners in geometry.obb_to_corners(np.array(self.obb)):
            cv2.fillConvexPoly(self.taken, corners.round().astype(np.int32), 1)
        self.water = self._find_water()

    def _find_water(self) -> Array:
        """Wide, calm areas with the colour that surrounds the labelled ships."""
        smooth = cv2.blur(self.pixels, (5, 5)).reshape(self.pixels.shape).astype(np.float32)
        around = cv2.dilate(self.taken, np.ones((25, 25))) > cv2.dilate(self.taken, np.ones((7, 7)))
        if not around.any():
            return np.zeros_like(self.taken)
        colour = np.quantile(smooth[around], 0.35, axis=0)
        alike = np.abs(smooth - colour).max(axis=2) < 10 + colour.mean() * (0.5 if self.sar else 0.12)
        return cv2.morphologyEx(alike.astype(np.uint8), cv2.MORPH_OPEN, np.ones((9, 9)))

    def add(self, cutout: Cutout, obb: Array, min_afloat: float = 0.8) -> bool:
        """Paste a ship at `obb` if it would float clear of the others."""
        side = self.rng.choice([-1, 1])
        outline = obb[:2] + geometry.rotate(cutout.outline * obb[2:4] * [1, side], obb[4])
        low, high = np.floor(outline.min(axis=0)).astype(int) - 2, np.ceil(outline.max(axis=0)).astype(int) + 2
        if (low < 0).any() or (high > self.size).any():
            return False
        region, (width, height) = np.s_[low[1] : high[1], low[0] : high[0]], high - low
        fine = np.zeros((height * 4, width * 4), np.uint8)
        cv2.fillPoly(fine, [((outline - low) * 4 - 0.5).round().astype(np.int32)], 255)
        alpha: Array = cv2.resize(fine, (width, height), interpolation=cv2.INTER_AREA) / np.float32(255)
        hull = alpha > 0.5
        if not hull.any() or self.taken[region][hull].mean() > 0.08 or self.water[region][hull].mean() < min_afloat:
            return False
        ship = self._render(cutout, obb, side, low, high)
        alpha = cv2.GaussianBlur(alpha, (3, 3), 0.5)[..., None]
        self.pixels[region] = np.clip(alpha * ship + (1 - alpha) * self.pixels[region], 0, 255)
        self.taken[region][hull] = 1
        self.obb.append(obb)
        self.trust.append(Trust.OUTLINE)
        self.shapes.append(outline)
        return True

    def _render(self, cutout: Cutout, obb: Array, side: int, low: Array, high: Array) -> Array:
        scale = obb[2] / cutout.obb[2]
        middle = geometry.rotate((low + high) / 2 - obb[:2], -obb[4]) * [1, side] / scale
        centre = cutout.obb[:2] + geometry.rotate(middle, cutout.obb[4])
        width, height = (high - low).tolist()
        frame = (*centre, width / scale, side * height / scale, cutout.obb[4] - side * obb[4])
        return cutout.sample.pyramid.view(frame, (width, height)) * self.rng.uniform(0.85, 1.15)

    def sized(self, fleet: list[Cutout], length: float) -> tuple[Cutout, float, float]:
        cutout = fleet[self.rng.integers(len(fleet))]
        length = min(length * self.rng.uniform(0.8, 1.2), 1.5 * cutout.obb[2])
        return cutout, length, length * cutout.obb[3] / cutout.obb[2]

    def build_marina(self, fleet: list[Cutout]) -> None:
        """Parallel piers, each with a row of boats on both sides."""
        rng = self.rng
        length, heading = np.exp(rng.uniform(np.log(14), np.log(64))), rng.uniform(0, np.pi)
        deck, gap, slant = length * rng.uniform(0.06, 0.2), rng.uniform(0, 0.4), rng.choice([0, 0, 0.4]) * rng.normal()
        colour = (rng.uniform(90, 220) * rng.uniform([1, 0.93, 0.8], [1.05, 1, 1])).tolist()
        fingers, vacancy = rng.random() < 0.6, rng.uniform(0, 0.25)

        def placed(along: float, across: float, long: float, wide: float, turn: float) -> Array:
            centre = self.size / 2 + geometry.rotate(np.array([along, across]), heading)
            return np.array([*centre, long, wide, heading + turn])

        for pier in np.arange(-0.4 * CANVAS, 0.5 * CANVAS, length * rng.uniform(2.7, 4)):
            reach = rng.uniform(0.25, 0.6) * CANVAS
            planks, berths = [placed(0, pier, 2 * reach, deck, 0)], []
            for side in (-1, 1):
                along, count = -reach, 0
                while along < reach:
                    cutout, long, wide = self.sized(fleet, length)
                    turn = rng.choice([-1, 1]) * np.pi / 2 + slant + rng.normal(0, 0.03)
                    if rng.random() > vacancy:
                        berths.append(
                            (cutout, placed(along + wide / 2, pier + side * (deck + long + 1) / 2, long, wide, turn))
                        )
                    along, count = (
                        along + wide * (1 + gap * rng.uniform(0, 1.5)) / np.cos(np.clip(slant, -1, 1)),
                        count + 1,
                    )
                    if fingers and count % 2:
                        planks.append(
                            placed(along + deck / 4, pier + side * length * 0.4, length * 0.8, deck / 2, turn)
                        )
                        along += deck / 2
            painted = self.pixels.copy()
            for corners in geometry.obb_to_corners(np.array(planks)):
                cv2.fillConvexPoly(painted, ((corners - 0.5) * 16).astype(np.int32), colour, cv2.LINE_AA, 4)
            np.copyto(self.pixels, painted, where=(self.water > self.taken)[..., None])
            for cutout, obb in berths:
                self.add(cutout, obb)

    def berth_ships(self, fleet: list[Cutout]) -> None:
        """Ships along the shore or at anchor, some with others rafted alongside."""
        rng = self.rng
        offshore = np.minimum(cv2.distanceTransform(self.water | self.taken, cv2.DIST_L2, 5), CANVAS)
        slope_y, slope_x = np.gradient(cv2.GaussianBlur(offshore, (0, 0), 4))
        wanted = len(self.obb) + rng.integers(4, 14)
        for _ in range(40):
            cutout, long, wide = self.sized(fleet, np.clip(self.typical_length * rng.lognormal(0, 0.4), 14, 130))
            spots = np.argwhere(np.abs(offshore - wide / 2 + 1.5) < 1)
            ashore = len(spots) and rng.random() < 0.93
            y, x = spots[rng.integers(len(spots))] if ashore else rng.integers(self.size[::-1])
            seaward = np.arctan2(slope_y[y, x], slope_x[y, x]) if ashore else rng.uniform(0, 2 * np.pi)
            centre = np.array([x, y]) + 0.5
            while self.add(cutout, np.array([*centre, long, wide, seaward + rng.choice([-1, 1]) * np.pi / 2])):
                if rng.random() > 0.4:
                    break
                beam = wide
                cutout, long, wide = self.sized(fleet, long)
                step = np.array([(beam + wide) / 2 * rng.uniform(0.95, 1.15), rng.normal(0, 0.08 * long)])
                centre = centre + geometry.rotate(step, seaward)
            if len(self.obb) >= wanted:
                break

    def sample(self) -> Sample:
        return Sample(self.pixels, self.sar, np.array(self.obb), np.array(self.trust), self.shapes)


def cut_out(samples: list[Sample]) -> list[Cutout]:
    """Every ship that is large, slender and wholly inside its image."""
    fleet = []
    for sample in samples:
        for obb, trust, shape in zip(sample.obb, sample.trust, sample.shapes, strict=True):
            whole = (shape.min(axis=0) > 2).all() and (
                shape.max(axis=0) < np.array(sample.pixels.shape[1::-1]) - 2
            ).all()
            if whole and trust != Trust.POSITION and obb[2] > max(24, 2.2 * obb[3]):
                points = shape if trust == Trust.OUTLINE else geometry.hull_outline(obb[None], 1.35)[0]
                fleet.append(Cutout(sample, obb, geometry.rotate(points - obb[:2], -obb[4]) / obb[2:4]))
    return fleet


def compose_harbours(samples: list[Sample], count: int, rng: np.random.Generator) -> list[Sample]:
    """Up to `count` composites, each from the ships and the water of one sensor."""
    fleets = {sar: cut_out([sample for sample in samples if sample.sar == sar]) for sar in (False, True)}
    boats = [cutout for cutout in fleets[False] if cutout.obb[2] < 4.2 * cutout.obb[3]] or fleets[False]
    pale = sorted(boats, key=lambda boat: -boat.sample.pyramid.view(boat.obb, (8, 4)).mean())[: len(boats) // 3 + 1]
    bases = [
        sample for sample in samples if len(sample.obb) and fleets[sample.sar] and min(sample.pixels.shape[:2]) > 32
    ]
    if not bases:
        return []
    interest = np.array(
        [min(len(base.obb), 20) * (2 if base.sar else 1) * max(1, base.pixels.size / 2**20) for base in bases]
    )
    made = []
    for index in rng.choice(len(bases), 4 * count, p=interest / interest.sum()):
        harbour = Harbour(bases[index], rng)
        afloat = harbour.water.mean()
        if afloat > 0.8 and not harbour.sar and rng.random() < 0.45:
            harbour.build_marina(pale if rng.random() < 0.7 else boats)
        elif 0.15 < afloat < 0.85 or rng.random() < 0.1:
            harbour.berth_ships(fleets[harbour.sar])
        if len(harbour.obb) > len(bases[index].obb):
            made.append(harbour.sample())
        if len(made) == count:
            break
    return made
