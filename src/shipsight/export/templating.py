"""Filling the KML and HTML templates. Every value is escaped."""

import base64
import re
from pathlib import Path
from typing import Any

import cv2

from shipsight.geometry import Array


def render(template: str, path: Path, **values: Any) -> None:
    import jinja2

    pages = jinja2.Environment(
        loader=jinja2.PackageLoader("shipsight.export"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: "" if value is None else str(value).lower() if isinstance(value, bool) else value,
    )
    pages.filters["paragraphs"] = lambda reason: re.sub(
        r" (?=(Measured|Seen|Typical|Conclusion)[a-z ]*:)", "\n", reason
    )
    with path.open("w", encoding="utf-8") as file:
        file.writelines(pages.get_template(template).generate(values))


def jpeg(rgb: Array, quality: int) -> bytes:
    return cv2.imencode(".jpg", cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR), [cv2.IMWRITE_JPEG_QUALITY, quality])[1].tobytes()


def jpeg_uri(rgb: Array) -> str:
    return "data:image/jpeg;base64," + base64.b64encode(jpeg(rgb, 82)).decode()
