"""Movement as a loop over SQLAlchemy ORM objects, on the tables of the hand-written SQL."""

from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy import StaticPool, create_engine, select
from sqlalchemy.orm import DeclarativeBase, Mapped, Session, mapped_column

from benchmarks import movement
from benchmarks.crowd import Crowd
from benchmarks.databases import SQLite
from benchmarks.harness import Simulation


class Base(DeclarativeBase):
    pass


class Position(Base):
    __tablename__ = "position"
    id: Mapped[int] = mapped_column(primary_key=True)
    x: Mapped[float]
    y: Mapped[float]


class Velocity(Base):
    __tablename__ = "velocity"
    id: Mapped[int] = mapped_column(primary_key=True)
    dx: Mapped[float]
    dy: Mapped[float]


@contextmanager
def looping(database: SQLite, crowd: Crowd, keep_objects: bool) -> Iterator[Simulation]:
    """Load the objects in each tick, or only once, which misses what other clients write."""
    both = select(Position, Velocity).join(Velocity, Velocity.id == Position.id)
    with database.plain_connection() as db:
        movement.load(database, db, crowd)
        db.isolation_level = "IMMEDIATE"  # SQLAlchemy leaves BEGIN to the driver
        engine = create_engine("sqlite://", creator=lambda: db, poolclass=StaticPool)
        with Session(engine, autoflush=False, expire_on_commit=False) as session:
            kept = session.execute(both).all() if keep_objects else None

            def step() -> None:
                for pos, vel in kept or session.execute(both):
                    pos.x += vel.dx
                    pos.y += vel.dy
                session.commit()

            yield movement.saved_in(
                database, db, step, lambda: movement.saved_positions(db, crowd, history=False)
            )
