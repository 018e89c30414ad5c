"""Format 1: the clock, the catalog of types, and the bookkeeping of history.

The tables of entities and of the game's own types are made from the catalog's descriptions.
"""

import sqlalchemy as sa
from alembic import op

revision = "1"
down_revision = None

Int = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def _columns(**types: sa.types.TypeEngine) -> list[sa.Column]:  # type: ignore[type-arg]
    return [sa.Column(name, type_, nullable=False) for name, type_ in types.items()]


def _state() -> list[sa.Column]:  # type: ignore[type-arg]
    """What a tick holds beside its tables."""
    return _columns(
        time=sa.Double(), dt=sa.Double(), seed=Int, next_id=Int, draws=Int, cursors=sa.Text()
    )


def upgrade() -> None:
    op.create_table(
        "entitydb_world",
        sa.Column("record_every", Int),
        sa.Column("starting_values", sa.Text(), nullable=False),
    )
    op.create_table(
        "entitydb_clock",
        *_columns(tick=Int, stepping=Int, generation=Int, catalog=Int, unnoted=Int),
        *_state(),
    )
    op.create_table(
        "entitydb_type",
        sa.Column("number", Int, primary_key=True, autoincrement=False),
        sa.Column("description", sa.Text(), nullable=False),
    )
    op.create_table(
        "entitydb_moment",
        *_columns(tick=Int, half=Int, recorded=Int, inputs=sa.Text()),
        *_state(),
        sa.PrimaryKeyConstraint("tick", "half"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "entitydb_pending",
        *_columns(stepping=Int, type=Int, id=Int),
        sa.PrimaryKeyConstraint("stepping", "type", "id"),
        sqlite_with_rowid=False,
    )
    op.create_table("entitydb_doomed", sa.Column("id", Int, primary_key=True, autoincrement=False))
