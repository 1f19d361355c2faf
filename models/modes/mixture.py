"""Reading modes: a rule for bounces, and a Gaussian mixture's posterior for the other five."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from ...core.errors import ModelError
from ...core.modes import MODES
from .measures import FEATURES, Floats, Measures

COMPONENTS = MODES[1:]


@dataclass(frozen=True, eq=False)
class Mixture:
    """One full-covariance component for each of COMPONENTS, in that order."""

    weights: Floats  # (5,)
    means: Floats  # (5, 6)
    covariances: Floats  # (5, 6, 6)

    def __post_init__(self) -> None:
        k, d = len(COMPONENTS), len(FEATURES)
        for name, shape in ("weights", (k,)), ("means", (k, d)), ("covariances", (k, d, d)):
            values = getattr(self, name)
            if values.shape != shape:
                raise ModelError(f"its {name} have the shape {values.shape}, not {shape}")
            if not (np.abs(values) < 1e6).all():
                raise ModelError(f"its {name} are not all finite numbers under a million")
        if self.weights.min() <= 0 or abs(self.weights.sum() - 1) > 0.01:
            raise ModelError("its weights must be positive and add up to 1")
        symmetric = np.allclose(self.covariances, self.covariances.swapaxes(1, 2))
        if not symmetric or np.linalg.eigvalsh(self.covariances).min() < 1e-12:
            raise ModelError("its covariances must be symmetric and positive definite")

    def posteriors(self, views: Measures, gated: ArrayLike = False) -> Floats:
        """Each view's probability of each of MODES, (views, 6). Unscored views get NaNs."""
        scored = views.complete & ~np.asarray(gated, dtype=bool)
        stayed = scored & ~views.bounced
        result = np.full((len(scored), len(MODES)), np.nan)
        result[scored] = np.eye(len(MODES))[0]
        result[stayed, 0] = 0
        result[stayed, 1:] = self.responsibilities(views.features()[stayed])
        return result

    def responsibilities(self, features: Floats) -> Floats:
        # Written out because importing scikit-learn would double a worker's memory.
        whitening, log_priors = self._factors
        whitened = (features - self.means[:, None]) @ whitening  # (5, views, 6)
        log_joint = log_priors - 0.5 * np.einsum("knd,knd->nk", whitened, whitened)
        joint = np.exp(log_joint - log_joint.max(axis=1, keepdims=True))
        return joint / joint.sum(axis=1, keepdims=True)

    @cached_property
    def _factors(self) -> tuple[np.ndarray, np.ndarray]:
        cholesky = np.linalg.cholesky(self.covariances)
        half_log_determinants = np.log(cholesky.diagonal(axis1=1, axis2=2)).sum(axis=1)
        return np.linalg.inv(cholesky).swapaxes(1, 2), np.log(self.weights) - half_log_determinants
