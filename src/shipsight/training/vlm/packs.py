"""Filling a tape with examples, so that each data set gets its share of the tokens."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from shipsight.geometry import Array
from shipsight.instructions import everyday
from shipsight.instructions.codec import NUMBERS, read_boxes
from shipsight.instructions.llava import Round
from shipsight.models.vlm_card import Architecture
from shipsight.training.vlm.cache import FeatureCache
from shipsight.training.vlm.corpus import Example, Source
from shipsight.training.vlm.tiles import Tiler, cell_of, in_reading_order, rounds_about
from shipsight.vlm.encoders import Backbone, Encoder, Features
from shipsight.vlm.pictures import read_picture
from shipsight.vlm.tape import Stretch, Tape
from shipsight.vlm.vocabulary import IMAGE, Vocabulary

BRANCHES = 3  # the most dialogues about one picture in a pack
WAITING = 14  # the examples that a pack is filled from
PICTURE_SHARE = 0.1  # of the draws from a set with boxes, where the rest are tiles
UNTAUGHT_SHARE = 0.08
REPLAY_WEIGHT = 0.025  # of stage two, for all the captions of stage one


class Pack(NamedTuple):
    stretch: Stretch
    features: Features
    maps: list[Tensor]
    before: Tensor  # the places whose next token belongs to an answer
    targets: Tensor
    sources: Tensor  # the data set of each target
    about: Tensor  # the place of the visual token that each target tells of
    images: Tensor  # the image of each target
    cells: Tensor  # the cell that a coordinate tells of, the number of cells for the end of its answer, and else -1


@dataclass(eq=False)
class Drawn:
    source: int
    pixels: Array
    features: Features | None
    """None for a tile."""
    dialogues: list[list[tuple[list[int], list[int]]]]
    length: int


class Packer:
    def __init__(
        self,
        sources: Sequence[Source],
        architecture: Architecture,
        vocabulary: Vocabulary,
        encoders: Sequence[Encoder],
        backbone: Backbone,
        cache: FeatureCache,
    ) -> None:
        self.sources, self.backbone, self.cache = sources, backbone, cache
        self._architecture, self._vocabulary, self._encoders = architecture, vocabulary, encoders
        self.tilers = {
            number: Tiler(source.examples, source.about.radar, architecture.tile, architecture.grid)
            for number, source in enumerate(sources)
            if architecture.tile and any("hbb" in example.boxes for example in source.examples)
        }
        self._shares = [_balanced(source.pictures) for source in sources]
        self._waiting: tuple[list[Drawn], list[Drawn]] = [], []
        self._spent = np.zeros((2, len(sources)))
        weights, aligns = np.array([[one.about.weight, one.aligns] for one in sources]).T
        first, second = (weights * side / max(weights @ side, 1e-9) for side in (aligns, 1 - aligns))
        self._weights = np.array([second + REPLAY_WEIGHT * first, first]) + 1e-30

    def pack(self, tokens: int, aligning: bool, rng: np.random.Generator) -> Pack:
        """Packs have one length, since a CPU prepares its products anew for each. Only a longer example breaks that."""
        tape, waiting = Tape(), self._waiting[aligning]
        while len(waiting) < WAITING:
            number = int(np.argmin((self._spent[+aligning] + 1) / self._weights[+aligning]))
            waiting.append(self._spell(number, *self._draw(number, rng), room=tokens - 1))
            self._spent[+aligning, number] += waiting[-1].length
        start, answers = tape.add([self._vocabulary.start]), []
        drawn: list[Drawn] = []
        for one in [*waiting]:
            if drawn and len(tape.tokens) + one.length > tokens:
                continue
            drawn.append(one)
            waiting.remove(one)
            image = tape.add([IMAGE] * self._architecture.visual_tokens, start)
            for dialogue in one.dialogues:
                thread = image
                for question, said in dialogue:
                    thread = tape.add(question + said, thread)
                    cells = self._cells(said)
                    cells += [self._architecture.grid**2 if cells else -1] * (len(said) - len(cells))
                    for before, token, cell in zip(thread[-len(said) - 1 : -1], said, cells, strict=True):
                        about = image[min(1 + cell, len(image) - 1) if cell >= 0 else -1]
                        answers.append((before, token, one.source, about, len(drawn) - 1, cell))
        tape.add([self._vocabulary.end] * (tokens - len(tape.tokens)))
        maps = self.backbone([one.pixels for one in drawn])
        return Pack(tape.take(), self._features(drawn), maps, *torch.tensor(answers).T)

    def _cells(self, said: list[int]) -> list[int]:
        """For each coordinate token, the cell of its ship."""
        boxes = self._vocabulary.boxes(said)
        return [int(cell_of(box[None], self._architecture.grid)[0]) for box in boxes for _ in range(box.size)]

    def _spell(
        self, source: int, pixels: Array, features: Features | None, dialogues: list[list[Round]], room: int
    ) -> Drawn:
        words = self._vocabulary
        spelt = [[(words.question(q), [*words.answer(a), words.end]) for q, a in dialogue] for dialogue in dialogues]
        lengths = self._architecture.visual_tokens + np.cumsum(
            [sum(len(q) + len(a) for q, a in dialogue) for dialogue in spelt]
        )
        kept = max(1, int((lengths <= room).sum()))
        return Drawn(source, pixels, features, spelt[:kept], int(lengths[kept - 1]))

    def _draw(self, number: int, rng: np.random.Generator) -> tuple[Array, Features | None, list[list[Round]]]:
        if number in self.tilers and rng.random() > PICTURE_SHARE:
            tile = self.tilers[number].draw(rng)
            return tile.pixels, None, [[one] for one in rounds_about(tile, self._architecture.grid, rng)]
        example = self.sources[number].pictures[rng.choice(len(self._shares[number]), p=self._shares[number])]
        dialogues = [example.dialogues[at] for at in rng.permutation(len(example.dialogues))[:BRANCHES]]
        if example.boxes and self._architecture.tile:
            dialogues = [[self._reordered(one) for one in dialogue] for dialogue in dialogues]
        if rng.random() < UNTAUGHT_SHARE:
            dialogues.append([Round(str(rng.choice(everyday.UNTAUGHT)), everyday.CANNOT_TELL)])
        return read_picture(example.image), self.cache[example.image], dialogues

    def _reordered(self, one: Round) -> Round:
        """With no more ships than there are cells, in their order."""
        grid = self._architecture.grid
        for kind in NUMBERS:
            if len(boxes := read_boxes(one.answer, kind, (1, 1))):
                return one._replace(answer=in_reading_order(boxes.reshape(len(boxes), -1, 2)[: grid**2], grid))
        return one

    def _features(self, drawn: list[Drawn]) -> Features:
        tiles = [one.pixels for one in drawn if one.features is None]
        fresh = (
            zip(*Features.join([encoder(tiles, True) for encoder in self._encoders], -1), strict=True)
            if tiles
            else iter(())
        )
        return Features.join([one.features or Features(*(row[None] for row in next(fresh))) for one in drawn], 0)


def _balanced(examples: list[Example]) -> Array:
    """A rare type is drawn more often than its numbers would have it."""
    counts = Counter(example.label for example in examples)
    shares = np.array([counts[example.label] ** -0.5 for example in examples])
    return shares / shares.sum()
