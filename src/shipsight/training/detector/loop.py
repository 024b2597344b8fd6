"""The training loop. Each network has its own thread, and both stop when the time is spent."""

import math
import os
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch
from torch import nn

from shipsight.files import staged
from shipsight.training.detector.bank import Bank
from shipsight.training.detector.dense_task import DenseTask
from shipsight.training.detector.refiner_task import RefinerTask
from shipsight.training.detector.samples import Sampler
from shipsight.training.muon import Muon
from shipsight.training.settings import CHECKPOINT_SECONDS

WARM_UP_STEPS = 100
MUON_RATE, ADAM_RATE = 0.008, 0.002


class Learner:
    """One network with its task and optimisers."""

    def __init__(self, network: nn.Module, task: DenseTask | RefinerTask, device: torch.device) -> None:
        self.network, self.task, self.device = network, task, device
        inner = {name: weight for name, weight in network.named_parameters() if weight.ndim == 4 and "head" not in name}
        rest = [weight for name, weight in network.named_parameters() if name not in inner]
        self.optimisers = [
            Muon(inner.values(), MUON_RATE, weight_decay=0.03),
            torch.optim.AdamW(rest, ADAM_RATE, betas=(0.9, 0.99), weight_decay=0.02, fused=True),
        ]
        self.steps, self.recent_loss = 0, math.nan
        self.lock = threading.Lock()

    def step(self, rate: float) -> None:
        with self.lock:
            loss = self.task.loss(self.network, self.device)
            self.network.zero_grad()
            loss.backward()
            if not nn.utils.clip_grad_norm_(self.network.parameters(), 5.0).isfinite():
                return
            self.steps += 1
            for optimiser in self.optimisers:
                optimiser.param_groups[0]["lr"] = optimiser.defaults["lr"] * rate * min(1, self.steps / WARM_UP_STEPS)
                optimiser.step()
            known = self.recent_loss if math.isfinite(self.recent_loss) else loss.item()
            self.recent_loss = known + (loss.item() - known) / min(self.steps, 200)

    def state(self) -> dict[str, Any]:
        optimisers = [optimiser.state_dict() for optimiser in self.optimisers]
        return {"network": self.network.state_dict(), "optimisers": optimisers, "steps": self.steps}

    def restore(self, state: dict[str, Any]) -> None:
        self.network.load_state_dict(state["network"])
        self.steps = state["steps"]
        for optimiser, saved in zip(self.optimisers, state["optimisers"], strict=True):
            optimiser.load_state_dict(saved)


def fit(
    networks: nn.ModuleDict,
    sampler: Sampler,
    *,
    seconds: float,
    rate: float,
    checkpoint: Path,
    device: torch.device,
    seed: int,
    report: Callable[[str], None],
) -> None:
    """Train `networks` in place until `seconds` are spent, counting those that `checkpoint` already holds."""
    saved: dict[str, Any] = torch.load(checkpoint, map_location=device) if checkpoint.exists() else {"seconds": 0.0}
    networks.to(device, memory_format=torch.channels_last).train()  # type: ignore[call-overload]
    banks = Bank(30_000), Bank(6_000)
    rngs = np.random.default_rng([seed, int(saved["seconds"])]).spawn(2)
    learners = {
        "dense": Learner(networks["dense"], DenseTask(sampler, *banks, rngs[0]), device),
        "refiner": Learner(networks["refiner"], RefinerTask(sampler, *banks, rngs[1]), device),
    }
    for name in learners.keys() & saved.keys():
        learners[name].restore(saved[name])
    start, stop = time.monotonic() - saved["seconds"], threading.Event()

    def run(learner: Learner) -> None:
        torch.set_num_threads(max(1, (os.cpu_count() or 2) // 2))
        torch.set_flush_denormal(True)
        while not stop.is_set() and (left := 1 - (time.monotonic() - start) / seconds) > 0:
            learner.step(rate * min(1, left / 0.8 + 0.005))
            time.sleep(0.0001)  # lets a checkpoint take the lock

    def save() -> None:
        spent = min(time.monotonic() - start, seconds)
        with learners["dense"].lock, learners["refiner"].lock, staged(checkpoint) as draft:
            torch.save({"seconds": spent} | {name: learner.state() for name, learner in learners.items()}, draft)
        losses = (f"{name} loss {one.recent_loss:.3f} at step {one.steps}" for name, one in learners.items())
        report(f"{spent / 60:.1f} of {seconds / 60:g} min: {', '.join(losses)}")

    cv2.setNumThreads(1)
    sys.setswitchinterval(0.0005)  # each thread needs the interpreter briefly but often
    with ThreadPoolExecutor(len(learners)) as pool:
        running = [pool.submit(run, learner) for learner in learners.values()]
        try:
            while not wait(running, CHECKPOINT_SECONDS, FIRST_EXCEPTION).done:
                save()
        finally:
            stop.set()
        for future in running:
            future.result()
    save()
