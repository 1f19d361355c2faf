"""Split rollups by segment, and add what the dashboard, erasure, pruning and forecasts keep."""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects import postgresql

revision = "0002"
down_revision = "0001"

_TIME = sa.DateTime(timezone=True)


def upgrade() -> None:
    _replace_rollups()
    _add_columns()
    _add_tables()


def _replace_rollups() -> None:
    # `schema.upgrade` counts them afresh from the views.
    op.drop_table("rollups")
    sums = (
        "views scored gated bodiless led_on dwell_ms engaged_views engaged_ms depth_views depth_px "
        "log_screens bounce shallow scan idle read long_read"
    )
    op.create_table(
        "rollups",
        sa.Column("article_id", sa.BigInteger()),
        sa.Column("segment", sa.BigInteger()),
        sa.Column("starts_at", _TIME),
        *(sa.Column(name, sa.BigInteger(), nullable=False) for name in sums.split()),
        sa.Column("site_id", sa.Integer()),
        sa.Column("tier", sa.SmallInteger()),
        sa.Column("pruned", sa.Boolean()),
        sa.Column("dwell_bins", sa.Numeric(), nullable=False),
        sa.Column("engaged_bins", sa.Numeric(), nullable=False),
        sa.Column("reach_bins", sa.Numeric(), nullable=False),
        sa.PrimaryKeyConstraint("site_id", "tier", "starts_at", "article_id", "segment", "pruned"),
        postgresql_partition_by="LIST (tier)",
    )
    op.create_index("rollups_by_article", "rollups", ["article_id", "starts_at"])
    for tier in 0, 1, 2, 4, 5, 6, 7:
        # Room in each page lets a rollup be updated in place, without touching its indexes.
        op.execute(
            f"CREATE TABLE rollups_{tier} PARTITION OF rollups FOR VALUES IN ({tier}) "
            "WITH (fillfactor = 80)"
        )
    op.create_table(
        "segments",
        sa.Column("site_id", sa.Integer(), primary_key=True),
        sa.Column("id", sa.BigInteger(), primary_key=True),
        sa.Column("device", sa.Text()),
        sa.Column("source", sa.Text()),
        sa.Column("referrer", sa.Text()),
        sa.Column("traits", postgresql.JSONB()),
    )


def _add_columns() -> None:
    each_author = (
        r"regexp_split_to_array(regexp_replace(coalesce(author, ''), '^by\s+', '', 'i'), "
        r"'\s*([,;|](?!\s*[js]r\M)\s*(and\s+)?|\s(and|und|et|&)\s+)', 'i')"
    )
    authors = sa.Column("authors", sa.ARRAY(sa.Text()), sa.Computed(each_author, persisted=True))
    op.add_column("articles", authors)
    epoch = sa.text("'1970-01-01 00:00:00+00'::timestamptz")
    op.add_column(
        "installation", sa.Column("closed_before", _TIME, server_default=epoch, nullable=False)
    )
    op.add_column("sites", sa.Column("pruned_before", _TIME))
    op.add_column(
        "sites",
        sa.Column("excluded_paths", sa.ARRAY(sa.Text()), server_default="{}", nullable=False),
    )
    op.add_column("tokens", sa.Column("name", sa.Text()))
    op.add_column("tokens", sa.Column("link_until", _TIME))
    op.add_column("tokens", sa.Column("signed_in_at", _TIME))
    op.add_column("views", sa.Column("from_article", sa.BigInteger()))
    op.execute(
        "UPDATE views SET from_article = articles.id FROM articles "
        "WHERE articles.url = views.referrer AND articles.id <> views.article_id"
    )
    op.create_index("views_by_start", "views", ["site_id", "started_at"])


def _add_tables() -> None:
    op.create_table(
        "tallies",
        sa.Column("hour", _TIME, primary_key=True),
        sa.Column("site_id", sa.Integer(), primary_key=True),
        sa.Column("outcome", sa.Text(), primary_key=True),
        sa.Column("count", sa.BigInteger(), nullable=False),
        sa.Column("last_at", _TIME, nullable=False),
        sa.Column("last_reason", sa.Text()),
    )
    op.create_table(
        "forgotten",
        sa.Column("reader", sa.Uuid(), primary_key=True),
        sa.Column("at", _TIME, nullable=False),
    )
    op.create_table(
        "labels",
        sa.Column("site_id", sa.Integer(), primary_key=True),
        sa.Column("kind", sa.Text(), primary_key=True),
        sa.Column("name", sa.Text(), primary_key=True),
    )
    op.create_table(
        "allowances",
        sa.Column("site_id", sa.Integer(), primary_key=True),
        sa.Column("kind", sa.Text(), primary_key=True),
        sa.Column("day", sa.Date(), primary_key=True),
        sa.Column("asked", sa.BigInteger(), nullable=False),
    )
    op.create_table(
        "forecast_models",
        sa.Column("site_id", sa.Integer(), sa.ForeignKey("sites.id"), primary_key=True),
        sa.Column("report", postgresql.JSONB(), nullable=False),
        sa.Column("content", sa.LargeBinary(), nullable=False),
        sa.Column("created_at", _TIME, server_default=sa.text("now()"), nullable=False),
    )
