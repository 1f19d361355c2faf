"""Anyone can send a beacon, so an article is described as most of its latest views describe it."""

import functools
import zlib
from typing import NamedTuple

import msgspec

VOTERS = 9
_IN_A_ROW = 5
# On a quiet article, so many views within this time outvote the older ones.
_FEWEST_RECENT, _RECENT_SECONDS = 3, 3600

# A checksum for each field of a description, or 0 where none is given.
Marks = tuple[int, ...]


class Vote(NamedTuple):
    started_at: float
    view: int
    marks: Marks


@functools.lru_cache(maxsize=20_000)
def marks_of(*fields: object) -> Marks:
    return tuple(zlib.crc32(msgspec.json.encode(field)) if field else 0 for field in fields)


class Ballot(msgspec.Struct, gc=False):
    agreed: Marks | None = None  # None until it is taken from the stored description
    votes: list[Vote] = msgspec.field(default_factory=list)  # the oldest first

    def is_settled_on(self, marks: Marks) -> bool:
        """Whether further views that say this can change nothing, and need not be counted."""
        if self.agreed is None or len(self.votes) < VOTERS:
            return not any(marks)
        return not any(marks) or all(map(self._agrees, {marks, *(v.marks for v in self.votes)}))

    def takes(self, vote: Vote) -> bool:
        """A view has one vote. A tab that has long been open, or a replay, comes too late."""
        if own := next((old for old in self.votes if old.view == vote.view), None):
            return own.marks != vote.marks
        return len(self.votes) < VOTERS or vote.started_at > self.votes[0].started_at

    def cast(self, vote: Vote) -> list[int]:
        """Count a vote, and return the positions of the fields that it has won."""
        if not self.takes(vote):
            return []
        others = (old for old in self.votes if old.view != vote.view)
        self.votes = sorted([*others, vote])[-VOTERS:]
        agreed = self.agreed or (0,) * len(vote.marks)
        won = [
            field
            for field, (mark, held) in enumerate(zip(vote.marks, agreed, strict=True))
            if mark not in (0, held) and self._wins(field, mark, held)
        ]
        self.agreed = tuple(vote.marks[n] if n in won else held for n, held in enumerate(agreed))
        return won

    def since(self, field: int) -> float:
        """When the first of these views came that gave the field its agreed value."""
        agreed = self.agreed or ()
        return min(vote.started_at for vote in self.votes if vote.marks[field] == agreed[field])

    def _agrees(self, marks: Marks) -> bool:
        pairs = zip(marks, self.agreed or marks, strict=True)
        return all(mark in (0, held) for mark, held in pairs)

    def _wins(self, field: int, mark: int, held: int) -> bool:
        """The more views there are, the surer it must be, or a minority would win by luck."""

        def tally(votes: list[Vote]) -> tuple[int, int]:
            given = [vote.marks[field] for vote in votes]
            return given.count(mark), sum(other in (0, held) for other in given)

        in_favour, against = tally(self.votes)
        if len(self.votes) < VOTERS and in_favour >= against + bool(held):
            return True
        earliest = self.votes[-1].started_at - _RECENT_SECONDS
        recent = [vote for vote in self.votes if vote.started_at > earliest]
        in_favour, against = tally(recent)
        in_a_row = tally(self.votes[-_IN_A_ROW:])[0] == _IN_A_ROW
        return in_a_row or (in_favour >= _FEWEST_RECENT and in_favour >= 3 * against)
