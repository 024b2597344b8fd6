"""A model folder, loaded with its base models and ready to look at pictures."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save

from shipsight.errors import ModelError
from shipsight.geometry import Array
from shipsight.models.devices import default_device
from shipsight.models.folder import read_card
from shipsight.models.vlm_card import VlmCard
from shipsight.vlm.adapters import merge_adapters
from shipsight.vlm.drafts import Drafts
from shipsight.vlm.encoders import Backbone, Features, load_encoders
from shipsight.vlm.generation import Session
from shipsight.vlm.network import Network, load_network
from shipsight.vlm.packing import pack_layers
from shipsight.vlm.projector import Visual

ADAPTER, DRAFTS = "adapter.safetensors", "drafts"


def save_adapter(network: Network, drafts: Drafts, folder: Path) -> None:
    tensors = {name: tensor.cpu().half().contiguous() for name, tensor in network.tuned().items()}
    (folder / ADAPTER).write_bytes(save(tensors | {DRAFTS: torch.tensor(drafts.rows, dtype=torch.int32)}))


def load_adapter(network: Network, folder: Path) -> Drafts:
    try:
        tensors = load_file(folder / ADAPTER)
        network.load_state_dict({name: tensors[name] for name in network.tuned()}, strict=False)
        return Drafts(tensors[DRAFTS].tolist())
    except (OSError, SafetensorError, RuntimeError, KeyError) as error:
        raise ModelError(
            f"{folder / ADAPTER}: is missing or damaged, or doesn't fit the base models. Copy the model folder again."
        ) from error


class Vlm:
    def __init__(self, folder: Path, device: torch.device | None = None) -> None:
        self.card, self.device = read_card(folder, VlmCard), device or default_device()
        architecture = self.card.architecture
        self.encoders = load_encoders(architecture, self.device)
        self.network, self.vocabulary = load_network(architecture, self.encoders, self.device)
        self.drafts = load_adapter(self.network, folder)
        merge_adapters(self.network.eval().requires_grad_(False))
        pack_layers(self.network.language)
        self._backbone = Backbone(folder, architecture.backbone_scales)

    @torch.inference_mode()
    def see(self, pictures: Sequence[Array], tiles: bool = False, features: Features | None = None) -> list[Visual]:
        """`features` are those of the RGB pictures, if those are known already."""
        features = features or Features.join([encoder(pictures, tiles) for encoder in self.encoders], -1)
        return self.network.projector(features, self._backbone(pictures))

    def session(self) -> Session:
        return Session(self.network, self.vocabulary, self.drafts)


def load_vlm(folder: Path) -> Vlm:
    """The last one is kept, for as long as its folder doesn't change."""
    return _load(folder.resolve(), tuple(file.stat().st_mtime_ns for file in sorted(folder.glob("*"))))


@lru_cache(1)
def _load(folder: Path, _stamps: tuple[int, ...]) -> Vlm:
    return Vlm(folder)
