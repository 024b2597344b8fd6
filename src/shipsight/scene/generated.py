"""A generated radar scene with known ships, for the demo and the tests. The detector is never trained on these."""

from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np

from shipsight import geometry
from shipsight.files import staged
from shipsight.geometry import Array

PIXEL_M = 5
UTM_ZONE, CORNER = "EPSG:32631", (560_000, 5_775_000)  # in the North Sea, off Rotterdam
LOOKS = 4
SEA, LAND, SHIP = 90, 330, 1500  # typical amplitudes


class GeneratedScene(NamedTuple):
    amplitude: Array  # (H, W) uint16
    obb: Array  # (N, 5)


def generate_scene(width: int = 1536, height: int = 1024, ships: int = 24, seed: int = 0) -> GeneratedScene:
    """Wind-streaked sea, a coast along the right with fields and towns, and up to `ships` ships, all with speckle."""
    rng = np.random.default_rng(seed)

    def texture(grain: float) -> Array:
        coarse = rng.standard_normal((int(height / grain) + 3, int(width / grain) + 3), np.float32)
        return cv2.resize(coarse, (width, height), interpolation=cv2.INTER_CUBIC)

    y, x = np.ogrid[:height, :width]
    land = x / width + 0.04 * texture(300) + 0.008 * texture(50) > 0.8
    sea = SEA * np.exp(0.12 * texture(200) + 0.05 * np.sin((x + 2 * y) / 9 + 2 * texture(60)))
    towns = (texture(120) > 0.7) * np.maximum(texture(2.5), 0)
    level = np.where(land, LAND * np.exp(0.2 * texture(25) + 0.15 * texture(5) + 0.7 * towns), sea)

    obb = _place_ships(cv2.distanceTransform((~land).astype(np.uint8), cv2.DIST_L2, 5), ships, rng)
    hulls = np.zeros((height, width), np.uint8)
    for outline in geometry.hull_outline(obb * [1, 1, 0.97, 0.85, 1]):
        cv2.fillConvexPoly(hulls, ((outline - 0.5) * 16).round().astype(np.int32), 1, shift=4)
    level = np.where(hulls, SHIP * np.exp(0.4 * texture(3)), level)
    power = cv2.GaussianBlur(level**2 * rng.gamma(LOOKS / 2, 2 / LOOKS, level.shape), (0, 0), 0.55)
    return GeneratedScene(np.clip(np.sqrt(power), 1, 65535).astype(np.uint16), obb)


def _place_ships(offshore: Array, count: int, rng: np.random.Generator) -> Array:
    size = np.array(offshore.shape[::-1])
    obb = np.empty((0, 5))
    for _ in range(30 * count):
        length = rng.uniform(90, 380) / PIXEL_M
        centre = length + rng.random(2) * (size - 2 * length)
        clear = (np.hypot(*(obb[:, :2] - centre).T) > (obb[:, 2] + length) / 2 + 10).all()
        if len(obb) < count and clear and offshore[int(centre[1]), int(centre[0])] > length:
            obb = np.vstack([obb, [*centre, length, length / rng.uniform(5, 7) + 3, rng.uniform(0, np.pi)]])
    return obb


def write_geotiff(path: Path, pixels: Array, **profile: Any) -> None:
    """Write (H, W) or (H, W, C) pixels at the generated scene's place. `profile` overrides any rasterio setting."""
    import rasterio

    bands = np.atleast_3d(pixels).transpose(2, 0, 1)
    transform = rasterio.Affine(PIXEL_M, 0, CORNER[0], 0, -PIXEL_M, CORNER[1])
    shape = dict(zip(("count", "height", "width"), bands.shape, strict=True))
    settings = {"driver": "GTiff", "dtype": bands.dtype, "crs": UTM_ZONE, "transform": transform} | shape | profile
    with staged(path) as draft, rasterio.open(draft, "w", **settings) as file:
        file.write(bands)
