"""The schema. `migrations/` builds it, and a test holds the two equal."""

from sqlalchemy import (
    ARRAY,
    REAL,
    BigInteger,
    Boolean,
    Column,
    Date,
    DateTime,
    Double,
    ForeignKey,
    Identity,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Numeric,
    PrimaryKeyConstraint,
    SmallInteger,
    Table,
    Text,
    UniqueConstraint,
    Uuid,
    func,
    text,
)
from sqlalchemy.dialects.postgresql import CIDR, JSONB

from ..core.modes import MODES
from .totals.counters import HISTOGRAMS, SUMS

# The `site_id` of what belongs to no one site.
NO_SITE = 0

metadata = MetaData(
    naming_convention={
        "pk": "%(table_name)s_pkey",
        "fk": "%(table_name)s_%(column_0_name)s_fkey",
        "ix": "%(table_name)s_%(column_0_name)s_idx",
        "uq": "%(table_name)s_%(column_0_N_name)s_key",
    }
)


def _time(name: str, *, nullable: bool = True) -> Column:
    return Column(name, DateTime(timezone=True), nullable=nullable)


def _created_at() -> Column:
    return Column("created_at", DateTime(timezone=True), nullable=False, server_default=func.now())


_EPOCH = text("'1970-01-01 00:00:00+00'::timestamp with time zone")

# One row, written by the first migration.
installation = Table(
    "installation",
    metadata,
    Column("reader_key", LargeBinary, nullable=False),
    # Stamped on each view as it is written, and advanced by each training snapshot.
    Column("generation", Integer, nullable=False, server_default="1"),
    # No view that was last seen before this is still marked visible.
    Column("closed_before", DateTime(timezone=True), nullable=False, server_default=_EPOCH),
    # Advanced by each correction. See corrections/epochs.py.
    Column("epoch", Integer, nullable=False, server_default="0"),
)

sites = Table(
    "sites",
    metadata,
    Column("id", Integer, Identity(), primary_key=True),
    Column("name", Text, nullable=False, unique=True),
    Column("timezone", Text, nullable=False),
    _time("pruned_before"),  # views that started earlier live on only in the rollups
    Column("excluded_paths", ARRAY(Text), nullable=False, server_default="{}"),
    _time("zone_changed_at"),  # set until the rollups' days have been counted in the new zone
    Column("ignored_parameters", ARRAY(Text), nullable=False, server_default="{}"),
    Column("excluded_networks", ARRAY(CIDR), nullable=False, server_default="{}"),
    # The starts of pruned days whose finest totals are gone. See corrections/pruned_totals.py.
    Column("blurred_days", ARRAY(DateTime(timezone=True)), nullable=False, server_default="{}"),
)

hosts = Table(
    "hosts",
    metadata,
    Column("host", Text, primary_key=True),
    Column("site_id", ForeignKey(sites.c.id), nullable=False),
    Column("fetch_origin", Text),  # where its articles' text is fetched from; null for nowhere
    _time("fetched_at"),
)

feeds = Table(
    "feeds",
    metadata,
    Column("site_id", ForeignKey(sites.c.id), primary_key=True),
    Column("url", Text, primary_key=True),
    _time("asked_at"),
    Column("digests", Text),  # of each story, as it last gave them
    Column("problem", Text),  # why it could not be read, when it was last asked for
)

tokens = Table(
    "tokens",
    metadata,
    Column("id", Integer, Identity(), primary_key=True),
    Column("digest", LargeBinary, nullable=False, unique=True),
    Column("site_ids", ARRAY(Integer)),  # null for every site
    Column("writes", Boolean, nullable=False),
    Column("name", Text),
    _time("link_until"),  # set while it is a sign-in link that has not been used
    _time("signed_in_at"),
    Column("parent_id", ForeignKey("tokens.id", ondelete="CASCADE")),  # the token that signed it in
    _created_at(),
)

imports = Table(
    "imports",
    metadata,
    Column("id", Integer, Identity(), primary_key=True),
    Column("site_id", ForeignKey(sites.c.id), nullable=False),
    Column("kind", Text, nullable=False),  # "views" or "articles"
    Column("files", ARRAY(Text), nullable=False),
    Column("timezone", Text, nullable=False),  # in which its times were read
    _time("earliest"),  # of its views' starts
    _time("latest"),
    Column("rows", BigInteger),  # that it stored; null until it has ended
    _created_at(),
)

