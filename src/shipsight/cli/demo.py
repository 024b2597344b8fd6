"""`shipsight demo`."""

from pathlib import Path

import click

from shipsight.cli import options
from shipsight.cli.detect import deliver
from shipsight.cli.display import counted, tell


@click.command()
@click.option("-o", "--out", type=options.PATH, default="shipsight-demo", help="The folder to write to.")
@click.option("--seed", type=click.IntRange(0), default=0, help="Another number gives another scene.")
def demo(out: Path, seed: int) -> None:
    """Generate a radar scene with a coast and ships, search it, and write GeoJSON and a picture."""
    from shipsight.pipeline import detect
    from shipsight.scene.generated import generate_scene, write_geotiff

    scene = generate_scene(seed=seed)
    write_geotiff(out / "scene.tif", scene.amplitude)
    tell(f"Generated {out / 'scene.tif'} with {counted(len(scene.obb), 'ship')}")
    deliver(detect(out / "scene.tif"), [out / "ships.geojson", out / "ships.png"])
