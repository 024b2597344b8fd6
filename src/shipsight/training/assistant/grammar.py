"""Generating labelled questions from a grammar. grammar/questions.toml explains the notation."""

import re
import tomllib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from random import Random
from typing import NamedTuple

import msgspec

from shipsight.assistant.words import ORDINALS, SMALL
from shipsight.errors import TrainingError
from shipsight.labels.text import blame

SHIPPED_GRAMMAR = sorted(Path(__file__).with_suffix("").glob("*.toml"))
SYMBOL = re.compile(r"(<[\w#]+>|\{\w+=\w+\}|\[(?:\w+=\w+ ?)+|(?<!\\)[]()|])")
WEIGHT = re.compile(r"(?:([\d.]+)\* )?(.*)", re.DOTALL)
MAX_DEPTH = 40

Tags = dict[str, str]
Node = str | list[list["Node"]] | tuple[Tags, list[list["Node"]]]


class Sentence(NamedTuple):
    chunks: list[tuple[str, Tags]]
    slots: Tags


class _Clash(Exception):
    """A slot was filled twice."""


class Grammar:
    def __init__(self, paths: Sequence[Path]) -> None:
        self._rules: dict[str, list[Node]] = defaultdict(list)
        self._weights: dict[str, list[float]] = defaultdict(list)
        self.labels: dict[str, set[str]] = defaultdict(set)
        used: dict[str, Path] = {}
        for path in paths:
            with blame(path, "TOML in which each rule is a list of wordings"):
                rules = msgspec.convert(tomllib.loads(path.read_text(encoding="utf-8-sig")), dict[str, list[str]])
                for name, wordings in rules.items():
                    for weight, text in (WEIGHT.findall(wording)[0] for wording in wordings):
                        self._rules[name].append(_parse(iter(SYMBOL.split(text)), None))
                        self._weights[name].append(float(weight or 1))
                        used |= dict.fromkeys(re.findall(r"<(\w+)>", text), path)
                        for head, value in re.findall(r"\b([a-z]\w*)=(\w+)", text):
                            self.labels[head].add(value)
        if missing := sorted(used.keys() - self._rules.keys()):
            raise TrainingError(f"{used[missing[0]]}: uses <{missing[0]}>, which no rule defines. Add the rule.")

    def sentence(self, rule: str, rng: Random) -> Sentence:
        while True:
            sentence = Sentence([], {})
            try:
                self._expand(f"<{rule}>", {}, sentence, rng, 0)
            except _Clash:
                continue
            return sentence._replace(slots={slot: value for slot, value in sentence.slots.items() if slot[0] != "_"})

    def _expand(self, node: Node, tags: Tags, into: Sentence, rng: Random, depth: int) -> None:
        if depth > MAX_DEPTH:
            raise _Clash
        if isinstance(node, tuple):
            self._expand(node[1], tags | node[0], into, rng, depth)
        elif isinstance(node, list):
            for part in rng.choice(node):
                self._expand(part, tags, into, rng, depth + 1)
        elif not SYMBOL.fullmatch(node):
            into.chunks.append((node.replace("\\", ""), tags))
        elif node[0] == "{":
            slot, value = node[1:-1].split("=")
            if slot in into.slots:
                raise _Clash
            into.slots[slot] = value
        elif node[1] == "#":
            into.chunks.append((_number(node[2:-1], rng), tags))
        else:
            self._expand(rng.choices(self._rules[node[1:-1]], self._weights[node[1:-1]])[0], tags, into, rng, depth)


def _parse(symbols: Iterator[str], closer: str | None) -> list[list[Node]]:
    """Alternatives, up to `closer`."""
    alternatives: list[list[Node]] = [[]]
    for symbol in filter(None, symbols):
        if symbol == closer:
            return alternatives
        if symbol == "|":
            alternatives.append([])
        elif symbol == "(":
            alternatives[-1].append(_parse(symbols, ")"))
        elif symbol[0] == "[":
            alternatives[-1].append((dict(re.findall(r"(\w+)=(\w+)", symbol)), _parse(symbols, "]")))
        elif symbol in ")]":
            raise ValueError(f"a {symbol} closes nothing")
        else:
            alternatives[-1].append(symbol)
    if closer:
        raise ValueError(f"a {closer} is missing")
    return alternatives


def _number(sort: str, rng: Random) -> str:
    """The network sees only a number's sort, so a few of each will do."""
    choices: dict[str, list[object]] = {
        "id": [3, 7, 12, 1, 24, 38, 45, 5, 9, 102, rng.choice([*SMALL][1:10])],
        "few": [2, 3, 5, 10, 20, "two", "three", "five"],
        "rank": [*ORDINALS[1:4], "2nd", "3rd"],
        "size": [20, 35, 100, 150, 250, 300, 80, 120, 62.5, "a hundred"],
        "span": [1, 2, 5, 1.5, 0.5, 0.8, 2.5, "two", "one"],
        "score": [0.9, 0.75, ".8"],
        "percent": [90, 75, 80, 30],
        "degrees": [52.08, 3.95, -118.2, 1.25, 33.7, 4, 52, 103.85, 0.5, 120],
        "mmsi": [244123456],
    }
    return str(rng.choice(choices[sort]))
