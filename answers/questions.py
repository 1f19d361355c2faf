"""What can be asked, as people write it: the source of API parameters and CLI options."""

import dataclasses
import functools
import inspect
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Annotated, Any

DEFAULT_LIMIT = 20
MAX_LIMIT = 10_000

MEASURES = (
    "views, reading_now, dwell_mean, engaged_mean, depth_mean, recirculation, reads or a mode"
)
BREAKDOWNS = "section, author, source, referrer, device or trait."
INTERVALS = "quarter, hour, day, week or month. The default suits the range."


def _optional(meaning: str, default: Any = None) -> Any:
    return field(default=default, metadata={"help": meaning})


@dataclass(frozen=True)
class Question:
    """A range, and filters that all must pass. An empty text asks for those with no such value."""

    since: str | None = _optional(
        "An ISO time, a span such as 24h, today, yesterday, last7days, or all."
    )
    until: str | None = _optional("The same, and left out of the range. The default is now.")
    q: str | None = _optional("Words of the headline.")
    section: str | None = _optional("Only this section.")
    author: str | None = _optional("Only this author, alone or in a joint byline.")
    published_since: str | None = _optional("Only articles published since then, such as today.")
    device: str | None = _optional("Only views on desktop, mobile, tablet or other.")
    source: str | None = _optional("Only views from this source, such as search.")
    referrer: str | None = _optional("Only views from this host.")
    trait: list[str] | None = field(
        default=None, metadata={"help": "Only readers with NAME=VALUE. It can be repeated."}
    )


@dataclass(frozen=True)
class Page:
    sort: str = _optional(f"{MEASURES}.", "views")
    limit: int = _optional(f"How many to list, up to {MAX_LIMIT:,}.", DEFAULT_LIMIT)
    offset: int = _optional("How many to pass over first.", 0)


def _parameters(kind: type, describe: Callable[[str], Any]) -> list[inspect.Parameter]:
    """A dataclass's fields as keyword parameters, annotated with what `describe` makes of each."""
    return [
        inspect.Parameter(
            given.name,
            inspect.Parameter.KEYWORD_ONLY,
            default=given.default,
            annotation=Annotated[given.type, describe(given.metadata["help"])],
        )
        for given in dataclasses.fields(kind)
    ]


def spread(describe: Callable[[str], Any]) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """A decorator, after which a function takes its Question's and its Page's fields one by one."""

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
                arguments[name] = kind(**{p.name: arguments.pop(p.name) for p in spread_out[name]})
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
