"""Where a job's arithmetic runs: in this process, or under torchrun on several devices."""

import json
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from ..core.errors import DwellError
from ..core.progress import Progress
from ..models.san.snapshot import Snapshot
from .request import Request

if TYPE_CHECKING:
    from ..models.san.model import Model


@dataclass(frozen=True)
class Hardware:
    device: str = "auto"
    processes: int | None = None  # None is one for each GPU

    def describe(self) -> str:
        """Name the devices that it would train on. Raises if there is no such device."""
        from ..models.san import loop

        return f"{self._count()} × {loop.choose_device(self.device)}"

    def train(self, snapshot: Snapshot, request: Request, progress: Progress) -> "Model":
        from ..models.san import loop, retraining
        from ..models.san.model import Model

        if self._count() == 1:
            settings = retraining.Settings(request.epochs, request.seed)
            return retraining.run(snapshot, settings, loop.choose_device(self.device), progress)
        with tempfile.TemporaryDirectory(prefix="dwell-training-") as folder:
            given, trained, errors = (
                Path(folder, name) for name in ("snapshot", "model", "errors")
            )
            snapshot.save(given)
            command = [
                *(
                    sys.executable,
                    "-m",
                    "torch.distributed.run",
                    f"--nproc-per-node={self._count()}",
                ),
                *("--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1"),
                *("-m", "dwell.models.san", given, "--output", trained, "--json"),
                *(f"--device={self.device}", f"--seed={request.seed}"),
                *([f"--epochs={request.epochs}"] if request.epochs else []),
            ]
            with (
                errors.open("w") as log,
                subprocess.Popen(command, stdout=subprocess.PIPE, stderr=log) as run,
            ):
                try:
                    for line in run.stdout or ():
                        if line.startswith(b'["'):
                            progress(*json.loads(line))
                except BaseException:
                    run.terminate()
                    raise
            if run.returncode:
                lines = errors.read_text().splitlines()
                cause = next((line for line in lines if "Error:" in line), run.returncode)
                raise DwellError(f"torchrun failed ({cause}). Try --processes 1")
            return Model.from_bytes(trained.read_bytes())

    def _count(self) -> int:
        import torch

        return (
            self.processes or (self.device in ("auto", "cuda") and torch.cuda.device_count()) or 1
        )
