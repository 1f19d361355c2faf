"""What answers hold, for OpenAPI and for empty tables. A test holds the answers to these."""

from typing import Any, NotRequired, get_args, get_type_hints

from typing_extensions import TypedDict  # pydantic needs this one before Python 3.12


class Error(TypedDict):
    error: str


class Mix(TypedDict):
    """Shares that add up to 1."""

    bounce: float
    shallow: float
    scan: float
    idle: float
    read: float
    long_read: float


class Range(TypedDict):
    """In the site's zone. Null is no bound."""

    since: str | None
    until: str | None


class Scope(Range):
    site: str


class Figures(TypedDict):
    """Times are in seconds and depth in pixels. A figure over no views is null."""

    views: int
    scored: int
    gated: int
    reading_now: int
    dwell_mean: float | None
    engaged_mean: float | None
    depth_mean: float | None
    modes: Mix | None
    modes_now: Mix | None


class Heading(TypedDict):
    url: str | None
    article_id: str | None
    title: str | None
    author: str | None
    section: str | None
    published_at: str | None


class Whole(Range, Figures):
    dwell_median: float | None
    engaged_median: float | None


class Summary(Scope, Whole):
    before: NotRequired[Whole]


class Article(Summary, Heading):
    recirculation: float | None
    modes_projected: Mix | None


class Entry(Figures):
    recirculation: float | None
    before: NotRequired[Figures]


class ListedArticle(Heading, Entry):
    pass


class Named(TypedDict):
    name: str | None


class Group(Named, Entry):
    pass


class Paged(Scope):
    sort: str
    total: int | None
    next_offset: int | None
    before: NotRequired[Range]


class Articles(Paged):
    articles: list[ListedArticle]
    pages: list[ListedArticle]


class Breakdown(Paged):
    by: str
    groups: list[Group]


class Timed(TypedDict):
    at: str


class Point(Timed, Figures):
    pass


class Series(Scope):
    interval: str
    points: list[Point]


class Reach(TypedDict):
    position: float
    reached: float | None


class Paragraph(Reach):
    text: str


class DropOff(Scope):
    url: str | None
    views: int
    curve: list[Reach]
    paragraphs: list[Paragraph]


class Standout(Heading, Figures):
    """The share of reads and long reads: the usual, and an estimate with 90% bounds."""

    screens: float
    read_usual: float
    read_estimate: float
    read_low: float
    read_high: float


class Standouts(Scope):
    judged: int
    gems: list[Standout]
    broken_promises: list[Standout]


class Open(Figures):
    """Of open views alone. `recent_*`, `modes_projected` and `trend` cover three hours."""

    top_source: str | None
    recent_views: int
    recent_gated: int
    modes_projected: Mix | None
    trend: list[int]


class OpenArticle(Heading, Open):
    pass


class Live(Scope, Open):
    reading_a_week_ago: int | None
    last_view_at: str | None
    articles: list[OpenArticle]
    pages: list[OpenArticle]


class Outcome(TypedDict):
    outcome: str
    meaning: str
    beacons: int
    last_at: str
    last_reason: str | None


class Stream(TypedDict):
    through: str
    lag_records: int | None
    lag_seconds: float | None
    expires_in_seconds: int | None
    lost_records: int | None
    cuts: int | None
    stalled: bool
    error: str | None
    problems: list[str]
    notes: list[str]


class Status(Scope):
    accepted: int
    crawlers: int
    refused: int
    stream: Stream
    set_aside: int | None
    outcomes: list[Outcome]
    without_site: list[Outcome]


class Job(TypedDict):
    job: int
    queued_at: str
    attempts: int
    stage: str | None
    done: int | None
    total: int | None


class Models(TypedDict):
    site: str
    models: list[dict[str, Any]]
    jobs: list[Job]


def blank_entry(answer: dict[str, Any], table: str) -> dict[str, Any]:
    """What an entry of one of the answer's lists would hold, with every value null."""
    with_lists = Articles, Breakdown, Series, DropOff, Standouts, Live, Status, Models
    shape = next(shape for shape in with_lists if shape.__required_keys__ <= answer.keys())
    (entry,) = get_args(get_type_hints(shape)[table])
    blank: dict[str, Any] = dict.fromkeys(getattr(entry, "__annotations__", ()))
    blank.pop("before", None)
    if "before" in answer:
        blank["before"] = dict.fromkeys(Figures.__annotations__)
    return blank
