"""The network, and its loss on batches of questions of like length."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from shipsight.assistant.frames import WORD_HEADS
from shipsight.assistant.reader import columns, pooled
from shipsight.assistant.words import Spelling
from shipsight.models.devices import mixed_precision
from shipsight.training.assistant.examples import Example

BATCH_TOKENS, IGNORED = 512, -100
HEAD_GAIN = 8  # the heads start from nothing, and so must learn faster than the encoder


class Labeller(nn.Module):
    """The words' embeddings stay frozen, so that a synonym that no question uses stays beside those that do."""

    def __init__(self, encoder: Any, kept: list[int], labels: dict[str, list[str]]) -> None:
        super().__init__()
        encoder.set_input_embeddings(nn.Embedding.from_pretrained(encoder.get_input_embeddings().weight[kept]))
        self.encoder, self.heads = encoder, nn.Linear(encoder.config.hidden_size, sum(map(len, labels.values())))
        nn.init.zeros_(self.heads.weight)
        self.heads.bias.data = torch.tensor([0.4 * (not label) for head in labels.values() for label in head])

    def forward(self, tokens: Tensor, mask: Tensor | None = None) -> Tensor:
        """(B, pieces, labels)"""
        return HEAD_GAIN * self.heads(self.encoder(tokens, attention_mask=mask).last_hidden_state)


class Encoded(NamedTuple):
    tokens: Tensor  # (pieces,)
    tags: Tensor  # (pieces, word heads)
    slots: Tensor  # (other heads,)


class Task:
    def __init__(self, examples: Sequence[Example], spelling: Spelling, labels: dict[str, list[str]]) -> None:
        self._spelling, self._labels, self._columns = spelling, labels, columns(labels)
        self._slots = [head for head in labels if head not in WORD_HEADS]
        self._batches: list[list[Encoded]] = [[]]
        for one in sorted(map(self._encode, examples), key=lambda one: len(one.tokens)):
            if (len(self._batches[-1]) + 1) * len(one.tokens) > BATCH_TOKENS:
                self._batches.append([])
            self._batches[-1].append(one)
        self._waiting: list[int] = []

    def loss(self, network: Labeller, device: torch.device, rng: np.random.Generator) -> Tensor:
        self._waiting = self._waiting or rng.permutation(len(self._batches)).tolist()
        pairs = self._predict(network, self._batches[self._waiting.pop()], device)
        return torch.stack([functional.cross_entropy(*_flat(*pair), reduction="sum") for pair in pairs]).sum() / 32

    @torch.no_grad()
    def accuracy(self, network: Labeller, device: torch.device) -> float:
        """The share of questions with every label right."""
        right = []
        for batch in self._batches:
            marks = [
                (logits.argmax(2) == true) | (true == IGNORED) for logits, true in self._predict(network, batch, device)
            ]
            right += torch.cat(marks, 1).all(1).tolist()
        return float(np.mean(right))

    def _predict(self, network: Labeller, batch: list[Encoded], device: torch.device) -> list[tuple[Tensor, Tensor]]:
        """For each head, its (B, places, labels) logits and (B, places) targets."""
        tokens, tags, slots = (pad_sequence([*part], True, IGNORED).to(device) for part in zip(*batch, strict=True))
        present = tokens != IGNORED
        with mixed_precision(device):
            each = network(tokens.clamp(min=0), present).float()
        whole = pooled(each.masked_fill(~present[..., None], -1e4), torch)[:, None]
        return [(each[..., self._columns[head]], tags[..., at]) for at, head in enumerate(WORD_HEADS)] + [
            (whole[..., self._columns[head]], slots[:, at, None]) for at, head in enumerate(self._slots)
        ]

    def _encode(self, example: Example) -> Encoded:
        words = [word._replace(text=self._spelling.mend(word.text)) for word in example.words]
        tokens, firsts = self._spelling.encode(words)
        tags = np.full((len(tokens), len(WORD_HEADS)), IGNORED)
        for first, given in zip(firsts, example.tags, strict=True):
            known = {"role": ""} | ({"unit": ""} if given and "kind" not in given else {}) | given
            tags[first] = [self._labels[head].index(known[head]) if head in known else IGNORED for head in WORD_HEADS]
        slots = example.slots
        numbers = [IGNORED if slots is None else self._labels[head].index(slots.get(head, "")) for head in self._slots]
        return Encoded(torch.tensor(tokens), torch.from_numpy(tags), torch.tensor(numbers))


def _flat(logits: Tensor, targets: Tensor) -> tuple[Tensor, Tensor]:
    return logits.flatten(0, 1), targets.flatten()
