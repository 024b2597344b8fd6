"""The network at work on one strip."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from shipsight.classification.framing import chip_frame, cut, whole_frame
from shipsight.classification.outputs import NON_SHIP, VIEWS, View, pool, split_maps
from shipsight.errors import ModelError
from shipsight.geometry import Array
from shipsight.models.folder import ClassifierCard, read_card
from shipsight.models.runtime import Network
from shipsight.scene.pyramid import Pyramid

MIRRORINGS = {"overhead": ((1, 1), (-1, -1)), "side": ((1, 1), (1, -1))}  # steps along y and x
MAYBE_SIDE = 0.2


class Sight(NamedTuple):
    """What the network made of a strip."""

    frame: Array
    viewpoint: View
    """Overhead or side: how the strip was cut."""
    views: dict[str, float]
    logits: dict[str, float]
    """For the types that are known from this viewpoint."""
    parts: dict[str, float]
    type_maps: dict[str, Array]


def softmax(logits: Array) -> Array:
    odds = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return odds / odds.sum(axis=-1, keepdims=True)


class Classifier:
    def __init__(self, folder: Path) -> None:
        self.card = read_card(folder, ClassifierCard)
        self._folder, self._network = folder, Network(folder / "network.onnx")
        if not self.card.views:
            raise ModelError(f"{folder}: its model.json lists no types. Copy the model folder again.")

    def look_at_picture(self, pyramid: Pyramid) -> Sight:
        """At a picture that one ship may fill, from above or from the side."""
        if "overhead" not in self.card.views:
            return self.look(pyramid, whole_frame(pyramid[0]), "side")
        above = self.look(pyramid, chip_frame(pyramid[0]), "overhead")
        if above.views["side"] < MAYBE_SIDE or "side" not in self.card.views:
            return above
        aside = self.look(pyramid, whole_frame(pyramid[0]), "side")
        return aside if max(above.views["side"], aside.views["side"]) > above.views["overhead"] else above

    def look(self, pyramid: Pyramid, frame: Array, viewpoint: View) -> Sight:
        """The mean of the network's maps over the strip as it lies and end for end."""
        card, strip, mirrorings = self.card, cut(pyramid, frame), MIRRORINGS[viewpoint]
        if viewpoint not in card.views:
            raise ModelError(f"{self._folder}: has learnt no types from {viewpoint}. Use another classifier.")
        each = [self._network(pixels=strip[None, ::y, ::x].copy())[0, :, ::y, ::x] for y, x in mirrorings]
        maps = np.stack(each).astype(float)
        if maps.shape[1] != len(VIEWS) + len(card.classes) + len(card.parts):
            raise ModelError(f"{self._folder}: its model.json doesn't fit its network. Copy the model folder again.")
        views, kinds, parts = (logits.mean(axis=0) for logits in pool(maps, len(card.classes)))
        _, (type_maps,), _ = split_maps(maps.mean(axis=0, keepdims=True), len(card.classes))
        known = {name: card.classes.index(name) for name in card.views[viewpoint]}
        return Sight(
            frame,
            viewpoint,
            dict(zip(VIEWS, softmax(views).tolist(), strict=True)),
            {name: float(kinds[row]) for name, row in known.items()},
            dict(zip(card.parts, ((1 + np.tanh(parts / 2)) / 2).tolist(), strict=True)),
            {name: type_maps[row] for name, row in known.items()},
        )

    def probabilities(self, sight: Sight, surprise: dict[str, float] | None = None) -> dict[str, float]:
        """Calibrated, likeliest first. `surprise` is taken off each type's logit. What radar takes is left out."""
        logits = np.array([*sight.logits.values()]) / self.card.temperature.get(sight.viewpoint, 1)
        logits -= [(surprise or {}).get(name, 0) for name in sight.logits]
        shares = softmax(logits) * (sight.views["overhead"] + sight.views["side"] + 1e-3 * sight.views["radar"])
        odds = dict(zip(sight.logits, shares.tolist(), strict=True))
        odds[NON_SHIP] = odds.get(NON_SHIP, 0) + sight.views["none"] * (sight.views["radar"] < 0.5)
        return dict(sorted(odds.items(), key=lambda item: -item[1]))
