"""The frozen encoders, each at several scales (Popeye, equations 1 to 4)."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from transformers import AutoModel, image_utils

from shipsight.classification.framing import chip_frame
from shipsight.errors import ModelError
from shipsight.geometry import Array
from shipsight.models.runtime import Network
from shipsight.models.vlm_card import Architecture, EncoderSpec
from shipsight.scene.pyramid import Pyramid
from shipsight.vlm.pretrained import frozen

BACKBONE, BACKBONE_WIDTH = "backbone.onnx", 48
DEPTHS = 3  # the evenly spaced layers that a summary is taken from
STRIP = (11 / 8, 1 / 2)  # of the first scale
COLOURS = {
    "siglip_vision_model": (image_utils.IMAGENET_STANDARD_MEAN, image_utils.IMAGENET_STANDARD_STD),
    "clip_vision_model": (image_utils.OPENAI_CLIP_MEAN, image_utils.OPENAI_CLIP_STD),
    "dinov2": (image_utils.IMAGENET_DEFAULT_MEAN, image_utils.IMAGENET_DEFAULT_STD),
}


class Features(NamedTuple):
    """Scales and encoders are joined along channels. A scale that wasn't seen is NaN."""

    grid: Tensor  # (B, cells, C)
    summary: Tensor  # (B, S)

    @staticmethod
    def join(parts: Sequence["Features"], dim: int) -> "Features":
        return Features(*(torch.cat(tensors, dim) for tensors in zip(*parts, strict=True)))


def resized(pictures: Sequence[Array], side: int) -> Array:
    return np.stack([cv2.resize(picture, (side, side), interpolation=cv2.INTER_AREA) for picture in pictures])


def normalised(pixels: Array, tower: Any) -> Tensor:
    """(B, H, W, 3) uint8 as the tower was trained to see it."""
    mean, deviation = torch.tensor(COLOURS[tower.config.model_type])
    return ((torch.from_numpy(pixels) / 255 - mean) / deviation).permute(0, 3, 1, 2).to(tower.device, tower.dtype)


def vision_tower(model: Any, name: str) -> Any:
    tower = getattr(model, "vision_model", model)
    if tower.config.model_type not in COLOURS:
        raise ModelError(f"{name}: is a {model.config.model_type} model. Name a CLIP, SigLIP or DINOv2 one.")
    if head := getattr(tower, "head", None):
        head.attention.in_proj_weight.requires_grad_()  # never trained, but torch then folds its batch into one product
    return tower


class Encoder:
    def __init__(self, spec: EncoderSpec, model: Any, grid: int) -> None:
        self.spec, self.tower, self.grid = spec, vision_tower(model, spec.name), grid
        self._has_class_token = self.tower.config.model_type != "siglip_vision_model"
        width = self.tower.config.hidden_size
        self._view_width = width * (2 * DEPTHS if self._has_class_token else DEPTHS + 1)
        self.widths = width * len(spec.scales), self._view_width * (len(spec.scales) + spec.strip)

    @torch.no_grad()
    def __call__(self, pictures: Sequence[Array], tiles: bool = False) -> Features:
        grid = torch.full((len(pictures), self.grid**2, self.widths[0]), torch.nan)
        summary = torch.full((len(pictures), self.widths[1]), torch.nan)
        grids, summaries = grid.chunk(len(self.spec.scales), 2), summary.split(self._view_width, 1)
        for at, side in [*enumerate(self.spec.scales)][-1 if tiles else 0 :]:
            grids[at][:], summaries[at][:] = self._see(resized(pictures, side))
        if self.spec.strip and not tiles:
            width, height = (round(self.spec.scales[0] * share) for share in STRIP)
            strips = [Pyramid(picture).view(chip_frame(picture).tolist(), (width, height)) for picture in pictures]
            summaries[-1][:] = self._see(np.stack(strips)).summary
        return Features(grid.bfloat16(), summary.bfloat16())

    def _see(self, pixels: Array) -> Features:
        seen = self.tower(normalised(pixels, self.tower), interpolate_pos_encoding=True, output_hidden_states=True)
        layers = [seen.hidden_states[(len(seen.hidden_states) - 1) * (at + 1) // DEPTHS] for at in range(DEPTHS)]
        first = int(self._has_class_token)
        wholes = [layer[:, 0] for layer in layers] if first else [seen.pooler_output]
        rows = pixels.shape[1] // self.tower.config.patch_size
        patches = seen.last_hidden_state[:, first:].mT.unflatten(2, (rows, -1))  # (B, C, rows, columns)
        cells = functional.adaptive_avg_pool2d(patches.float(), self.grid).flatten(2).mT
        return Features(cells, torch.cat([*(layer[:, first:].mean(1) for layer in layers), *wholes], 1))


def load_encoders(architecture: Architecture, device: torch.device) -> list[Encoder]:
    return [Encoder(spec, frozen(AutoModel, spec.name, device), architecture.grid) for spec in architecture.encoders]


class Backbone:
    """The fast detector's dense network without its last layer. Each model keeps the copy that it learnt with."""

    def __init__(self, folder: Path, scales: list[int]) -> None:
        self._network, self._scales = Network(folder / BACKBONE), scales

    def __call__(self, pictures: Sequence[Array]) -> list[Tensor]:
        """(B, 48, side / 8, side / 8) for each scale."""
        return [torch.from_numpy(self._network(pixels=resized(pictures, side))) for side in self._scales]
