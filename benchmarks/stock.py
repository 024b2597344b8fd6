"""A tuned model as a plain transformers model, for `generate` to run."""

import torch

from shipsight.vlm.adapters import merge_adapters
from shipsight.vlm.model import load_adapter
from shipsight.vlm.network import load_network
from shipsight.vlm.vocabulary import IMAGE


class Logits(torch.nn.Module):
    def __init__(self, network):
        super().__init__()
        self.logits, self.seen, self.last = network.logits, [], []

    def keep_last(self, _embeddings, inputs):
        self.last = inputs[0][:, -1].tolist()

    def forward(self, hidden):
        return self.logits(hidden[:, -1], self.seen, self.last)[:, None]


def as_stock(vlm, folder):
    """The same merged weights, with the coordinate tokens as further embeddings, and the same output layer."""
    network, _ = load_network(vlm.card.architecture, vlm.encoders, vlm.device)
    load_adapter(network, folder)
    merge_adapters(network.eval().requires_grad_(False))
    model, coordinates = network.language, network.coordinates
    rows = torch.cat([model.model.embed_tokens.weight, coordinates.embed(torch.arange(len(coordinates.table)))])
    model.model.embed_tokens, model.lm_head = (
        torch.nn.Embedding.from_pretrained(rows.to(model.dtype)),
        Logits(vlm.network),
    )
    model.model.embed_tokens.register_forward_pre_hook(model.lm_head.keep_last)
    model.config.vocab_size = len(rows)
    model.set_attn_implementation("sdpa")
    return model


@torch.inference_mode()
def stock_answers(model, vlm, visual, prompt, limit):
    """The tokens that follow one prompt about each of a batch of images."""
    model.lm_head.seen, model.lm_head.last = visual, prompt[-1:] * len(visual)
    tokens = torch.tensor([vlm.vocabulary.start, *[IMAGE] * len(visual[0].tokens), *prompt])
    embedded, end = torch.stack([vlm.network.embed(tokens, [one]) for one in visual]), vlm.vocabulary.end
    rows = model.generate(inputs_embeds=embedded, max_new_tokens=limit, do_sample=False, eos_token_id=end).tolist()
    return [row[: row.index(end) + 1] if end in row else row for row in rows]
