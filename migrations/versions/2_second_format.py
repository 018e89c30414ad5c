"""Format 2: what a replay must know of how each tick was made.

Its triggers, functions and indexes differ too. Those are made from the catalog's descriptions, so
`storage.opening.upgrade_format` makes them anew after the revisions, in the same transaction.
"""

import sqlalchemy as sa
from alembic import op

revision = "2"
down_revision = "1"

Int = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    # The rows whose unique key is yet to be checked. No transaction leaves any.
    op.create_table("entitydb_suspect", sa.Column("type", Int), sa.Column("id", Int))
    # Whether the database's own sum() compensated for rounding. Format 1 did not record it.
    op.add_column("entitydb_moment", sa.Column("compensated", Int))
    # The tick at which history was last shortened. In format 1 that may have been at any time.
    op.add_column("entitydb_world", sa.Column("forgotten_at", Int))
    op.execute(
        "UPDATE entitydb_world SET forgotten_at = (SELECT tick FROM entitydb_clock) "
        "WHERE (SELECT min(tick) FROM entitydb_moment) > 0"
    )
    # What tick 0 holds of the events that set the world up. Format 1 took them for inputs.
    op.add_column("entitydb_world", sa.Column("set_up", sa.Text()))
    _add_feed()


def _add_feed() -> None:
    """Add what the change feed needs. Random tokens tell a write from one that took its place."""
    op.add_column("entitydb_world", sa.Column("identity", sa.Text()))
    op.add_column("entitydb_moment", sa.Column("token", sa.Double()))
    op.create_table(
        "entitydb_journal",
        sa.Column("serial", Int, sa.Identity(), primary_key=True),
        sa.Column("token", sa.Double(), server_default=sa.func.random()),
        sa.Column("tick", Int),
        sa.Column("type", Int),
        sa.Column("ids", sa.Text()),
    )
    # A world of format 1 has no identity, so this entry's token is what marks its cursors.
    op.execute(
        "INSERT INTO entitydb_journal (tick, type, ids) SELECT tick, 0, '0' FROM entitydb_clock"
    )
