"""The frozen encoders' features, kept on disk so that a picture is encoded once for all runs."""

import hashlib
import logging
from collections.abc import Sequence
from pathlib import Path

import msgspec
import torch
from safetensors.torch import load_file, save

from shipsight.files import staged
from shipsight.parallel import in_parallel
from shipsight.vlm.encoders import Encoder, Features
from shipsight.vlm.pictures import read_picture

BATCH, REPORTS = 4, 10

log = logging.getLogger(__name__)


class FeatureCache:
    """A file for each picture and encoder, named by a hash of both."""

    def __init__(self, folder: Path, encoders: Sequence[Encoder]) -> None:
        self._encoders = encoders
        self._folders = [folder / _digest(msgspec.json.encode([one.spec, one.grid])) for one in encoders]
        self._names: dict[Path, str] = {}

    def fill(self, images: Sequence[Path], alone: bool) -> None:
        """A process that isn't `alone` keeps to one core."""
        missing = [image for image in images if not all(file.exists() for file in self._files(image))]
        batches = [missing[at : at + BATCH] for at in range(0, len(missing), BATCH)]
        threads = torch.get_num_threads()
        try:
            for done, _ in enumerate((in_parallel if alone else map)(self._encode, batches), 1):
                if done % -(-len(batches) // REPORTS) == 0:
                    log.info("%d of %d pictures encoded", min(done * BATCH, len(missing)), len(missing))
        finally:
            torch.set_num_threads(threads)

    def __getitem__(self, image: Path) -> Features:
        return Features.join([Features(**load_file(file)) for file in self._files(image)], -1)

    def _encode(self, images: Sequence[Path]) -> None:
        torch.set_num_threads(1)  # a batch to a core is quicker than two cores to a batch
        pictures = [read_picture(image) for image in images]
        for number, encoder in enumerate(self._encoders):
            features = encoder(pictures)._asdict()
            for row, image in enumerate(images):
                with staged(self._files(image)[number]) as draft:
                    draft.write_bytes(save({name: tensor[row : row + 1] for name, tensor in features.items()}))

    def _files(self, image: Path) -> list[Path]:
        if image not in self._names:
            self._names[image] = f"{_digest(image.read_bytes())}.safetensors"
        return [folder / self._names[image] for folder in self._folders]


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:24]
