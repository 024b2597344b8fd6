"""The training loop, on one process or under `accelerate launch`. It goes through the stages as the time is spent."""

import logging
import math
import time
from collections import defaultdict
from pathlib import Path
from typing import Any, Literal

import numpy as np
import torch
from accelerate import Accelerator
from torch import Tensor, nn
from torch.nn import functional

from shipsight.files import staged
from shipsight.training.settings import CHECKPOINT_SECONDS, Settings
from shipsight.training.vlm.guidance import Guide
from shipsight.training.vlm.packs import Packer
from shipsight.training.vlm.preset import Preset
from shipsight.training.vlm.priming import Primer
from shipsight.vlm.network import Network

Stage = Literal["priming", "stage one", "stage two"]
WARM_UP_STEPS = 25
FULL_RATE_INPUTS = 200  # a layer of the projector with more inputs learns more slowly in proportion
PRIMED_RATE, GENTLE_RATE = 0.03, 0.3
GUIDANCE_WEIGHT, TYPES_WEIGHT = 0.5, 0.3

log = logging.getLogger(__name__)


class Objective(nn.Module):
    def __init__(self, network: Network, primer: Primer, packer: Packer, preset: Preset) -> None:
        super().__init__()
        self.network, self.primer, self.packer, self._pack_tokens = network, primer, packer, preset.pack_tokens
        self._guide = Guide(network, preset.guided_layers) if preset.guided_layers else None

    def forward(self, stage: Stage, rng: np.random.Generator) -> tuple[Tensor, dict[str, float]]:
        """The loss, and its parts to report."""
        network = self.network
        if stage == "priming":
            parts = self.primer(network.projector, rng)
            return torch.stack([*parts.values()]).sum(), {name: part.item() for name, part in parts.items()}
        pack = self.packer.pack(self._pack_tokens, stage == "stage one", rng)
        visual = network.projector(pack.features, pack.maps)
        hidden, seen = network(pack.stretch, visual)[pack.before], [visual[at] for at in pack.images]
        cells = pack.cells.where(pack.cells < network.projector.architecture.grid**2, -1).to(hidden.device)
        logits = network.logits(hidden, seen, [], cells)
        losses = functional.cross_entropy(logits, pack.targets.to(hidden.device), reduction="none")
        sources = self.packer.sources
        parts = {sources[at].name: losses[pack.sources == at].mean().item() for at in pack.sources.unique().tolist()}
        if self._guide:
            looking = self._guide.loss(pack.before, pack.about, pack.cells >= 0)
            losses, parts["attention"] = losses + GUIDANCE_WEIGHT * looking, looking.mean().item()
        if network.shortcuts:
            logits = network.shortcuts.point(hidden, seen)
            pointing = functional.cross_entropy(logits, cells, ignore_index=-1, reduction="none")
            losses, parts["pointer"] = losses + pointing, (pointing.sum() / (cells >= 0).sum().clamp(min=1)).item()
        loss = losses.sum() / (len(pack.stretch.tokens) / 2)
        if self.primer.has_types:
            types = self.primer.pictures(network.projector, rng)["types"]
            loss, parts["types"] = loss + TYPES_WEIGHT * types, types.item()
        return loss, parts


def _rates(name: str, weight: Tensor, primed: bool) -> dict[Stage, float]:
    """A parameter's share of the learning rate in each stage."""
    if name.startswith("network.language"):
        is_lora = name.endswith((".up", ".down"))
        return {"priming": 0, "stage one": float(is_lora), "stage two": 1 if is_lora else GENTLE_RATE}
    rate = min(1, FULL_RATE_INPUTS / weight.shape[-1]) if name.endswith("weight") and "projector" in name else 1
    later = PRIMED_RATE if primed and (".pooling." in name or ".gist." in name) else 1
    later *= GENTLE_RATE if ".cells." in name or ".write." in name else 1
    return {"priming": rate * (8 if ".gist." in name else 3), "stage one": rate * later, "stage two": rate * later}


def fit(objective: Objective, preset: Preset, settings: Settings, checkpoint: Path, accelerator: Accelerator) -> None:
    """Train in place until the minutes are spent, counting those that `checkpoint` already holds."""
    tuned = {name: weight for name, weight in objective.named_parameters() if weight.requires_grad}
    groups, priming = defaultdict(list), preset.priming * objective.primer.has_work * (not settings.start)
    for name, weight in tuned.items():
        groups[tuple(_rates(name, weight, bool(priming or settings.start)).items())].append(weight)
    optimiser = torch.optim.AdamW(
        [{"params": weights, "rates": dict(rates)} for rates, weights in groups.items()], betas=(0.9, 0.98), fused=True
    )
    saved: dict[str, Any] = {"seconds": 0.0, "steps": {}}
    if checkpoint.exists():
        saved = torch.load(checkpoint, map_location="cpu")
        objective.load_state_dict(saved["weights"], strict=False)
        optimiser.load_state_dict(saved["optimiser"])
    objective.network.projector.train()
    model = accelerator.prepare(objective)
    rng = np.random.default_rng([settings.seed, int(saved["seconds"]), accelerator.process_index])
    total, steps, recent = 60 * settings.minutes, saved["steps"], defaultdict(list)
    aligning = preset.alignment * any(source.aligns for source in objective.packer.sources) * (not settings.start)
    start, last_saved, spent = time.monotonic() - saved["seconds"], saved["seconds"], saved["seconds"]

    while (done := spent / total) < 1:
        stage: Stage = "priming" if done < priming else "stage one" if done < priming + aligning else "stage two"
        steps[stage] = steps.get(stage, 0) + 1
        along = done / priming if stage == "priming" else (done - priming) / (1 - priming)
        rate = settings.rate * preset.rate * min(1, steps[stage] / WARM_UP_STEPS) * (1 + math.cos(math.pi * along)) / 2
        for group in optimiser.param_groups:
            group["lr"] = rate * group["rates"][stage]
        optimiser.zero_grad()
        for _ in range(preset.packs):
            loss, parts = model(stage, rng)
            accelerator.backward(loss / preset.packs)
            for name, value in parts.items():
                recent[name].append(value)
        if nn.utils.clip_grad_norm_(tuned.values(), 1.0, foreach=True).isfinite():
            optimiser.step()
        clock = torch.tensor(time.monotonic() - start, device=accelerator.device)
        spent = accelerator.reduce(clock, "mean").item()  # so that every process takes the same decisions
        if accelerator.is_main_process and (spent - last_saved > CHECKPOINT_SECONDS or spent >= total):
            state = {"seconds": spent, "steps": steps, "weights": tuned, "optimiser": optimiser.state_dict()}
            with staged(checkpoint) as draft:
                torch.save(state, draft)
            losses = ", ".join(f"{name} {np.mean(values):.3f}" for name, values in sorted(recent.items()))
            log.info("%.1f of %g min, %s, step %d: %s", spent / 60, settings.minutes, stage, steps[stage], losses)
            last_saved = spent
            recent.clear()
