"""Greedy generation for several conversations at once. Drafts save steps, and never change what is written."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor
from transformers import DynamicCache

from shipsight.vlm.drafts import CONTEXT, Drafts
from shipsight.vlm.network import Network
from shipsight.vlm.projector import Visual
from shipsight.vlm.shortcuts import rest_of_box
from shipsight.vlm.tape import Tape, Thread
from shipsight.vlm.vocabulary import IMAGE, Vocabulary

MAX_ANSWER = 160


class Reply(NamedTuple):
    text: str
    tokens: list[int]
    asked: Thread
    """The conversation up to the end of the question."""
    thread: Thread
    """The same, with the answer."""


class Session:
    """One tape with its attention cache. Any thread that it has given can be continued, any number of times."""

    def __init__(self, network: Network, vocabulary: Vocabulary, drafts: Drafts) -> None:
        self._network, self._vocabulary, self._drafts = network, vocabulary, drafts
        self._tape, self._cache = Tape(), DynamicCache()
        self._images: dict[int, Visual] = {}  # by the place of the first token of each
        self._start = self._tape.add([vocabulary.start])

    def show(self, images: Sequence[Visual]) -> list[Thread]:
        """Begin a conversation about each."""
        threads = [self._tape.add([IMAGE] * len(one.tokens), self._start) for one in images]
        self._images |= {thread[1]: one for thread, one in zip(threads, images, strict=True)}
        return threads

    def ask(self, threads: Sequence[Thread], questions: Sequence[str], limit: int = MAX_ANSWER) -> list[Reply]:
        tape, vocabulary = self._tape, self._vocabulary
        asked = [tape.add(vocabulary.question(one), after) for one, after in zip(questions, threads, strict=True)]
        current, writing = dict(enumerate(asked)), list(range(len(asked)))
        while writing:
            drafts = {at: self._draft(current[at])[: limit - 1 - len(current[at]) + len(asked[at])] for at in writing}
            tried = {at: tape.add(draft, current[at]) for at, draft in drafts.items()}
            ends = [(tried[at], len(drafts[at]) + 1) for at in writing]
            chosen = self._logits(ends).argmax(1).split([count for _, count in ends])
            for at, choices in zip([*writing], (one.tolist() for one in chosen), strict=True):
                agreed = next((n for n, guess in enumerate(drafts[at]) if guess != choices[n]), len(drafts[at]))
                current[at] = tape.add([choices[agreed]], tried[at][: len(current[at]) + agreed])
                if choices[agreed] == vocabulary.end or len(current[at]) - len(asked[at]) >= limit:
                    writing.remove(at)
        answers = [[tape.tokens[place] for place in current[at][len(one) :]] for at, one in enumerate(asked)]
        return [Reply(vocabulary.text(one), one, asked[at], current[at]) for at, one in enumerate(answers)]

    def lead(self, thread: Thread, question: str, words: str) -> Thread:
        """The conversation with a further question, and the first words of its answer."""
        return self._tape.add(self._vocabulary.question(question) + self._vocabulary.answer(words), thread)

    def weigh(self, thread: Thread, options: Sequence[Sequence[int]]) -> list[float]:
        """How likely the model is to go on with each run of tokens, given that it goes on with one of them."""
        branches: dict[tuple[int, ...], Thread] = {(): self._tape.add([self._tape.tokens[thread[-1]]], thread[:-1])}
        steps = []
        for number, option in enumerate(options):
            for length, token in enumerate(option):
                if (stem := tuple(option[:length])) not in branches:
                    branches[stem] = self._tape.add(stem[-1:], branches[stem[:-1]])
                steps.append((number, [*branches].index(stem), token))
        numbers, rows, tokens = torch.tensor(steps).T
        chances = self._logits([(branch, 1) for branch in branches.values()]).log_softmax(1).cpu()[rows, tokens]
        return torch.zeros(len(options)).index_add(0, numbers, chances).double().softmax(0).tolist()

    def _draft(self, thread: Thread) -> list[int]:
        network, recent = self._network, [self._tape.tokens[place] for place in thread[-CONTEXT:]]
        if network.shortcuts and network.coordinates and (last := recent[-1] - network.words) >= 0:
            return [network.words + one for one in rest_of_box(self._images[thread[1]], last, network.coordinates)]
        return self._drafts.guess(recent, self._vocabulary.end)

    @torch.inference_mode()
    def _logits(self, ends: list[tuple[Thread, int]]) -> Tensor:
        """Run all that waits on the tape, and predict what follows each of the last so many tokens of each thread."""
        taken = self._tape.taken
        rows = [place - taken for thread, count in ends for place in thread[-count:]]
        seen = [self._images[thread[1]] for thread, count in ends for _ in range(count)]
        fresh = [one for place, one in self._images.items() if place >= taken]
        stretch = self._tape.take()
        hidden = self._network(stretch, fresh, self._cache)[rows]
        return self._network.logits(hidden, seen, stretch.tokens[rows].tolist())
