"""Files from clients. Each is kept alone in a folder, so that none can pass for another's sidecar."""

import re
import shutil
from pathlib import Path, PureWindowsPath
from typing import Annotated, Any, Literal

from fastapi import Form, UploadFile
from pydantic import BaseModel, Field

from shipsight.errors import SceneError
from shipsight.scene import IMAGE_SUFFIXES

SUFFIXES = (*IMAGE_SUFFIXES, ".zip", ".npy")  # not .vrt, the one suffix under which a file may name others
MAX_NAME_BYTES = 150
MULTIPART = Form(media_type="multipart/form-data")


class Picture(BaseModel, extra="forbid"):
    file: UploadFile = Field(description="An image, or a Sentinel product's zip.")
    sensor: Literal["sar", "optical"] | None = None
    bands: Annotated[str, Field(pattern=r"^\d{1,4}(,\d{1,4},\d{1,4})?$", examples=[""])] | None = None

    def reading(self) -> dict[str, Any]:
        return {"sensor": self.sensor, "bands": self.bands and [*map(int, self.bands.split(","))]}

    def keep(self, folder: Path) -> Path:
        if Path(name := file_name(self.file)).suffix.lower() not in SUFFIXES:
            raise SceneError(f"{name}: isn't a kind of file that can be uploaded. Send one of {', '.join(SUFFIXES)}.")
        return _keep(self.file, folder / "image")


class Search(Picture):
    min_score: Annotated[float, Field(ge=0, le=1)] | None = None
    ais: UploadFile | None = Field(None, description="AIS reports to match.")
    time: Annotated[str, Field(max_length=64, description="When the image was taken, in ISO 8601.")] | None = None

    def settings(self) -> dict[str, Any]:
        """For `detect`, apart from the files."""
        return self.reading() | {"min_score": self.min_score, "time": self.time}

    def keep(self, folder: Path) -> Path:
        image = super().keep(folder)
        if self.ais and self.ais.filename:
            _keep(self.ais, folder / "ais")
        return image


def kept_ais(folder: Path) -> list[Path]:
    return [*folder.glob("ais/*")]


def file_name(upload: UploadFile) -> str:
    """The client's name for it, less its folders and whatever a file system or a pattern would act on."""
    name = re.sub(r'[\x00-\x1f\x7f<>:"|?*\[\]{}%]', "_", PureWindowsPath(upload.filename or "").name)
    return name.encode()[-MAX_NAME_BYTES:].decode(errors="ignore").lstrip(". ") or "upload"


def _keep(upload: UploadFile, folder: Path) -> Path:
    folder.mkdir(parents=True)
    with (path := folder / file_name(upload)).open("wb") as file:
        shutil.copyfileobj(upload.file, file)
    return path