articles = Table(
    "articles",
    metadata,
    Column("id", BigInteger, Identity(), primary_key=True),
    Column("site_id", ForeignKey(sites.c.id), nullable=False),
    # The names that it is shown under. All that lead to it are in `article_names`.
    Column("url", Text),  # null while it is known only by its CMS id
    Column("cms_id", Text),
    Column("title", Text),
    Column("author", Text),
    # With no byline it has one empty name, under which a breakdown counts it.
    Column("authors", ARRAY(Text), nullable=False, server_default='{""}'),
    Column("section", Text),
    _time("published_at"),
    Column("tags", ARRAY(Text)),
    Column("text", Text),
    Column("image", Text),
    # See publishers/described.py for these three.
    Column("origins", JSONB, nullable=False, server_default="{}"),
    Column("headlines", JSONB, nullable=False, server_default="[]"),
    Column("ballot", JSONB, nullable=False, server_default="{}"),
    Column("fetch_after", DateTime(timezone=True), server_default=func.now()),  # null for never
    Column("fetch_attempts", Integer, nullable=False, server_default="0"),
    Column("import_id", Integer),  # that created it
    UniqueConstraint("site_id", "cms_id"),
    Index(
        "articles_to_fetch",
        "site_id",
        "fetch_after",
        postgresql_where=text("fetch_after IS NOT NULL"),
    ),
    Index("articles_broken", "site_id", postgresql_where=text("right(url, 9) = '#(broken)'")),
)

article_names = Table(
    "article_names",
    metadata,
    Column("site_id", Integer, primary_key=True),
    Column("kind", Text, primary_key=True),  # see article_names.Kind
    Column("name", Text, primary_key=True),
    Column("article_id", ForeignKey(articles.c.id, ondelete="CASCADE"), nullable=False, index=True),
)

# Articles that no name leads to any more, until their views have been moved or deleted.
retired_articles = Table(
    "retired_articles",
    metadata,
    Column("article_id", ForeignKey(articles.c.id, ondelete="CASCADE"), primary_key=True),
    Column("site_id", Integer, nullable=False),
    Column("target", BigInteger),  # that it is merged into; null if it is removed
    Column("urls", ARRAY(Text)),  # that led to it, if it is removed
    _created_at(),
)

# What an import of articles wrote over, so that it can be undone.
replaced_values = Table(
    "replaced_values",
    metadata,
    Column("import_id", ForeignKey(imports.c.id, ondelete="CASCADE"), primary_key=True),
    Column("article_id", BigInteger, primary_key=True),
    Column("before", JSONB, nullable=False),
)

# What was removed, so that a replay does not bring it back. See corrections/removals.py.
removals = Table(
    "removals",
    metadata,
    Column("id", Integer, Identity(), primary_key=True),
    _time("at", nullable=False),
    Column("digests", LargeBinary, nullable=False),
)

# `views` and `rollups` have no foreign keys: each check would lock a popular article's row.
views = Table(
    "views",
    metadata,
    Column("id", Uuid, primary_key=True),
    Column("article_id", BigInteger, nullable=False),
    _time("started_at", nullable=False),
    _time("seen_at"),  # when its highest beacon came; null if imported
    Column("dwell", Double, nullable=False),
    Column("engaged", Double),
    Column("site_id", Integer, nullable=False),
    Column("seq", Integer, nullable=False),
    Column("generation", Integer, nullable=False),
    Column("depth", Integer),
    Column("top", Integer),
    Column("viewport", Integer),
    Column("length", Integer),
    Column("relative_depth", REAL),
    Column("speed", REAL),
    Column("normalized_engagement", REAL),
    *(Column(mode, REAL) for mode in MODES),
    Column("mode_model", Integer),  # the mixture's version; null if unscored
    Column("visible", Boolean, nullable=False),  # as last heard, until it has long been silent
    Column("gated", Boolean, nullable=False),
    Column("reader", Uuid),  # a keyed hash
    Column("device", Text),
    Column("source", Text),
    Column("referrer", Text),  # a host, or an article's URL on the same site
    Column("traits", JSONB),
    Column("from_article", BigInteger),  # the one that the referrer names, unless it is this one
    Column("dimensions", JSONB),  # those with no column of their own. See core/dimensions.py.
    Column("import_id", Integer),
    Index("views_by_start", "site_id", "started_at"),
    Index("views_open", "seen_at", "article_id", postgresql_where=text("visible")),
)

