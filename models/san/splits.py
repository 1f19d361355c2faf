"""Which of a snapshot's views serve which purpose in a run."""

from dataclasses import dataclass

import numpy as np

from .snapshot import MIN_VIEWS, Snapshot

HELD_OUT_SHARE = 0.15
MAX_HELD_OUT = 50_000
VALIDATION_SHARE = 0.1
MAX_VALIDATION = 20_000


@dataclass(frozen=True)
class Split:
    """Positions in the snapshot's views."""

    held_out: np.ndarray  # the most recent to be learned, on which the candidate is judged
    earlier: np.ndarray  # the others to be learned
    # SAN sees only the views of articles that have something to read:
    training: np.ndarray
    validation: np.ndarray  # whole articles where possible, since most to come will be new
    kept_back: np.ndarray  # those held out or for validation
    replay: np.ndarray  # those learned in earlier runs

    @classmethod
    def of(
        cls, snapshot: Snapshot, judged_before: np.ndarray | None, chance: np.random.Generator
    ) -> "Split":
        """Split a snapshot. `judged_before` has the ids of the live model's own held-out views."""
        views = snapshot.views
        to_learn = snapshot.fresh | snapshot.full
        # The live model can be judged fairly only on views that it has not seen, or did not then.
        fair = snapshot.fresh.copy()
        if snapshot.full and judged_before is not None:
            fair |= np.isin(views.id, judged_before)
        count = min(MAX_HELD_OUT, max(1, int(HELD_OUT_SHARE * to_learn.sum())))
        pool = fair if fair.sum() >= HELD_OUT_SHARE * MIN_VIEWS else to_learn
        held_out = np.flatnonzero(pool)[-count:]
        earlier = np.setdiff1d(np.flatnonzero(to_learn), held_out)

        readable = views.corpus.readable[views.article]
        usable = earlier[readable[earlier]]
        wanted = min(MAX_VALIDATION, int(VALIDATION_SHARE * len(usable)))
        article = views.article[usable]
        sizes = np.bincount(article, minlength=1)
        # An article that would be much of the validation set on its own is left to training.
        candidates = chance.permutation(np.flatnonzero((sizes > 0) & (sizes <= wanted / 5)))
        validating = np.isin(article, candidates[np.cumsum(sizes[candidates]) <= wanted])
        if validating.sum() < wanted / 2:
            validating = chance.permutation(len(usable)) < wanted
        return cls(
            held_out=held_out,
            earlier=earlier,
            training=usable[~validating],
            validation=usable[validating],
            kept_back=np.append(usable[validating], held_out[readable[held_out]]),
            replay=np.flatnonzero(~to_learn & readable),
        )
