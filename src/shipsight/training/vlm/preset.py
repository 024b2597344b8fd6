"""A model's shape together with how it is trained."""

import tomllib
from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from shipsight.errors import TrainingError
from shipsight.models.vlm_card import Architecture, Positive

PRESETS = tomllib.loads(Path(__file__).with_name("presets.toml").read_text(encoding="utf-8"))
Share = Annotated[float, Meta(ge=0, le=0.5)]


class Preset(Struct, forbid_unknown_fields=True):
    architecture: Architecture
    rate: Annotated[float, Meta(gt=0)]
    pack_tokens: Positive
    """The length of the sequence that examples are packed into."""
    alignment: Share
    """Stage one's share of the time."""
    priming: Share = 0
    """The share that the projector learns alone, before stage one."""
    guided_layers: Annotated[int, Meta(ge=0)] = 0
    """The top layers whose attention is supervised."""
    packs: Positive = 1
    """For each step and process."""


def read_preset(name: str) -> Preset:
    try:
        return msgspec.convert(PRESETS.get(name) or tomllib.loads(Path(name).read_text(encoding="utf-8-sig")), Preset)
    except (OSError, ValueError, msgspec.ValidationError) as error:
        raise TrainingError(f"{name}: is neither {', '.join(PRESETS)} nor a readable preset ({error}).") from error
