"""Showing the language model's top layers where to look.

Left alone, it gives a ship's token a hundredth of its attention, and needs far more examples than a CPU can give it to
find that token. So a second loss asks its top layers to attend, for each token of an answer, to the visual token that
this is about. That changes training only.
"""

from typing import Any

import torch
from torch import Tensor

from shipsight.vlm.network import Network

WORDS_HEADS = slice(None, None, 3)  # the others stay free for the sentence


class Guide:
    def __init__(self, network: Network, layers: int) -> None:
        every = [layer.self_attn for layer in network.language.model.layers]
        self._attentions = every[-layers:]
        network.language.set_attn_implementation("eager")
        for attention in every:  # so that they all compile to one graph
            attention.register_forward_hook(_keep_weights)

    def loss(self, before: Tensor, about: Tensor, in_boxes: Tensor) -> Tensor:
        """For each place in `before`, the cross-entropy of its attention with the place in `about`."""
        weights = torch.stack([attention.looked[0, :, before, about] for attention in self._attentions])  # (L, H, N)
        surprise = -(weights.float() + 1e-12).log()
        return torch.where(
            in_boxes.to(weights.device), surprise.mean((0, 1)), surprise[:, WORDS_HEADS].mean((0, 1)) / 3
        )


def _keep_weights(attention: Any, _inputs: Any, outputs: tuple[Tensor, Tensor]) -> None:
    attention.looked = outputs[1]
