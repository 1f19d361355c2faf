"""A network with its vocabularies and optimizer: everything that one run hands to the next."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor

from .batches import Vocabularies
from .network import Network
from .views import Views
from .vocabulary import Vocabulary

LEARNING_RATE = 1e-3
L2 = 1e-6

CAPACITIES = {"words": 50_000, "readers": 100_000, "labels": 10_000}
# With fewer sightings, a row would learn only noise.
_SIGHTINGS = {"words": 3, "readers": 3, "labels": 3}


@dataclass
class Learner:
    network: Network
    vocabularies: Vocabularies
    # Adam's moments, by the name of each parameter.
    moments: dict[str, dict[str, Tensor]]

    @classmethod
    def new(cls, network: Network) -> "Learner":
        return cls(network, Vocabularies(**{n: Vocabulary(c) for n, c in CAPACITIES.items()}), {})

    def make_room(self, views: Views, spreads: dict[str, float]) -> None:
        """Give rows to the views' new words, readers and labels, drawn with these spreads."""
        corpus = views.corpus
        seen = {
            "words": np.append(corpus.units.values, corpus.titles.values),
            "readers": views.reader,
            "labels": np.append(
                corpus.labels.take(views.article).values, views.contexts.take(views.context).values
            ),
        }
        grown = {}
        for name, vocabulary in self.vocabularies._asdict().items():
            grown[name], rows = vocabulary.grown(seen[name], _SIGHTINGS[name])
            table, size = getattr(self.network.embed, name), len(grown[name])
            first = torch.randn(len(rows), table.shape[1]) * spreads[name]
            setattr(
                self.network.embed, name, torch.nn.Parameter(_with_rows(table, size, rows, first))
            )
            if moments := self.moments.get(f"embed.{name}"):
                # From a variance of zero, Adam's first steps would be many times too long.
                usual = moments["exp_avg_sq"].mean(dim=0).cpu()
                moments["exp_avg_sq"] = _with_rows(moments["exp_avg_sq"], size, rows, usual)
                # Momentum left from the last run would move rows that this one has no views for.
                moments["exp_avg"] = torch.zeros(size, table.shape[1])
        self.vocabularies = Vocabularies(**grown)

    def forget(self, readers: np.ndarray) -> int:
        """Take out these readers' rows, and return how many there were."""
        known = self.vocabularies.readers
        kept = ~np.isin(known.keys, readers)
        rows = torch.as_tensor(np.append(True, kept))
        embed, moments = self.network.embed, self.moments.get("embed.readers", {})
        embed.readers = torch.nn.Parameter(embed.readers.detach()[rows])
        moments |= {name: moments[name][rows] for name in moments if name != "step"}
        left = Vocabulary(known.capacity, known.keys[kept], known.usage[kept])
        self.vocabularies = self.vocabularies._replace(readers=left)
        return int((~kept).sum())

    def optimizer(self, device: torch.device) -> torch.optim.Adam:
        """Adam, working on `moments` in place, with the network moved to the device."""
        self.network.to(device)
        adam = torch.optim.Adam(
            self.network.parameter_groups(), LEARNING_RATE, weight_decay=L2, fused=True
        )
        for name, parameter in self.network.named_parameters():
            stored = self.moments.get(name, {})
            self.moments[name] = {key: value.to(device) for key, value in stored.items()}
            adam.state[parameter] = self.moments[name]
        return adam

    def state(self) -> dict[str, Any]:
        """Tensors in plain containers, copied to the CPU."""

        def copied(tensors: dict[str, Tensor]) -> dict[str, Tensor]:
            return {name: tensor.detach().to("cpu", copy=True) for name, tensor in tensors.items()}

        return {
            "weights": copied(self.network.state_dict()),
            "moments": {name: copied(moments) for name, moments in self.moments.items()},
            "vocabularies": {
                name: {"keys": torch.tensor(table.keys), "usage": torch.tensor(table.usage)}
                for name, table in self.vocabularies._asdict().items()
            },
        }

    @classmethod
    def from_state(cls, network: Network, state: dict[str, Any]) -> "Learner":
        vocabularies = {}
        for name, table in state["vocabularies"].items():
            vocabularies[name] = Vocabulary(
                CAPACITIES[name], table["keys"].numpy(), table["usage"].numpy()
            )
            setattr(network.embed, name, torch.nn.Parameter(state["weights"][f"embed.{name}"]))
        network.load_state_dict(state["weights"])
        return cls(network, Vocabularies(**vocabularies), state["moments"])

    def rewind(self, state: dict[str, Any]) -> None:
        """Go back to an earlier state of this same run."""
        self.network.load_state_dict(state["weights"])
        for name, moments in self.moments.items():
            for key, value in moments.items():
                value.copy_(state["moments"][name].get(key, torch.zeros(())))


def _with_rows(table: Tensor, size: int, rows: np.ndarray, values: Tensor) -> Tensor:
    table = torch.nn.functional.pad(table.detach().cpu(), (0, 0, 0, size - len(table)))
    table[torch.as_tensor(rows)] = values
    return table
