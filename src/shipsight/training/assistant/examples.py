"""The grammar's sentences as people would type them, with a label for each head."""

import re
from collections import Counter
from collections.abc import Collection
from random import Random
from typing import NamedTuple

from shipsight.assistant.frames import SPLIT, TYPE_ROLES, WORD_ROLES
from shipsight.assistant.words import Word, plain, slips, split_words
from shipsight.training.assistant.grammar import Grammar, Sentence, Tags

JOINED_SHARE, SLIPPED_SHARE, CLIPPED_SHARE, PADDED_SHARE = 0.05, 0.2, 0.12, 0.15
SLIP_CHANCE, MAX_WORDS = 0.2, 44
DROPPABLE = ("the", "a", "an", "is", "are", "does", "do", "'", ",", "of")


class Example(NamedTuple):
    words: list[Word]
    tags: list[Tags]
    slots: Tags | None
    """None for two questions in one, which teach only where the second begins."""


def gist(words: list[Word]) -> tuple[str, ...]:
    """What two questions share if they differ only in their case, punctuation and numbers."""
    return tuple(word.text if word.value is None else "#" for word in words if word.text.isalnum())


def generate(grammar: Grammar, count: int, barred: Collection[tuple[str, ...]], rng: Random) -> list[Example]:
    examples: list[Example] = []
    while len(examples) < count:
        example = _labelled(grammar.sentence("question", rng))
        if rng.random() < JOINED_SHARE:
            example = _joined(_labelled(grammar.sentence("request", rng)), grammar, rng)
        if 0 < len(example.words) <= MAX_WORDS and gist(example.words) not in barred:
            examples.append(example)
    return examples


def lexicon(examples: list[Example]) -> dict[str, int]:
    return dict(Counter(word.text for one in examples for word in one.words if word.text.isalpha()).most_common())


def roughened(example: Example, strangers: list[str], rng: Random) -> Example:
    """With typing slips, without some small words, or with a word that means nothing here."""
    pairs = [*zip(example.words, example.tags, strict=True)]
    if rng.random() < CLIPPED_SHARE:
        pairs = [
            (word, tags) for word, tags in pairs if tags or word.text not in DROPPABLE or rng.random() < 0.4
        ] or pairs
    if rng.random() < SLIPPED_SHARE:
        pairs = [(_slipped(word, rng) if rng.random() < SLIP_CHANCE else word, tags) for word, tags in pairs]
    if len(pairs) > 4 and not pairs[1][1] and rng.random() < PADDED_SHARE:
        at = rng.choice([0, 0, 1, len(pairs)])
        pairs[at:at] = [(Word(rng.choice(strangers), 0), {}) for _ in range(rng.randint(1, 2))]
    return Example([word for word, _ in pairs], [tags for _, tags in pairs], example.slots)


def _slipped(word: Word, rng: Random) -> Word:
    if word.value is not None or len(word.text) < 3:
        return word
    options = [*slips(word.text)]
    shorter = [one for one in options if len(one) < len(word.text) or sorted(one) == sorted(word.text)]
    return word._replace(text=rng.choice(rng.choice([options, shorter, shorter])))


def _labelled(sentence: Sentence) -> Example:
    text, by_letter = "", []
    for chunk, tags in sentence.chunks:
        chunk = re.sub(" +", " ", chunk.lstrip() if text[-1:] in ("", " ") else chunk)
        text += chunk
        by_letter += [tags] * len(chunk)
    words = split_words(plain(text))
    return Example(words, [_its_own(word, by_letter[word.start]) for word in words], sentence.slots)


def _its_own(word: Word, tags: Tags) -> Tags:
    """A number's labels aren't for the words around it."""
    return tags if word.value is not None or tags.get("role") in (*TYPE_ROLES, *WORD_ROLES) else {}


def _joined(first: Example, grammar: Grammar, rng: Random) -> Example:
    joint, second = (_labelled(grammar.sentence(rule, rng)) for rule in ("joint", "second"))
    tags = [*first.tags, *joint.tags, {"role": SPLIT}, *second.tags[1:]]
    return Example(first.words + joint.words + second.words, tags, None)
