"""Frozen SAM, prompted with boxes (Popeye, equations 11 to 14).

Its encoder takes seconds and sees 1,024 px. So ships are enlarged to one size and packed onto a sheet, which keeps
small ones sharp and has one pass serve them all.
"""

import threading

import numpy as np
import torch
from transformers import SamModel, image_utils

from shipsight.detection.outlines import Crop
from shipsight.geometry import Array
from shipsight.models.devices import default_device
from shipsight.vlm.pretrained import frozen

ACROSS, MARGIN, MARGIN_PIXELS = 5, 1.3, 8
LOGIT_STRIDE = 4
PROMPTS_A_CALL = 5  # the decoder holds a copy of the sheet's features for each


class Sam:
    batch = ACROSS**2

    def __init__(self, name: str) -> None:
        self._model = frozen(SamModel, name, default_device())
        self._sheet = self._model.config.vision_config.image_size
        self.side = self._sheet // ACROSS // LOGIT_STRIDE * LOGIT_STRIDE
        self._turn = threading.Lock()

    def frame(self, obb: Array) -> Array:
        side = max(obb[2:4]) * MARGIN + MARGIN_PIXELS
        return np.array([*obb[:2], side, side, obb[4]])

    @torch.inference_mode()
    def __call__(self, crops: list[Crop]) -> Array:
        model, side = self._model, self.side
        corners = np.array([(at % ACROSS, at // ACROSS) for at in range(len(crops))]) * side
        sheet = np.zeros((self._sheet, self._sheet, 3), np.float32)
        for (x, y), crop in zip(corners, crops, strict=True):
            sheet[y : y + side, x : x + side] = crop.pixels
        sheet = (sheet / 255 - image_utils.IMAGENET_DEFAULT_MEAN) / image_utils.IMAGENET_DEFAULT_STD
        reach = np.array([crop.box for crop in crops]) * side / 2
        boxes = torch.tensor(np.hstack([corners + side / 2 - reach, corners + side / 2 + reach]), device=model.device)
        with self._turn:
            seen = model.get_image_embeddings(torch.tensor(sheet).permute(2, 0, 1)[None].to(model.device, model.dtype))
            masks = [
                model(image_embeddings=seen, input_boxes=part[None].float(), multimask_output=False).pred_masks[0, :, 0]
                for part in boxes.split(PROMPTS_A_CALL)
            ]
        cell, logits = side // LOGIT_STRIDE, torch.cat(masks).float().cpu().numpy()
        return np.stack(
            [one[y : y + cell, x : x + cell] for one, (x, y) in zip(logits, corners // LOGIT_STRIDE, strict=True)]
        )
