"""Guessing an answer's next tokens from the training answers, so that the model can check several in one step."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

CONTEXT, MAX_LENGTH = 3, 24
MIN_COUNT, MIN_CHANCE = 3, 0.3


class Drafts:
    """Each row is `CONTEXT` tokens, the commonest next one, and how often in a thousand it is."""

    def __init__(self, rows: Sequence[Sequence[int]]) -> None:
        self.rows = [*{tuple(row[:CONTEXT]): row for row in rows}.values()]
        self._next = {tuple(context): (token, share / 1000) for *context, token, share in self.rows}

    @classmethod
    def learn(cls, rounds: Iterable[tuple[list[int], list[int]]]) -> "Drafts":
        """From questions and their whole answers."""
        counts: dict[tuple[int, ...], Counter[int]] = defaultdict(Counter)
        for question, answer in rounds:
            tokens = question[-CONTEXT:] + answer
            for at in range(CONTEXT, len(tokens)):
                counts[tuple(tokens[at - CONTEXT : at])][tokens[at]] += 1
        best = ((context, *seen.most_common(1)[0], seen.total()) for context, seen in counts.items())
        return cls([(*context, token, 1000 * n // total) for context, token, n, total in best if n >= MIN_COUNT])

    def guess(self, recent: Sequence[int], end: int) -> list[int]:
        tokens, chance = [*recent[-CONTEXT:]], 1.0
        while len(tokens) < CONTEXT + MAX_LENGTH:
            token, share = self._next.get(tuple(tokens[-CONTEXT:]), (end, 0))
            if token == end or (chance := chance * share) < MIN_CHANCE:
                break
            tokens.append(token)
        return tokens[CONTEXT:]
