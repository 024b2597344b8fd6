"""`shipsight demo`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from shipsight.cli.detect import deliver
from shipsight.cli.display import counted, tell


def demo(
    out: Annotated[Path, Option("--out", "-o", help="The folder to write to.")] = Path("shipsight-demo"),
    seed: Annotated[int, Option(min=0, help="Another number gives another scene.")] = 0,
) -> None:
    """Generate a radar scene with a coast and ships, search it, and write GeoJSON and a picture."""
    from shipsight.pipeline import detect
    from shipsight.scene.generated import generate_scene, write_geotiff

    scene = generate_scene(seed=seed)
    write_geotiff(out / "scene.tif", scene.amplitude)
    tell(f"Generated {out / 'scene.tif'} with {counted(len(scene.obb), 'ship')}")
    deliver(detect(out / "scene.tif"), [out / "ships.geojson", out / "ships.png"])
