"""What is tuned inside the language model: LoRA (Popeye, equation 9), and bias and scale (equation 10)."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from shipsight.models.vlm_card import Architecture

ATTENTION = ("q_proj", "k_proj", "v_proj", "o_proj")
SCALE_SPREAD = 0.002


class Adapted(nn.Module):
    """scale * ((W + up down) x + bias). The scale is stored as its distance from 1, which low precision keeps."""

    def __init__(self, base: nn.Linear, rank: int, bias_and_scale: bool) -> None:
        super().__init__()
        self.base, self.rank, self.bias_and_scale = base, rank, bias_and_scale
        outputs, inputs = base.weight.shape
        if rank:
            self.down = nn.Parameter(torch.randn(rank, inputs) / inputs**0.5)
            self.up = nn.Parameter(torch.zeros(outputs, rank))
        if bias_and_scale:
            self.bias = nn.Parameter(torch.zeros(outputs))
            self.scale = nn.Parameter(SCALE_SPREAD * torch.randn(outputs))

    def forward(self, x: Tensor) -> Tensor:
        y = self.base(x)
        if self.rank:
            y = y + functional.linear(functional.linear(x, self.down.to(x.dtype)), self.up.to(x.dtype))
        if self.bias_and_scale:
            y = y + self.bias.to(x.dtype)
            y = torch.addcmul(y, y, self.scale.to(x.dtype))
        return y

    @torch.no_grad()
    def merged(self) -> nn.Linear:
        """A plain layer that computes the same."""
        base, weight = self.base, self.base.weight.float()
        if self.rank:
            weight = weight + self.up @ self.down
        if self.bias_and_scale:
            weight = weight * (1 + self.scale[:, None])
            bias = (self.bias + (0 if base.bias is None else base.bias)) * (1 + self.scale)
            base.bias = nn.Parameter(bias.to(base.weight.dtype), requires_grad=False)
        base.weight = nn.Parameter(weight.to(base.weight.dtype), requires_grad=False)
        return base


def add_adapters(language: Any, architecture: Architecture) -> None:
    for depth, layer in enumerate(reversed(language.model.layers)):
        for name, module in [*layer.named_modules()]:
            rank = architecture.lora_rank if depth < architecture.lora_layers and name.endswith(ATTENTION) else 0
            if isinstance(module, nn.Linear) and (rank or architecture.bias_and_scale):
                layer.set_submodule(name, Adapted(module, rank, architecture.bias_and_scale))


def merge_adapters(language: nn.Module) -> None:
    for name, module in [*language.named_modules()]:
        if isinstance(module, Adapted):
            language.set_submodule(name, module.merged())
