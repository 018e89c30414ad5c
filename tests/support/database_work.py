"""Count the work that a world gives its database, as the database itself reports it."""

from dataclasses import dataclass

_STRIDE = 10  # steps between two calls of the progress handler


@dataclass
class Work:
    """What SQLite did."""

    steps: int = 0  # of its virtual machine
    programs: int = 0  # statements run, and triggers fired
    writes: int = 0  # rows, with those that triggers wrote


def sqlite_work(world, action):
    """Call `action`, and give what it cost a world on SQLite."""
    raw, work = world._store.db.raw, Work()

    def stepped():
        work.steps += _STRIDE

    def started(_):
        work.programs += 1

    before = raw.total_changes
    raw.set_progress_handler(stepped, _STRIDE)
    raw.set_trace_callback(started)
    try:
        action()
    finally:
        raw.set_progress_handler(None, 0)
        raw.set_trace_callback(None)
    work.writes = raw.total_changes - before
    return work


def postgresql_reads(world, table, action):
    """Call `action`, and give how many rows of a table it made PostgreSQL read."""
    sql = """SELECT seq_tup_read + idx_tup_fetch FROM pg_stat_xact_user_tables
             WHERE relid = CAST(:name AS regclass)"""
    with world.transaction():
        before = world.sql(sql, name=table).scalar()
        action()
        return world.sql(sql, name=table).scalar() - before
