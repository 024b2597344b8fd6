"""Filling the KML and HTML templates. Every value is escaped."""

from pathlib import Path
from typing import Any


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
    with path.open("w", encoding="utf-8") as file:
        file.writelines(pages.get_template(template).generate(values))
