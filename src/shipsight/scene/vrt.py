"""Checking that a VRT draws only on images on this machine. GDAL would follow it to any URL."""

from pathlib import Path
from xml.etree import ElementTree

from shipsight.errors import SceneError

SOURCES = {"sourcefilename", "sourcedataset"}
REFUSED = {"geoloctransformer", "dempath", "pixelfunctioncode", "processingsteps"}  # each can name further files


def vrt_sources(path: Path, outer: tuple[Path, ...] = ()) -> set[Path]:
    """Every file that the VRT reads pixels from, through any VRTs within it."""
    if path.resolve() in outer:
        raise SceneError(f"{path}: refers to itself. Build the VRT again.")
    try:
        root = ElementTree.parse(path).getroot()
    except ElementTree.ParseError as error:
        raise SceneError(f"{path}: is truncated or isn't a VRT ({error}). Build it again.") from error
    sources = set()
    for element in root.iter():
        tag = element.tag.rpartition("}")[2].lower()
        attributes = {name.lower(): value for name, value in element.attrib.items()}
        text = element.text or ""
        linked = tag.endswith(("srs", "ooi")) and text.strip().lower().startswith(("http", "/vsi"))
        if tag in REFUSED or (SOURCES | REFUSED) & attributes.keys() or linked or attributes.get("key") == "ROOT_PATH":
            raise SceneError(f"{path}: uses <{element.tag}> in a way that isn't read. Convert it to a GeoTIFF.")
        if tag in SOURCES:
            source = path.parent / text if attributes.get("relativetovrt") == "1" else Path(text)
            if ":" in text[2:] or text.startswith("/vsi") or not source.is_file():
                raise SceneError(f"{path}: refers to {text}, which isn't a file on this machine. Download it first.")
            nested = source.suffix.lower() == ".vrt"
            sources |= vrt_sources(source, (*outer, path.resolve())) if nested else {source}
    return sources
