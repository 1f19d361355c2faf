"""What can be asked, as people write it: the source of API parameters and CLI options."""

import functools
import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Annotated, Any, Self

from ..core import dimensions

DEFAULT_LIMIT = 20
MAX_LIMIT = 10_000

MEASURES = (
    "views, reading_now, dwell_mean, engaged_mean, depth_mean, recirculation, reads or a mode"
)
BREAKDOWNS = "{} or {}.".format(", ".join([*dimensions.ALL][:-1]), [*dimensions.ALL][-1])
INTERVALS = "quarter, hour, day, week or month. The default suits the range."


# For each of a question's or a page's parameters: its type, its default and its meaning.
Parameters = dict[str, tuple[Any, Any, str]]


def _text(meaning: str) -> tuple[Any, Any, str]:
    return str | None, None, meaning


@dataclass(frozen=True)
class Question:
    """A range, and filters that all must pass. An empty text asks for those with no such value."""

    since: str | None = None
    until: str | None = None
    q: str | None = None
    published_since: str | None = None
    filters: Mapping[str, Any] = field(default_factory=dict)  # by the dimension's name

    @staticmethod
    def parameters() -> Parameters:
        return {
            "since": _text("An ISO time, a span such as 24h, today, yesterday, last7days, or all."),
            "until": _text("The same, and left out of the range. The default is now."),
            "q": _text("Words of the headline."),
            "published_since": _text("Only articles published since then, such as today."),
            **{name: _text(dimension.help) for name, dimension in dimensions.ALL.items()},
            "trait": (list[str] | None, None, dimensions.TRAIT.help),
        }

    @classmethod
    def of(cls, **given: Any) -> Self:
        """Make a question from any of its `parameters`."""
        filters = {name: given.pop(name, None) for name in dimensions.ALL}
        return cls(**given, filters={n: v for n, v in filters.items() if v not in (None, [])})

    def arguments(self) -> dict[str, Any]:
        """What `of` would make it from."""
        return {name: value for name, value in vars(self).items() if name != "filters"} | {
            **self.filters
        }


@dataclass(frozen=True)
class Page:
    sort: str = "views"
    limit: int = DEFAULT_LIMIT
    offset: int = 0

    @classmethod
    def parameters(cls) -> Parameters:
        return {
            "sort": (str, cls.sort, f"{MEASURES}."),
            "limit": (int, cls.limit, f"How many to list, up to {MAX_LIMIT:,}."),
            "offset": (int, cls.offset, "How many to pass over first."),
        }

    @classmethod
    def of(cls, **given: Any) -> Self:
        return cls(**given)


def _parameters(kind: Any, describe: Callable[[str], Any]) -> list[inspect.Parameter]:
    return [
        inspect.Parameter(
            name,
            inspect.Parameter.KEYWORD_ONLY,
            default=default,
            annotation=Annotated[annotation, describe(meaning)],
        )
        for name, (annotation, default, meaning) in kind.parameters().items()
    ]


def spread(describe: Callable[[str], Any]) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """A decorator, after which a function takes its Question and its Page part by part.

    Each parameter is annotated with what `describe` makes of its meaning.
    """

    def decorate(function: Callable[..., Any]) -> Callable[..., Any]:
        signature = inspect.signature(function)
        given = signature.parameters
        kinds = {
            name: p.annotation for name, p in given.items() if p.annotation in (Question, Page)
        }
        spread_out = {name: _parameters(kind, describe) for name, kind in kinds.items()}

        @functools.wraps(function)
        def gathering(**arguments: Any) -> Any:
            for name, kind in kinds.items():
                arguments[name] = kind.of(
                    **{p.name: arguments.pop(p.name) for p in spread_out[name]}
                )
            return function(**arguments)

        flat = [
            each.replace(kind=inspect.Parameter.KEYWORD_ONLY)
            for name, parameter in given.items()
            for each in spread_out.get(name, [parameter])
        ]
        vars(gathering)["__signature__"] = signature.replace(parameters=flat)
        gathering.__annotations__ = {parameter.name: parameter.annotation for parameter in flat}
        return gathering

    return decorate
