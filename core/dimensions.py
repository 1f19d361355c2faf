"""What views can be grouped and filtered by. To add a dimension, declare it in ALL.

The collector, the store, imports, exports, the API, the CLI and the pages all read it from there.
"""

import enum
from dataclasses import dataclass


class Kept(enum.Enum):
    """Where a dimension's value is stored, and how it is rolled up."""

    ON_ARTICLE = enum.auto()
    # In a column of `views`, rolled up in every combination.
    IN_COLUMN = enum.auto()
    # In `views.dimensions`, rolled up in every combination. For those with few values.
    COMBINED = enum.auto()
    # In `views.dimensions`, rolled up by itself for the site's days. For those with many values,
    # whose combinations would take a rollup for every view. Those are answered from the views.
    ALONE = enum.auto()


@dataclass(frozen=True)
class Limit:
    """How many new values beacons may bring to a site in a day. The rest become "other"."""

    plural: str
    a_day: int


@dataclass(frozen=True)
class Dimension:
    name: str  # in `by=`, as a filter, and in beacons and files
    kept: Kept
    label: str  # of its filter, in the dashboard
    meaning: str  # beside its breakdown
    help: str  # of its parameter and its option
    limit: Limit | None = None
    default: str | None = None  # never stored, so it also holds for views from before it existed
    in_beacon: bool = False  # whether a beacon gives it, under its name


SECTION = Dimension("section", Kept.ON_ARTICLE, "Section", "", "Only this section.")
AUTHOR = Dimension(
    "author",
    Kept.ON_ARTICLE,
    label="Author",
    meaning="A joint byline counts in full for each of its authors.",
    help="Only this author, alone or in a joint byline.",
)
SOURCE = Dimension(
    "source",
    Kept.IN_COLUMN,
    label="Source",
    meaning="A campaign's name where the link had one, or else the kind of site that referred "
    "the reader.",
    help="Only views from this source, such as search.",
    limit=Limit("sources", 5_000),
)
REFERRER = Dimension(
    "referrer",
    Kept.IN_COLUMN,
    label="Referring host",
    meaning="The host of the page that readers came from.",
    help="Only views from this host.",
    limit=Limit("referring hosts", 20_000),
)
DEVICE = Dimension(
    "device",
    Kept.IN_COLUMN,
    label="Device",
    meaning="As the browser describes itself.",
    help="Only views on desktop, mobile, tablet or other.",
)
# A view has several, each a name and a value, so its filter can be repeated.
TRAIT = Dimension(
    "trait",
    Kept.IN_COLUMN,
    label="Readers with",
    meaning="What your site says of its readers. A view counts once for each of its traits.",
    help="Only readers with NAME=VALUE. It can be repeated.",
)
PLATFORM = Dimension(
    "platform",
    Kept.COMBINED,
    label="Platform",
    meaning="Where the page was shown: the web, unless its tag or its beacon names another.",
    help="Only views on this platform, such as web.",
    limit=Limit("platforms", 20),
    default="web",
    in_beacon=True,
)

ALL = {each.name: each for each in (SECTION, AUTHOR, SOURCE, REFERRER, DEVICE, TRAIT, PLATFORM)}

# What `views.dimensions` holds for one view.
Values = dict[str, str] | None


def that_are(*kept: Kept) -> list[Dimension]:
    return [dimension for dimension in ALL.values() if dimension.kept in kept]


def of_views() -> list[Dimension]:
    return that_are(Kept.IN_COLUMN, Kept.COMBINED, Kept.ALONE)


def without_column() -> list[Dimension]:
    """Those in `views.dimensions`."""
    return that_are(Kept.COMBINED, Kept.ALONE)
