"""Create the schema, and the key that hashes reader ids."""

import secrets

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects import postgresql

revision = "0001"
down_revision = None


def upgrade() -> None:
    installation = op.create_table(
        "installation",
        sa.Column("reader_key", sa.LargeBinary(), nullable=False),
        sa.Column("generation", sa.Integer(), server_default="1", nullable=False),
    )
    op.create_table(
        "mixtures",
        sa.Column("version", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("origin", sa.Text(), nullable=False),
        sa.Column("parameters", postgresql.JSONB(), nullable=False),
        sa.Column(
            "created_at",
            sa.DateTime(timezone=True),
            server_default=sa.text("now()"),
            nullable=False,
        ),
        sa.PrimaryKeyConstraint("version"),
    )
    op.create_table(
        "rollups",
        sa.Column("article_id", sa.BigInteger()),
        sa.Column("starts_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("views", sa.BigInteger(), nullable=False),
        sa.Column("scored", sa.BigInteger(), nullable=False),
        sa.Column("gated", sa.BigInteger(), nullable=False),
        sa.Column("bodiless", sa.BigInteger(), nullable=False),
        sa.Column("dwell_ms", sa.BigInteger(), nullable=False),
        sa.Column("engaged_views", sa.BigInteger(), nullable=False),
        sa.Column("engaged_ms", sa.BigInteger(), nullable=False),
        sa.Column("depth_views", sa.BigInteger(), nullable=False),
        sa.Column("depth_px", sa.BigInteger(), nullable=False),
        sa.Column("bounce", sa.BigInteger(), nullable=False),
        sa.Column("shallow", sa.BigInteger(), nullable=False),
        sa.Column("scan", sa.BigInteger(), nullable=False),
        sa.Column("idle", sa.BigInteger(), nullable=False),
        sa.Column("read", sa.BigInteger(), nullable=False),
        sa.Column("long_read", sa.BigInteger(), nullable=False),
        sa.Column("site_id", sa.Integer(), nullable=False),
        sa.Column("daily", sa.Boolean(), nullable=False),
        sa.UniqueConstraint(
            "site_id", "article_id", "daily", "starts_at", postgresql_nulls_not_distinct=True
        ),
    )
    op.create_index("rollups_by_time", "rollups", ["site_id", "daily", "starts_at"])
    op.create_table(
        "set_aside",
        sa.Column("id", sa.BigInteger(), sa.Identity(), nullable=False),
        sa.Column("digest", sa.LargeBinary(), nullable=False),
        sa.Column("record", sa.LargeBinary(), nullable=False),
        sa.Column("reason", sa.Text(), nullable=False),
        sa.Column(
            "created_at",
            sa.DateTime(timezone=True),
            server_default=sa.text("now()"),
            nullable=False,
        ),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("digest"),
    )
    op.create_table(
        "sites",
        sa.Column("id", sa.Integer(), sa.Identity(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("timezone", sa.Text(), nullable=False),
        sa.Column("dwell_model", sa.Integer()),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("name"),
    )
    op.create_table(
        "views",
        sa.Column("id", sa.Uuid(), nullable=False),
        sa.Column("article_id", sa.BigInteger(), nullable=False),
        sa.Column("started_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("seen_at", sa.DateTime(timezone=True)),
        sa.Column("dwell", sa.Double(), nullable=False),
        sa.Column("engaged", sa.Double()),
        sa.Column("site_id", sa.Integer(), nullable=False),
        sa.Column("seq", sa.Integer(), nullable=False),
        sa.Column("generation", sa.Integer(), nullable=False),
        sa.Column("depth", sa.Integer()),
        sa.Column("top", sa.Integer()),
        sa.Column("viewport", sa.Integer()),
        sa.Column("length", sa.Integer()),
        sa.Column("relative_depth", sa.REAL()),
        sa.Column("speed", sa.REAL()),
        sa.Column("normalized_engagement", sa.REAL()),
        sa.Column("bounce", sa.REAL()),
        sa.Column("shallow", sa.REAL()),
        sa.Column("scan", sa.REAL()),
        sa.Column("idle", sa.REAL()),
        sa.Column("read", sa.REAL()),
        sa.Column("long_read", sa.REAL()),
        sa.Column("mode_model", sa.Integer()),
        sa.Column("visible", sa.Boolean(), nullable=False),
        sa.Column("gated", sa.Boolean(), nullable=False),
        sa.Column("reader", sa.Uuid()),
        sa.Column("device", sa.Text()),
        sa.Column("source", sa.Text()),
        sa.Column("referrer", sa.Text()),
        sa.Column("traits", postgresql.JSONB()),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index(
        "views_open", "views", ["seen_at", "article_id"], postgresql_where=sa.text("visible")
    )
    op.create_table(
        "articles",
        sa.Column("id", sa.BigInteger(), sa.Identity(), nullable=False),
        sa.Column("site_id", sa.Integer(), nullable=False),
        sa.Column("url", sa.Text()),
        sa.Column("cms_id", sa.Text()),
        sa.Column("title", sa.Text()),
        sa.Column("author", sa.Text()),
        sa.Column("section", sa.Text()),
        sa.Column("published_at", sa.DateTime(timezone=True)),
        sa.Column("tags", sa.ARRAY(sa.Text())),
        sa.Column("text", sa.Text()),
        sa.Column("supplied", sa.ARRAY(sa.Text()), server_default="{}", nullable=False),
        sa.Column("described_at", sa.DateTime(timezone=True)),
        sa.Column("fetch_after", sa.DateTime(timezone=True), server_default=sa.text("now()")),
        sa.Column("fetch_attempts", sa.Integer(), server_default="0", nullable=False),
        sa.ForeignKeyConstraint(["site_id"], ["sites.id"]),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("site_id", "cms_id"),
        sa.UniqueConstraint("url"),
    )
    op.create_index(
        "articles_to_fetch",
        "articles",
        ["site_id", "fetch_after"],
        postgresql_where=sa.text("text IS NULL"),
    )
    op.create_table(
        "dwell_models",
        sa.Column("site_id", sa.Integer(), nullable=False),
        sa.Column("version", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("report", postgresql.JSONB(), nullable=False),
        sa.Column("content", sa.LargeBinary()),
        sa.Column(
            "created_at",
            sa.DateTime(timezone=True),
            server_default=sa.text("now()"),
            nullable=False,
        ),
        sa.ForeignKeyConstraint(["site_id"], ["sites.id"]),
        sa.PrimaryKeyConstraint("site_id", "version"),
    )
    op.create_table(
        "hosts",
        sa.Column("host", sa.Text(), nullable=False),
        sa.Column("site_id", sa.Integer(), nullable=False),
        sa.Column("fetch_origin", sa.Text()),
        sa.Column("fetched_at", sa.DateTime(timezone=True)),
        sa.ForeignKeyConstraint(["site_id"], ["sites.id"]),
        sa.PrimaryKeyConstraint("host"),
    )
    op.create_table(
        "tokens",
        sa.Column("id", sa.Integer(), sa.Identity(), nullable=False),
        sa.Column("digest", sa.LargeBinary(), nullable=False),
        sa.Column("site_id", sa.Integer()),
        sa.Column("writes", sa.Boolean(), nullable=False),
        sa.Column(
            "created_at",
            sa.DateTime(timezone=True),
            server_default=sa.text("now()"),
            nullable=False,
        ),
        sa.ForeignKeyConstraint(["site_id"], ["sites.id"]),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("digest"),
    )
    op.create_table(
        "training_jobs",
        sa.Column("id", sa.BigInteger(), sa.Identity(), nullable=False),
        sa.Column("site_id", sa.Integer(), nullable=False),
        sa.Column("request", postgresql.JSONB(), nullable=False),
        sa.Column("attempts", sa.Integer(), server_default="0", nullable=False),
        sa.Column("trainer", sa.Text()),
        sa.Column("progress", postgresql.JSONB()),
        sa.Column("outcome", postgresql.JSONB()),
        sa.Column(
            "created_at",
            sa.DateTime(timezone=True),
            server_default=sa.text("now()"),
            nullable=False,
        ),
        sa.ForeignKeyConstraint(["site_id"], ["sites.id"]),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index(
        "training_jobs_open", "training_jobs", ["id"], postgresql_where=sa.text("outcome IS NULL")
    )
    op.bulk_insert(installation, [{"reader_key": secrets.token_bytes(32)}])
    # Room in each page lets a rollup be updated in place, without touching its indexes.
    op.execute("ALTER TABLE rollups SET (fillfactor = 80)")
    # Weights do not compress, and trying takes seconds.
    op.execute("ALTER TABLE dwell_models ALTER content SET STORAGE EXTERNAL")
