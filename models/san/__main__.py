"""Train from a snapshot file, with no database. It needs only torch, numpy and scikit-learn.

python -m dwell.models.san SNAPSHOT -o MODEL
torchrun --nproc-per-node gpu -m dwell.models.san SNAPSHOT -o MODEL
"""

import argparse
import json
import os
import sys
from pathlib import Path

import torch
from torch import distributed

from ...core.errors import ModelError
from . import loop, retraining
from .snapshot import Snapshot


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m dwell.models.san")
    parser.add_argument("snapshot", type=Path, help="from: dwellctl model snapshot")
    parser.add_argument(
        "-o", "--output", type=Path, required=True, help="for: dwellctl model import"
    )
    parser.add_argument("--epochs", type=int, help="run exactly so many")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--device", default="auto", help="auto, cpu, cuda or cuda:N")
    parser.add_argument("--json", action="store_true", help="print progress as lines of JSON")
    given = parser.parse_args()
    if not given.output.parent.is_dir():
        raise ModelError(f"{given.output} cannot be written. Give a name in a folder that exists.")

    device = loop.choose_device(given.device)
    if "RANK" in os.environ:  # set by torchrun
        if device.type == "cuda":
            device = torch.device("cuda", int(os.environ["LOCAL_RANK"]))
            torch.cuda.set_device(device)
        distributed.init_process_group("nccl" if device.type == "cuda" else "gloo")
    leads = os.environ.get("RANK", "0") == "0"

    def progress(stage: str, done: int, total: int) -> None:
        if leads and given.json:
            print(json.dumps([stage, done, total]), flush=True)
        elif leads and done == total:
            print(stage, file=sys.stderr)

    settings = retraining.Settings(given.epochs, given.seed)
    model = retraining.run(Snapshot.load(given.snapshot), settings, device, progress)
    if leads:
        given.output.write_bytes(model.to_bytes())
        print(f"Wrote {given.output}. Load it with: dwellctl model import", file=sys.stderr)
    if distributed.is_initialized():
        distributed.barrier()
        # One time in five, gloo's threads abort a process while the interpreter shuts down.
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(0)


if __name__ == "__main__":
    try:
        main()
    except (ModelError, OSError) as error:
        sys.exit(f"Error: {error}")