# The views that are not visible, by their start, in quarters of an hour and in the site's days.
# See counters.Tier.
rollups = Table(
    "rollups",
    metadata,
    Column("article_id", BigInteger, nullable=False),  # 0 for all
    Column("segment", BigInteger, nullable=False),  # 0 for all
    _time("starts_at", nullable=False),
    *(Column(name, BigInteger, nullable=False) for name in SUMS),
    Column("site_id", Integer, nullable=False),
    Column("tier", SmallInteger, nullable=False),
    Column("pruned", Boolean, nullable=False),  # whether the views that it counts are gone
    *(Column(name, Numeric, nullable=False) for name in HISTOGRAMS),
    # Pruned views are counted apart for each import, so that it can still be undone. 0 otherwise.
    Column("import_id", Integer, nullable=False, server_default="0"),
    PrimaryKeyConstraint(
        "site_id", "tier", "starts_at", "article_id", "segment", "pruned", "import_id"
    ),
    Index("rollups_by_article", "article_id", "starts_at"),
    # Or a month's days would lie scattered among its quarters, each on a page of its own.
    postgresql_partition_by="LIST (tier)",
)

# Each combination of dimensions that a view has had, and each value of one that is rolled up alone.
segments = Table(
    "segments",
    metadata,
    Column("site_id", Integer, primary_key=True),
    Column("id", BigInteger, primary_key=True),  # a hash of the rest
    Column("device", Text),
    Column("source", Text),
    Column("referrer", Text),
    Column("traits", JSONB),
    Column("dimensions", JSONB),
)

# What the collectors did with beacons, by the hour.
tallies = Table(
    "tallies",
    metadata,
    _time("hour", nullable=False),
    Column("site_id", Integer, nullable=False),
    Column("outcome", Text, nullable=False),
    Column("count", BigInteger, nullable=False),
    _time("last_at", nullable=False),
    Column("last_reason", Text),
    PrimaryKeyConstraint("hour", "site_id", "outcome"),
)

# Readers who were erased, so that a replay or an import does not bring them back.
forgotten = Table(
    "forgotten",
    metadata,
    Column("reader", Uuid, primary_key=True),
    _time("at", nullable=False),
)

# The sources, referring hosts and traits that beacons have been allowed to name.
labels = Table(
    "labels",
    metadata,
    Column("site_id", Integer, primary_key=True),
    Column("kind", Text, primary_key=True),
    Column("name", Text, primary_key=True),
)

# How many new articles and labels beacons have asked for, by the UTC day.
allowances = Table(
    "allowances",
    metadata,
    Column("site_id", Integer, primary_key=True),
    Column("kind", Text, primary_key=True),
    Column("day", Date, primary_key=True),
    Column("asked", BigInteger, nullable=False),
)

# Kafka records, or parts of them, that could not be stored as views.
set_aside = Table(
    "set_aside",
    metadata,
    Column("id", BigInteger, Identity(), primary_key=True),
    Column("digest", LargeBinary, nullable=False, unique=True),
    Column("record", LargeBinary, nullable=False),
    Column("reason", Text, nullable=False),
    _created_at(),
)

# How far each of the topic's partitions is stored, with no gap. See stream/kafka/positions.py.
stream_positions = Table(
    "stream_positions",
    metadata,
    Column("topic", Text, primary_key=True),
    Column("partition", Integer, primary_key=True),
    Column("topic_id", Text),  # null where the broker gives none
    Column("next_offset", BigInteger, nullable=False),
    Column("last_timestamp", BigInteger),  # of the record before it, in milliseconds
    _time("moved_at", nullable=False),
    Column("seen_end", BigInteger, nullable=False),  # of the log, which tells what a cut has cost
)

# What Kafka has lost of the topic.
stream_losses = Table(
    "stream_losses",
    metadata,
    Column("id", BigInteger, Identity(), primary_key=True),
    Column("topic", Text, nullable=False),
    Column("partition", Integer, nullable=False),
    Column("kind", Text, nullable=False),  # "expired" or "cut"
    Column("records", BigInteger, nullable=False),  # that were never stored, as far as is known
    _created_at(),
)

models = Table(
    "models",
    metadata,
    Column("site_id", Integer, primary_key=True),
    Column("kind", Text, primary_key=True),
    Column("version", Integer, primary_key=True),
    Column("report", JSONB, nullable=False),
    Column("content", LargeBinary),  # null once its weights have made room for newer ones
    _created_at(),
    Column("live", Boolean, nullable=False, server_default="false"),
    Column("pinned", Boolean, nullable=False, server_default="false"),  # chosen by an operator
    Index("models_live", "site_id", "kind", unique=True, postgresql_where=text("live")),
)

jobs = Table(
    "jobs",
    metadata,
    Column("id", BigInteger, Identity(), primary_key=True),
    Column("site_id", Integer, nullable=False),
    Column("kind", Text, nullable=False),
    Column("request", JSONB, nullable=False),
    Column("scheduled", Boolean, nullable=False),  # or else a command asked for it
    Column("attempts", Integer, nullable=False, server_default="0"),
    Column("host", Text),  # that took it last
    Column("progress", JSONB),
    Column("outcome", JSONB),  # null until it has ended
    _created_at(),
    _time("ended_at"),
)
