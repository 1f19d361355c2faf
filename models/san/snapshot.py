"""Everything that a training run needs, as one file of plain arrays."""

import json
import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ...core.errors import ModelError
from .ragged import Ragged
from .text import Corpus
from .views import Views

FORMAT = 1
MIN_VIEWS = 100  # to learn from, in one run


@dataclass(frozen=True)
class Snapshot:
    views: Views  # oldest first
    fresh: np.ndarray  # whether the live model has yet to learn from each
    full: bool  # start afresh, rather than from the live model
    live: bytes  # the live model; empty if there is none
    about: dict[str, Any]  # plain JSON, which the trained model's report carries on

    def save(self, path: Path) -> None:
        arrays: dict[str, Any] = {name: getattr(self.views, name) for name in Views.ARRAYS}
        for name, part in {**vars(self.views.corpus), "contexts": self.views.contexts}.items():
            pieces = vars(part) if isinstance(part, Ragged) else {"": part}
            arrays |= {f"{name}.{piece}": array for piece, array in pieces.items()}
        header = json.dumps({"format": FORMAT, "full": self.full, "about": self.about})
        with path.open("wb") as file:
            np.savez(
                file,
                header=header,
                fresh=self.fresh,
                live=np.frombuffer(self.live, np.uint8),
                **arrays,
            )

    @classmethod
    def load(cls, path: Path) -> "Snapshot":
        def part(name: str) -> Any:
            if f"{name}." in file:
                return file[f"{name}."]
            return Ragged(file[f"{name}.values"], file[f"{name}.sizes"])

        try:
            with path.open("rb") as source, np.lib.npyio.NpzFile(source) as file:
                header = json.loads(str(file["header"]))
                if header["format"] > FORMAT:
                    raise ModelError(f"{path} is from a newer dwell. Upgrade dwellctl.")
                corpus = Corpus(*map(part, Corpus.__dataclass_fields__))
                views = Views(corpus, part("contexts"), *(file[name] for name in Views.ARRAYS))
                return cls(
                    views, file["fresh"], header["full"], file["live"].tobytes(), header["about"]
                )
        except (zipfile.BadZipFile, LookupError, ValueError) as error:
            raise ModelError(
                f"{path} is not a whole snapshot. Write one with: dwellctl model snapshot"
            ) from error
