"""Training one network with AdamW, until the time is spent."""

import logging
import math
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch

from shipsight.files import staged
from shipsight.training.settings import CHECKPOINT_SECONDS, Settings

log = logging.getLogger(__name__)

WARM_UP_STEPS = 80


def fit(
    network: torch.nn.Module,
    batch_loss: Callable[[np.random.Generator], torch.Tensor],
    rate: float,
    settings: Settings,
    checkpoint: Path,
    device: torch.device,
) -> None:
    """Train in place, counting the seconds that `checkpoint` already holds."""
    network.to(device, memory_format=torch.channels_last).train()  # type: ignore[call-overload]
    weights = [weight for weight in network.parameters() if weight.requires_grad]
    groups: list[dict[str, Any]] = [
        {"params": [weight for weight in weights if weight.ndim > 1], "weight_decay": 0.05},
        {"params": [weight for weight in weights if weight.ndim <= 1], "weight_decay": 0},
    ]
    optimiser = torch.optim.AdamW(groups, betas=(0.9, 0.99), fused=True)
    spent, steps, seconds = 0.0, 0, settings.minutes * 60
    if checkpoint.exists():
        saved = torch.load(checkpoint, map_location=device)
        network.load_state_dict(saved["network"])
        optimiser.load_state_dict(saved["optimiser"])
        spent, steps = saved["seconds"], saved["steps"]
    rng = np.random.default_rng([settings.seed, steps])
    torch.set_flush_denormal(True)
    start = time.monotonic() - spent
    while spent < seconds:
        losses, pause = [], min(spent + CHECKPOINT_SECONDS, seconds)
        while spent < pause:
            steps += 1
            decay = (1 + math.cos(math.pi * spent / seconds)) / 2
            for group in optimiser.param_groups:
                group["lr"] = rate * settings.rate * min(1, steps / WARM_UP_STEPS) * decay
            loss = batch_loss(rng)
            optimiser.zero_grad()
            loss.backward()
            torch.nn.utils.clip_grad_norm_(weights, 5.0)
            optimiser.step()
            losses.append(loss.item())
            spent = time.monotonic() - start
        with staged(checkpoint) as draft:
            state = {"network": network.state_dict(), "optimiser": optimiser.state_dict()}
            torch.save(state | {"seconds": spent, "steps": steps}, draft)
        log.info("%.1f of %g min: loss %.3f at step %d", spent / 60, settings.minutes, np.mean(losses), steps)
