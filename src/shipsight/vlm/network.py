"""The projector and the language model: all that has weights to tune (Popeye, equation 6)."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn
from transformers import AutoModelForCausalLM, AutoTokenizer

from shipsight.errors import ModelError
from shipsight.models.vlm_card import Architecture
from shipsight.vlm.adapters import add_adapters
from shipsight.vlm.coordinates import CoordinateTokens
from shipsight.vlm.encoders import Encoder
from shipsight.vlm.pretrained import fetch, frozen
from shipsight.vlm.projector import Projector, Visual
from shipsight.vlm.shortcuts import Shortcuts
from shipsight.vlm.tape import Stretch
from shipsight.vlm.vocabulary import IMAGE, Vocabulary


class Network(nn.Module):
    def __init__(self, architecture: Architecture, language: Any, encoders: Sequence[Encoder]) -> None:
        super().__init__()
        if language.config.model_type != "llama":
            raise ModelError(f"{architecture.language_model}: isn't a LLaMA-family model. Name one that is.")
        self.language = language.requires_grad_(False)
        add_adapters(language, architecture)
        width, self.words = language.config.hidden_size, language.config.vocab_size
        grid_width, summary_width = map(sum, zip(*(encoder.widths for encoder in encoders), strict=True))
        self.projector = Projector(architecture, grid_width, summary_width, width)
        step = architecture.coordinate_step
        self.coordinates = CoordinateTokens(step, width) if step else None
        self.shortcuts = Shortcuts(architecture, width) if architecture.shortcuts else None

    def embed(self, tokens: Tensor, visual: Sequence[Visual]) -> Tensor:
        """`visual` holds each image among `tokens`, in order."""
        tokens = tokens.to(self.language.device)
        embedded = self.language.model.embed_tokens(tokens.clamp(0, self.words - 1))
        if self.coordinates:
            added = tokens >= self.words
            embedded[added] = self.coordinates.embed(tokens[added] - self.words).to(embedded.dtype)
        if len(visual):
            embedded[tokens == IMAGE] = torch.cat([one.tokens for one in visual]).to(embedded.dtype)
        return embedded

    def forward(self, stretch: Stretch, visual: Sequence[Visual], cache: Any = None) -> Tensor:
        """(N, D) last hidden states."""
        device = self.language.device
        return self.language.model(
            inputs_embeds=self.embed(stretch.tokens, visual)[None],
            position_ids=stretch.positions[None].to(device),
            attention_mask=torch.where(stretch.sees, 0, -torch.inf)[None, None].to(device, self.language.dtype),
            cache=cache,
            use_cache=cache is not None,
        ).last_hidden_state[0]

    def logits(self, hidden: Tensor, seen: Sequence[Visual], last: list[int], cells: Tensor | None = None) -> Tensor:
        """For each hidden state: its conversation's image, its own token, and in training the cell to copy from."""
        words = self.language.lm_head(self.shortcuts.lean(hidden, seen) if self.shortcuts else hidden).float()
        if not self.coordinates:
            return words
        places = self.coordinates.logits(hidden)
        if self.shortcuts:
            if cells is None:
                cells = self.shortcuts.choose(hidden, seen, [token - self.words for token in last], self.coordinates)
            places = places + self.shortcuts.copy(seen, cells, self.coordinates)
        return torch.cat([words, places], -1)

    def tuned(self) -> dict[str, Tensor]:
        """All that a model folder has to hold."""
        fixed = {name for name, one in self.named_parameters(remove_duplicate=False) if not one.requires_grad}
        return {name: tensor for name, tensor in self.state_dict().items() if name not in fixed}


def load_network(
    architecture: Architecture, encoders: Sequence[Encoder], device: torch.device
) -> tuple[Network, Vocabulary]:
    """Untuned."""
    name = architecture.language_model
    tokenizer = fetch(AutoTokenizer.from_pretrained, name, "tokenizer.json")
    network = Network(architecture, frozen(AutoModelForCausalLM, name, device), encoders).to(device)
    return network, Vocabulary(tokenizer, network.words, architecture)
