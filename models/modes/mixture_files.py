"""Mixtures as files: dwell's JSON, and the scikit-learn pickle published with the paper."""

import io
import json
import pickle
from pathlib import Path
from typing import Any

import numpy as np

from ...core.errors import ModelError
from . import starter
from .measures import to_features
from .mixture import COMPONENTS, Mixture

MAX_BYTES = 1_000_000


def are_equal(one: Mixture, other: Mixture) -> bool:
    return to_json(one) == to_json(other)


def to_json(mixture: Mixture) -> dict[str, Any]:
    return {
        "modes": list(COMPONENTS),
        "weights": mixture.weights.tolist(),
        "means": mixture.means.tolist(),
        "covariances": mixture.covariances.tolist(),
    }


def from_json(document: Any) -> Mixture:
    keys = ("weights", "means", "covariances")
    if not isinstance(document, dict) or not {"modes", *keys} <= document.keys():
        raise ModelError("it needs the keys modes, weights, means and covariances")
    if sorted(document["modes"]) != sorted(COMPONENTS):
        raise ModelError(f"its modes must be {', '.join(COMPONENTS)}")
    listed = Mixture(*(np.array(document[key], dtype=np.float64) for key in keys))
    return _reordered(listed, [document["modes"].index(name) for name in COMPONENTS])


def read(path: Path) -> Mixture:
    """Read either format. Nothing that a pickle names is imported or called."""
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
        if len(content) > MAX_BYTES:
            raise ModelError(f"it is over {MAX_BYTES:,} bytes")
        if path.suffix.lower() == ".json":
            return from_json(json.loads(content))
        return _from_pickle(content)
    except OSError:
        raise
    except Exception as error:  # a damaged pickle can raise almost anything
        raise ModelError(
            f"{path} is not a mode model: {error}. Give the published pickle, or a .json file "
            "from: dwellctl modes show --json"
        ) from error


class _Inert:
    """Stands in for every class and function on the allow-list, and only keeps its state."""

    state: Any

    def __init__(self, *arguments: object) -> None:
        self.arguments = arguments

    def __setstate__(self, state: object) -> None:
        self.state = state


class _AllowListUnpickler(pickle.Unpickler):
    ALLOWED = frozenset(
        {
            "__builtin__.object",
            "copy_reg._reconstructor",
            "numpy.core.multiarray._reconstruct",
            "numpy.core.multiarray.scalar",
            "numpy.dtype",
            "numpy.ndarray",
            "sklearn.mixture.gaussian_mixture.GaussianMixture",
        }
    )

    def find_class(self, module: str, name: str) -> type:
        if f"{module}.{name}" not in self.ALLOWED:
            raise ModelError(f"it names {module}.{name}, which is not on the allow-list")
        # A class of its own, since a pickle can set attributes on what it is given.
        return type(name, (_Inert,), {})


def _from_pickle(content: bytes) -> Mixture:
    fitted = _AllowListUnpickler(io.BytesIO(content), encoding="latin1").load().state
    unnamed = Mixture(*(_array(fitted[key]) for key in ("weights_", "means_", "covariances_")))
    # A pickle's components have no names, so each mode takes the one nearest its Table 2 mean.
    distances = np.linalg.norm(to_features(starter.TABLE_2)[:, None] - unnamed.means, axis=2)
    nearest = distances.argmin(axis=1).tolist()
    if len(set(nearest)) < len(COMPONENTS):
        raise ModelError("its components do not match the five modes")
    return _reordered(unnamed, nearest)


def _array(pickled: _Inert) -> np.ndarray:
    _version, shape, dtype, fortran_order, data = pickled.state
    if (dtype.arguments[0], dtype.state[1]) != ("f8", "<"):
        raise ModelError("its arrays are not 64-bit floats")
    values = np.frombuffer(data.encode("latin1"), dtype="<f8")
    return values.reshape(shape, order="F" if fortran_order else "C")


def _reordered(mixture: Mixture, order: list[int]) -> Mixture:
    return Mixture(mixture.weights[order], mixture.means[order], mixture.covariances[order])
