"""Fitting the mixture to an installation's own views, so that the modes keep their meaning.

Plain EM does not keep it. Real views lie on a surface and include forgotten tabs, and the last
hundredths of likelihood come from spending a component on those oddities. So EM starts at the
current model, is held near it by views drawn from it, and stops once it gains little.
"""

import warnings

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.mixture import GaussianMixture

from ...core.errors import ModelError
from ...core.progress import Progress, silent, tracked
from .measures import BOUNCE_SECONDS, FEATURES, Floats, from_features, to_features
from .mixture import COMPONENTS, Mixture

MIN_VIEWS = 2_000
COMPONENT_COUNTS = range(1, 20)
COVARIANCE_TYPES = ("full", "tied", "diag", "spherical")

_ANCHORS_A_MODE = (100, 400, 1_600)  # starts take turns, in case a light hold is too light
_TOLERANCE = 0.01  # log-likelihood a view
_JITTER = 0.25  # how far a further start's means lie from the current ones, in standard deviations
_MAX_DRIFT = 3  # doublings of any typical measure
_ENOUGH_TO_JUDGE = 30  # views of a mode, to see where they go


def fit(
    features: Floats, current: Mixture, starts: int, seed: int = 0, progress: Progress = silent
) -> Mixture:
    """The likeliest fit whose components still match the current model's.

    Raises ModelError, with the reason, if there is none.
    """
    _require_enough(features)
    chance = np.random.default_rng(seed)
    fits = []
    for start in tracked(progress, "Fitting", range(starts)):
        anchors = _anchors(current, _ANCHORS_A_MODE[start % len(_ANCHORS_A_MODE)], chance)
        jitter = _draw(current, 1, chance) - current.means
        estimator = GaussianMixture(
            len(COMPONENTS),
            tol=_TOLERANCE,
            init_params="random_from_data",  # the cheapest, since the next three replace it
            weights_init=current.weights / current.weights.sum(),
            means_init=current.means + (_JITTER * jitter if start else 0),
            precisions_init=np.linalg.inv(current.covariances),
        )
        fits.append(_run(estimator, np.concatenate([features, anchors])))
    fits.sort(key=lambda estimator: -estimator.score(features))
    mixtures = [_as_mixture(estimator, features) for estimator in fits]
    mismatches = [_mismatch(mixture, current, features) for mixture in mixtures]
    if all(mismatches):
        raise ModelError(
            f"The fit is declined, since its components do not match the modes: {mismatches[0]}. "
            "Keep the live model, or try again when there are more views."
        )
    return mixtures[mismatches.index(None)]


def compare(
    features: Floats, starts: int, seed: int = 0, progress: Progress = silent
) -> dict[str, list[float]]:
    """The paper's Figure 2: each covariance type's BIC at each of COMPONENT_COUNTS."""
    _require_enough(features)
    scores: dict[str, list[float]] = {kind: [] for kind in COVARIANCE_TYPES}
    for count in tracked(progress, "Comparing", COMPONENT_COUNTS):
        for kind in COVARIANCE_TYPES:
            estimator = GaussianMixture(
                count, covariance_type=kind, n_init=starts, random_state=seed
            )
            scores[kind].append(float(_run(estimator, features).bic(features)))
    return scores


def _require_enough(features: Floats) -> None:
    if len(features) < MIN_VIEWS:
        raise ModelError(
            f"There are too few views to fit modes: {len(features):,} are settled and not bounces, "
            f"and it takes {MIN_VIEWS:,}. Keep the live model until there are more."
        )


def _draw(mixture: Mixture, count: int, chance: np.random.Generator) -> Floats:
    """So many from each component in turn."""
    parts = zip(mixture.means, mixture.covariances, strict=True)
    return np.concatenate([chance.multivariate_normal(*p, count, method="cholesky") for p in parts])


def _anchors(mixture: Mixture, count: int, chance: np.random.Generator) -> Floats:
    """Drawn views whose speed is their depth over their dwell, as a real one's is.

    Otherwise a component could tell them from real views, and fit them alone.
    """
    depth, dwell, engaged, relative_depth, _, normalized = (
        from_features(_draw(mixture, count, chance)).clip(min=0).T
    )
    dwell = dwell.clip(min=BOUNCE_SECONDS)
    values = depth, dwell, engaged, relative_depth, 60 * depth / dwell, normalized
    return to_features(np.column_stack(values))


def _run(estimator: GaussianMixture, features: Floats) -> GaussianMixture:
    # A start that runs out of steps is still a fit, and is judged like the others.
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return estimator.fit(features)


def _as_mixture(estimator: GaussianMixture, features: Floats) -> Mixture:
    # Counted on real views alone, or the anchors would make a rare mode common.
    counts = 1 + estimator.predict_proba(features).sum(axis=0)
    return Mixture(
        counts / counts.sum(), np.asarray(estimator.means_), np.asarray(estimator.covariances_)
    )


def _mismatch(fitted: Mixture, current: Mixture, features: Floats) -> str | None:
    drift = np.abs(fitted.means - current.means)
    if drift.max() > _MAX_DRIFT:
        mode, feature = np.unravel_index(drift.argmax(), drift.shape)
        was, now = (from_features(m.means)[mode, feature] for m in (current, fitted))
        measure = FEATURES[feature].replace("_", " ")
        return f"the typical {measure} of {COMPONENTS[mode]} would go from {was:,.1f} to {now:,.1f}"
    before, after = (m.responsibilities(features).argmax(axis=1) for m in (current, fitted))
    for mode, name in enumerate(COMPONENTS):
        become = np.bincount(after[before == mode], minlength=len(COMPONENTS))
        if become.sum() >= _ENOUGH_TO_JUDGE and become.argmax() != mode:
            return f"more {name} views would become {COMPONENTS[become.argmax()]} than stay {name}"
    return None
