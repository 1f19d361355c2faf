"""Keep how far the topic is stored, let a token cover several sites, and change zone in steps."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

_TIME = sa.DateTime(timezone=True)


def upgrade() -> None:
    op.add_column("tokens", sa.Column("site_ids", sa.ARRAY(sa.Integer())))
    op.execute("UPDATE tokens SET site_ids = ARRAY[site_id] WHERE site_id IS NOT NULL")
    op.drop_column("tokens", "site_id")
    parent = sa.ForeignKey("tokens.id", ondelete="CASCADE")
    op.add_column("tokens", sa.Column("parent_id", sa.Integer(), parent))
    op.create_table(
        "stream_positions",
        sa.Column("topic", sa.Text(), primary_key=True),
        sa.Column("partition", sa.Integer(), primary_key=True),
        sa.Column("topic_id", sa.Text()),
        sa.Column("next_offset", sa.BigInteger(), nullable=False),
        sa.Column("last_timestamp", sa.BigInteger()),
        sa.Column("moved_at", _TIME, nullable=False),
        sa.Column("seen_end", sa.BigInteger(), nullable=False),
    )
    op.create_table(
        "stream_losses",
        sa.Column("id", sa.BigInteger(), sa.Identity(), primary_key=True),
        sa.Column("topic", sa.Text(), nullable=False),
        sa.Column("partition", sa.Integer(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("records", sa.BigInteger(), nullable=False),
        sa.Column("created_at", _TIME, server_default=sa.text("now()"), nullable=False),
    )
    op.add_column("sites", sa.Column("zone_changed_at", _TIME))
