"""The one training loop, for SAN and its rivals, on one device or on several."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import torch
from torch import distributed
from torch.nn.parallel import DistributedDataParallel

from ...core.errors import ModelError
from ...core.progress import Progress
from .batches import Batcher
from .learner import Learner
from .network import Network
from .views import Views

BATCH = 1024


def choose_device(name: str) -> torch.device:
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    kind, _, number = name.partition(":")
    if kind not in ("cpu", "cuda") or not (number or "0").isdigit():
        raise ModelError(f"There is no device {name}. Choose auto, cpu, cuda or cuda:N.")
    if kind == "cuda" and int(number or 0) >= torch.cuda.device_count():
        raise ModelError(
            f"torch sees no GPU {name}. Install a CUDA build of it, or pass --device cpu"
        )
    return torch.device(name)


def predict(network: Network, batcher: Batcher, views: Views) -> np.ndarray:
    network.eval()
    with torch.no_grad(), _precision(batcher.device):
        outputs = [
            network(batcher.cut(views[at : at + BATCH])) for at in range(0, len(views), BATCH)
        ]
    return torch.cat([*outputs, torch.empty(0, device=batcher.device)]).double().cpu().numpy()


@dataclass(frozen=True)
class Schedule:
    """Stop when so many steps, and two epochs, have brought no better score."""

    patience_steps: int
    most_steps: int
    most_epochs: int  # or as many as `most_steps` takes, on a small site


class Loop:
    """Under torchrun, every process makes the same calls and gets the same results."""

    def __init__(
        self,
        learner: Learner,
        batcher: Batcher,
        views: Views,
        targets: np.ndarray,
        seed: int,
        progress: Progress,
    ) -> None:
        self._learner, self._batcher, self._progress = learner, batcher, progress
        self._views, self.targets = views, targets.astype(np.float32)
        self._chance = np.random.default_rng(seed)
        self._optimizer = learner.optimizer(batcher.device)
        self._rates = [group["lr"] for group in self._optimizer.param_groups]
        self._module: torch.nn.Module = learner.network
        self._rank, self._processes = 0, 1
        if distributed.is_initialized():
            self._rank, self._processes = distributed.get_rank(), distributed.get_world_size()
            self._module = DistributedDataParallel(learner.network)

    def fit(
        self,
        draw: Callable[[], np.ndarray],
        score: Callable[[], float],
        schedule: Schedule,
        exactly: int | None,
    ) -> tuple[int, int]:
        """Train on each draw of views and go back to the lowest score, or run `exactly` so many.

        Returns the epochs kept and the epochs run.
        """
        if exactly is not None:
            for epoch in range(1, exactly + 1):
                self.epoch(draw(), f"Epoch {epoch} of {exactly}")
            return exactly, exactly
        best, best_epoch, best_state = score(), 0, self._learner.state()
        epoch = 0
        while True:
            chosen, epoch = draw(), epoch + 1
            self.epoch(chosen, f"Epoch {epoch}")
            if (latest := score()) < best:
                best, best_epoch, best_state = latest, epoch, self._learner.state()
            steps = len(chosen) // BATCH + 1
            stale = epoch - best_epoch >= max(2, schedule.patience_steps / steps)
            if stale or epoch >= max(schedule.most_epochs, schedule.most_steps / steps):
                self._learner.rewind(best_state)
                return best_epoch, epoch

    def epoch(self, chosen: np.ndarray, stage: str, pace: tuple[float, float] = (1, 1)) -> None:
        """Train for one epoch. `pace` scales the learning rates, at its start and at its end."""
        self._module.train()
        done = 0
        for rows in self._shuffled(chosen):
            for group, rate in zip(self._optimizer.param_groups, self._rates, strict=True):
                group["lr"] = rate * (pace[0] + (pace[1] - pace[0]) * done / len(chosen))
            self.step(rows[self._rank :: self._processes])
            self._progress(stage, done := done + len(rows), len(chosen))

    def step(self, rows: np.ndarray) -> None:
        batch = self._batcher.cut(self._views[rows])
        targets = torch.as_tensor(self.targets[rows]).to(self._batcher.device, non_blocking=True)
        with _precision(self._batcher.device):
            error = self._module(batch) - targets
        loss = error.square().mean() + self._learner.network.penalty(batch)  # (14)
        self._optimizer.zero_grad()
        loss.backward()
        self._optimizer.step()

    def predict(self, views: Views) -> np.ndarray:
        outputs = np.zeros(len(views))
        share = slice(self._rank, None, self._processes)
        outputs[share] = predict(self._learner.network, self._batcher, views[share])
        if self._processes == 1:
            return outputs
        shared = torch.as_tensor(outputs, device=self._batcher.device)
        distributed.all_reduce(shared)
        return shared.cpu().numpy()

    def _shuffled(self, chosen: np.ndarray) -> Iterator[np.ndarray]:
        if len(chosen) >= self._processes:
            yield from np.array_split(
                self._chance.permutation(chosen), math.ceil(len(chosen) / BATCH)
            )


def _precision(device: torch.device) -> torch.autocast:
    # bfloat16 has the range of float32, so the loss needs no scaling.
    mixed = device.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.autocast(device.type, torch.bfloat16, enabled=mixed)
