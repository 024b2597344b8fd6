"""What every trainer is told, and the checks before it starts."""

import zlib
from dataclasses import dataclass
from pathlib import Path

import torch

from shipsight.errors import TrainingError
from shipsight.models.devices import default_device

CHECKPOINT_SECONDS = 60


@dataclass(frozen=True)
class Settings:
    minutes: float
    start: Path | None
    """The model folder to continue from, or None to start afresh."""
    rate: float
    validation_share: float
    device: str
    seed: int
    resume: bool
    command: str


def claim_folder(out: Path, resume: bool) -> Path:
    """Check that a run may write its model to `out`, and return the path of its checkpoint."""
    checkpoint = out / "checkpoint.pt"
    if resume and not checkpoint.exists():
        raise TrainingError(f"{out}: holds no unfinished run. Leave out --resume to start one.")
    if not resume and checkpoint.exists():
        raise TrainingError(f"{out}: holds an unfinished run. Add --resume, or choose another folder.")
    if not resume and ((out / "model.json").exists() or out.is_file()):
        raise TrainingError(f"{out}: would be overwritten. Choose another folder; --from continues from a model.")
    return checkpoint


def choose_device(name: str) -> torch.device:
    if name == "cuda" and not torch.cuda.is_available():
        raise TrainingError("torch sees no CUDA device. Install a CUDA build of torch, or use --device cpu.")
    return torch.device("cpu") if name == "cpu" else default_device()


def is_held_out(image: Path, share: float) -> bool:
    """By a hash of the file name, so an image keeps its side of the split as a set grows."""
    return zlib.crc32(image.name.encode()) < share * 2**32
