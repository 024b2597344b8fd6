"""The scene that the assistant's questions are about: generated hulls, with invented types and AIS statuses."""

from pathlib import Path

import numpy as np

from shipsight.detection.hulls import Hulls
from shipsight.pipeline.measure import measure
from shipsight.scene import ReadOptions, open_scene
from shipsight.scene.generated import generate_scene, write_geotiff
from shipsight.ships import SearchedImage

TYPES = [
    *["oil_tanker"] * 7,
    *["container_ship"] * 6,
    *["bulk_carrier"] * 5,
    *["destroyer", "frigate", "fishing_boat", "tugboat", ""] * 3,
    *["yacht", "passenger_ship", "liquefied_gas_ship", "barge"] * 2,
    *["aircraft_carrier", "submarine", "cruise_ship", "car_carrier"],
]


def harbour(folder):
    path, rng, count = Path(folder, "harbour.tif"), np.random.default_rng(5), len(TYPES)
    generated = generate_scene(2000, 1600, count, seed=11)
    write_geotiff(path, generated.amplitude)
    obb = generated.obb.copy()
    obb[:, 2:4] *= rng.uniform(0.3, 1, (count, 1)) ** 0.7
    with open_scene(path) as scene:
        image = SearchedImage(str(path), scene.extent[2:], scene.describe(), True, path, ReadOptions(), ais="")
        ships = measure(Hulls(obb, np.ones((count, 4)), np.sort(rng.uniform(0.6, 1, count))[::-1]), image, scene.georef)
    types = rng.permutation(TYPES).astype(object)
    status = rng.choice(["matched", "dark", "no_coverage"], count, p=[0.6, 0.3, 0.1]).astype(object)
    ships.details.update(
        type=types,
        best_guess=types,
        cause=np.where(types == "", "torn", "").astype(object),
        confidence=rng.uniform(0.8, 1, count).round(4),
        reason=np.full(count, "Invented.", object),
        ais_status=status,
        mmsi=np.where(status == "matched", rng.integers(2e8, 7e8, count), 0),
    )
    return ships
