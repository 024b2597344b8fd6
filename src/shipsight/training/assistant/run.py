"""A whole training run: a grammar and a pretrained text encoder in, a model folder out."""

import json
import logging
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from random import Random
from typing import Any

import msgspec
import numpy as np
import torch
from onnxruntime.quantization import quantize_dynamic
from torch.export import Dim
from transformers import AutoModel, AutoTokenizer

from shipsight.assistant.frames import SPLIT
from shipsight.assistant.reader import SPELLING
from shipsight.assistant.words import Spelling, plain, split_words
from shipsight.errors import TrainingError
from shipsight.files import staged
from shipsight.labels.text import blame
from shipsight.models.folder import AssistantCard, write_card
from shipsight.training.assistant.examples import generate, gist, lexicon, roughened
from shipsight.training.assistant.grammar import SHIPPED_GRAMMAR, Grammar
from shipsight.training.assistant.task import Labeller, Task
from shipsight.training.loop import fit
from shipsight.training.settings import Settings, choose_device, claim_folder
from shipsight.training.to_onnx import to_onnx
from shipsight.vlm.pretrained import fetch

RATE, QUESTIONS_A_MINUTE, MAX_QUESTIONS, HELD_OUT_SHARE = 2.5e-4, 12_000, 400_000, 0.01
COMMON_PIECES, RARE_WORDS = 12_000, 5000  # of the encoder's vocabulary, which runs from common to rare


def train_assistant(
    grammars: Sequence[Path], base: str, excluded: Sequence[Path], out: Path, settings: Settings
) -> AssistantCard:
    checkpoint, device, rng = claim_folder(out, settings.resume), choose_device(settings.device), Random(settings.seed)
    torch.manual_seed(settings.seed)
    grammar = Grammar([*SHIPPED_GRAMMAR, *grammars])
    grammar.labels["role"].add(SPLIT)
    card = AssistantCard(labels={head: ["", *sorted(grammar.labels[head])] for head in sorted(grammar.labels)})
    tokenizer = fetch(AutoTokenizer.from_pretrained, base, "tokenizer.json")
    if "##s" not in tokenizer.get_vocab():
        raise TrainingError(f"{base}: doesn't read WordPiece. Name an uncased model of the BERT family.")
    count = int(np.clip(QUESTIONS_A_MINUTE * settings.minutes, 500, MAX_QUESTIONS))
    clean = generate(grammar, count, _gists(excluded), rng)
    spelling = _spelling(tokenizer, lexicon(clean))
    strangers = [one for one in spelling.pieces[-RARE_WORDS:] if one.isalpha() and one not in spelling.lexicon]
    examples, held = [roughened(one, strangers or ["x"], rng) for one in clean], round(HELD_OUT_SHARE * count)
    encoder = fetch(AutoModel.from_pretrained, base, "model.safetensors", add_pooling_layer=False)
    network = Labeller(encoder, tokenizer.convert_tokens_to_ids(spelling.pieces), card.labels)

    task = Task(examples[held:], spelling, card.labels)
    fit(network, partial(task.loss, network, device), RATE, settings, checkpoint, device)
    accuracy = Task(examples[:held], spelling, card.labels).accuracy(network.eval(), device)
    card.commands, card.validation = (
        [settings.command],
        {"grammar": {"questions": held, "right": round(100 * accuracy, 1)}},
    )
    with staged(out) as draft:
        draft.mkdir()
        graph = to_onnx(network.cpu(), {"tokens": np.ones((1, 9), np.int64)}, {1: Dim.DYNAMIC})
        del graph.graph.value_info[:]  # the quantiser infers shapes again, and trips on these
        logging.getLogger().addHandler(logging.NullHandler())  # else its advice goes to the terminal
        quantize_dynamic(graph, draft / "network.onnx", per_channel=True, reduce_range=True)
        (draft / SPELLING).write_bytes(msgspec.json.encode(spelling))
        write_card(draft, card)
    checkpoint.unlink()
    return card


def _gists(paths: Sequence[Path]) -> set[tuple[str, ...]]:
    gists = set()
    for path in paths:
        with blame(path, "JSON lines, each a list of objects with a question"):
            turns = (turn for line in path.read_text(encoding="utf-8-sig").splitlines() for turn in json.loads(line))
            gists |= {gist(split_words(plain(turn["question"]))) for turn in turns}
    return gists


def _spelling(tokenizer: Any, words: dict[str, int]) -> Spelling:
    """Only the common pieces and the grammar's own are kept, which halves the size of the model."""
    needed = {"[CLS]", "[SEP]", "[UNK]", *(piece for word in words for piece in tokenizer.tokenize(word))}
    ranked = sorted(tokenizer.get_vocab(), key=tokenizer.convert_tokens_to_ids)
    usable = [piece for piece in ranked if piece in needed or (piece.isascii() and not piece.startswith("[unused"))]
    common = {*usable[:COMMON_PIECES], *(piece for piece in usable if len(piece.removeprefix("##")) == 1)}
    return Spelling([piece for piece in usable if piece in common or piece in needed], words)
