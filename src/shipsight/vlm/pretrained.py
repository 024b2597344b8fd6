"""Base models, from a folder or from Hugging Face."""

import logging
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
import transformers
from huggingface_hub import try_to_load_from_cache

from shipsight.errors import ModelError
from shipsight.models.devices import fastest_dtype

FOLDER_VARIABLE = "SHIPSIGHT_BASE_MODELS"

log = logging.getLogger(__name__)
transformers.logging.set_verbosity_error()
transformers.logging.disable_progress_bar()


def is_here(name: str) -> bool:
    """Whether a base model can be loaded with no download."""
    held = try_to_load_from_cache(name, "model.safetensors")
    return bool(os.environ.get(FOLDER_VARIABLE)) or isinstance(held, str)


def fetch(load: Callable[..., Any], name: str, needs: str, **settings: Any) -> Any:
    """Call a `from_pretrained`. The network is used only if no folder is given and `needs` isn't downloaded yet."""
    home = os.environ.get(FOLDER_VARIABLE)
    place = Path(home) / Path(name).name if home and not Path(name).is_dir() else Path(name)
    try:
        if home or place.is_dir():
            return load(place.resolve(strict=True), **settings)
        if isinstance(held := try_to_load_from_cache(name, needs), str):
            return load(Path(held).parent, **settings)
        log.info("Downloading %s from Hugging Face.", name)
        return load(name, **settings)
    except Exception as error:  # the hub's, the file system's and the formats' errors share no other base
        cause = str(error).strip().partition("\n")[0]
        raise ModelError(
            f"{name}: can't be loaded ({cause}). Put its files from huggingface.co/{name} in a folder "
            f"named {Path(name).name}, and set {FOLDER_VARIABLE} to the folder that holds that."
        ) from error


def frozen(kind: Any, name: str, device: torch.device) -> Any:
    """`kind` is a model class of transformers."""
    model = fetch(kind.from_pretrained, name, "model.safetensors", dtype=fastest_dtype(device))
    return model.to(device).requires_grad_(False).eval()
