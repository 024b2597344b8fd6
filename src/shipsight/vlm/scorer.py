"""A score for each box, from its crop's similarity to texts about ships and about other things."""

import cv2
import numpy as np
import torch
from scipy.optimize import minimize
from scipy.special import expit, log_expit
from transformers import AutoModel, AutoTokenizer

from shipsight.errors import ModelError
from shipsight.geometry import Array
from shipsight.scene import Scene
from shipsight.scene.pyramid import as_rgb
from shipsight.scene.scaled import surroundings
from shipsight.vlm.encoders import normalised, vision_tower
from shipsight.vlm.model import Vlm
from shipsight.vlm.pretrained import fetch, frozen

SHIPS = (
    *("a satellite image of a ship", "an aerial photo of a boat on the water", "a radar image of a ship at sea"),
    *("a cargo ship seen from above", "a bright white object on a black background"),
)
OTHERS = (
    *("a satellite image of buildings", "an aerial photo of a pier", "an aerial photo of land", "empty water"),
    *("clouds", "a radar image of a city", "grainy noise", "a rocky coast"),
)
UNCALIBRATED = {"": 0.0} | dict.fromkeys(SHIPS, 1 / len(SHIPS)) | dict.fromkeys(OTHERS, -1 / len(OTHERS))
MARGIN, MIN_SIDE, BATCH = 1.4, 32, 8
TEXT_TOKENS = 64  # SigLIP was trained on texts padded to this length
PRIOR_STRENGTH = 4


class Scorer:
    def __init__(self, vlm: Vlm, name: str | None = None) -> None:
        """The model's own scorer is calibrated. Another gives the odds that it was trained to give."""
        own = vlm.card.architecture.scorer
        name = name or own
        self.weights = (name == own and vlm.card.calibration) or UNCALIBRATED
        self._model = model = frozen(AutoModel, name, vlm.device)
        if not hasattr(model, "text_model"):
            raise ModelError(f"{name}: doesn't read text, so it can't score boxes. Name a CLIP or SigLIP model.")
        shared = [encoder.tower for encoder in vlm.encoders if encoder.spec.name == name]
        model.vision_model = shared[0] if shared else vision_tower(model, name)
        tokenizer = fetch(AutoTokenizer.from_pretrained, name, "tokenizer.json")
        texts = tokenizer([*self.weights][1:], padding="max_length", max_length=TEXT_TOKENS, return_tensors="pt")
        with torch.inference_mode():
            embedded = model.get_text_features(texts.input_ids.to(vlm.device)).pooler_output.float()
            self._texts = torch.nn.functional.normalize(embedded) * model.logit_scale.float().exp()
        del model.text_model

    def __call__(self, scene: Scene, hbb: Array) -> Array:
        return np.asarray(expit(self.similarities(scene, hbb) @ [*self.weights.values()]))

    @torch.inference_mode()
    def similarities(self, scene: Scene, hbb: Array) -> Array:
        """For each box: 1, and then its logit for each text less their mean."""
        rows, tower = [np.empty((0, len(self._texts)))], self._model.vision_model
        for at in range(0, len(hbb), BATCH):
            crops = np.stack([_crop(scene, box, tower.config.image_size) for box in hbb[at : at + BATCH]])
            embedded = self._model.get_image_features(normalised(crops, tower)).pooler_output.float()
            rows.append((torch.nn.functional.normalize(embedded) @ self._texts.T).cpu().numpy())
        logits = np.concatenate(rows)
        return np.column_stack([np.ones(len(hbb)), logits - logits.mean(axis=1, keepdims=True)])

    def calibrate(self, similarities: Array, is_ship: Array) -> None:
        """Logistic regression, held near a faint copy of the plain odds."""
        prior, signs = 0.2 * np.array([UNCALIBRATED.get(text, 0) for text in self.weights]), 2 * is_ship - 1.0
        strength = np.r_[0.5, np.full(len(prior) - 1, PRIOR_STRENGTH)]
        best = minimize(lambda w: strength @ (w - prior) ** 2 - log_expit(signs * (similarities @ w)).sum(), prior)
        self.weights = dict(zip(self.weights, best.x.round(4).tolist(), strict=True))


def _crop(scene: Scene, hbb: Array, pixels: int) -> Array:
    centre, side = (hbb[:2] + hbb[2:]) / 2, max(MARGIN * max(hbb[2:] - hbb[:2]), MIN_SIDE)
    pyramid, corner = surroundings(scene, centre, side / 2)
    return as_rgb(pyramid.view((*(centre - corner), side, side, 0), (pixels, pixels), border=cv2.BORDER_REPLICATE))
