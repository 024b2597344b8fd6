"""A question as words and numbers, and then as the pieces that the network reads. Training uses this too."""

import re
import string
import unicodedata
from collections.abc import Iterator
from difflib import get_close_matches
from functools import cached_property
from typing import NamedTuple

from msgspec import Struct

from shipsight.assistant.calls import MAX_NUMBER

ONES = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen"
TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
SMALL = {word: n for n, word in enumerate(f"{ONES} seventeen eighteen nineteen".split())}
SMALL |= {word: 10 * n for n, word in enumerate(TENS.split(), 2)}
LARGE = {"dozen": 12, "hundred": 100, "thousand": 1000}
ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth")
_UNIT, _DIGIT = r"(?= (?:km|kilomet|mile|nautical|nm))", "|".join([*SMALL][1:10])
_BELOW_100 = rf"(?:(?:{TENS.replace(' ', '|')})[ -](?:{_DIGIT})|{'|'.join(SMALL)})\b"
LEXEME = re.compile(
    r"(?P<digits>(?:(?<![\w.])-)?(?:\d{1,2}(?:,\d{3})+(?:\.\d+)?(?!\d)|\d+\.\d+|(?<![a-z])\.\d+|\d+))"
    r"(?P<th>(?:st|nd|rd|th)\b)?"
    rf"|(?P<half>(?:half|(?:a )?quarter)(?: of)? a{_UNIT})|(?P<one>\ba{_UNIT})"
    rf"|\b(?P<spelt>(?:{_BELOW_100}|a) (?:{'|'.join(LARGE)})(?:(?: and)? {_BELOW_100})?|{_BELOW_100})"
    r"|[^\W\d_]+|\S"
)
MAX_WORD, ALIKE = 24, 0.82


class Word(NamedTuple):
    text: str
    """For a number, a stand-in that tells only what sort of number it is."""
    start: int
    value: float | None = None


def plain(question: str) -> str:
    question = question.replace("\u00bd", ".5").replace("\u00bc", ".25")
    question = re.sub(r"(?<=\d),(?=\d\d?\s*(k?m|met|kilo)\b)", ".", re.sub(r"(?<=\d)\s(?=000\b)", "", question))
    text = unicodedata.normalize("NFKD", question.casefold().translate(str.maketrans("\u2019\u2212\u2013", "'--")))
    text = "".join(one for one in text if unicodedata.category(one) not in ("Mn", "Cf"))
    return " ".join(text.replace("\u2265", ">=").replace("\u2264", "<=").split())


def split_words(text: str) -> list[Word]:
    """`text` has been through `plain`."""
    return [_word(found) for found in LEXEME.finditer(text)]


def _word(found: re.Match[str]) -> Word:
    text, start = found[0], found.start()
    if found["th"] or text in ORDINALS:
        rank = (
            min(abs(float(found["digits"].replace(",", ""))), MAX_NUMBER) if found["th"] else ORDINALS.index(text) + 1
        )
        return Word("first" if rank == 1 else "second", start, rank)
    if text == "one":
        return Word(text, start, 1)
    if found["digits"]:
        value = max(-MAX_NUMBER, min(float(text.replace(",", "")), MAX_NUMBER))
    elif found["spelt"]:
        value = 0
        for word in re.split("[ -]", text):
            value = max(value, 1) * LARGE[word] if word in LARGE else value + SMALL.get(word, 0)
    elif found["half"] or found["one"]:
        value = 0.25 if "quarter" in text else 0.5 if found["half"] else 1
    else:
        return Word(text[:MAX_WORD], start)
    sort = "0" if 0 < value < 1 else "10" if value % 1 or value < 0 else "5" if value < 50 else "100"
    return Word("2000" if value > 1e7 else sort, start, value)


class Spelling(Struct, dict=True):
    pieces: list[str]
    """WordPiece's, in the order of the network's embeddings."""
    lexicon: dict[str, int]
    """How often each word of the training questions occurs."""

    @cached_property
    def numbers(self) -> dict[str, int]:
        return {piece: number for number, piece in enumerate(self.pieces)}

    def encode(self, words: list[Word]) -> tuple[list[int], list[int]]:
        """The pieces' numbers, and the place of each word's first."""
        tokens, firsts = [self.numbers["[CLS]"]], []
        for word in words:
            firsts.append(len(tokens))
            tokens += self._cut(word.text)
        return [*tokens, self.numbers["[SEP]"]], firsts

    def mend(self, text: str) -> str:
        return re.sub(r"[a-z]{3,}", lambda found: self._mended(found[0]), text)

    def _mended(self, word: str) -> str:
        """An unknown word that is one slip from a known one, or else much like one, is taken for that."""
        known = self._known
        if word in known or word in self.numbers:
            return word
        near = [*filter(known.__contains__, slips(word))] or get_close_matches(word, known, 1, ALIKE)
        return max(near, key=lambda one: (sorted(one) == sorted(word), known[one]), default=word)

    @cached_property
    def _known(self) -> dict[str, int]:
        return dict.fromkeys([*SMALL, *LARGE, *ORDINALS], 1) | self.lexicon

    def _cut(self, word: str, prefix: str = "") -> list[int]:
        for end in range(len(word), 0, -1):
            if (piece := prefix + word[:end]) in self.numbers:
                return [self.numbers[piece], *self._cut(word[end:], "##")]
        return [self.numbers["[UNK]"]] * bool(word)


def slips(word: str) -> Iterator[str]:
    """With a letter dropped, swapped with the next, changed or added."""
    for at in range(len(word) + 1):
        before, after = word[:at], word[at:]
        yield before + after[1:]
        yield before + after[1:2] + after[:1] + after[2:]
        for letter in string.ascii_lowercase:
            yield before + letter + after[1:]
            yield before + letter + after
