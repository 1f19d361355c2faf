"""The rows of the paper's Table 3. A set's name is its groups of features, joined by +."""

from collections.abc import Container, Iterable

TEXT = ("lda", "tune", "difficulty", "sentiment", "sig")

_FROM_TEXT = (
    "",
    "+lda",
    "+tune",
    "+lda+tune",
    "+difficulty",
    "+sentiment",
    "+difficulty+sentiment",
    "+sig",
    "+difficulty+sentiment+sig",
    "+text",
)
_AFTER_PUBLICATION = ("+audience", "+dwell", "+engagement", "+audience+engagement+text")

# `length` is in words. The paper's `baseline` also has the height on screen, which a draft lacks.
SERVABLE = tuple(f"length{more}" for more in _FROM_TEXT)
TABLE_3 = ("length", *(f"baseline{more}" for more in _FROM_TEXT + _AFTER_PUBLICATION))


def possible(names: Iterable[str], available: Container[str]) -> dict[str, list[str]]:
    """The groups of each set that can be made. `text` is whichever of TEXT there are."""
    text = "+".join(group for group in TEXT if group in available)
    sets = {name: name.replace("text", text).split("+") for name in names}
    return {name: groups for name, groups in sets.items() if all(g in available for g in groups)}
