"""Cut history at a tick. A fork copies the earlier part, and a rewind deletes the later.

The cut falls just after what the tick made. Its inputs are taken out of the logs and are pending
again, as in a world that has just got there. In the conditions, `AT` is the moment of those
inputs, as `Moment(store, tick).parameters` gives it.
"""

from collections.abc import Iterator
from typing import Any

import sqlalchemy as sa

from entitydb.databases.clauses import Element
from entitydb.history import pending
from entitydb.history.log import AT, BORN, EPOCH, MOMENT, MOMENTS, Log
from entitydb.history.moments import Moment


def is_later_row(log: Log) -> Element:
    return sa.or_(*(log.rows.c[name] >= AT for name in (EPOCH, MOMENT, BORN)))


def is_later_moment() -> Element:
    return 2 * MOMENTS.c.tick + MOMENTS.c.half >= AT


def pending_again(moment: Moment) -> Iterator[sa.Select[Any]]:
    """Select a tick's inputs as rows of `PENDING`."""
    for table in moment.written():
        log = Log.of(moment.store.catalog, table)
        yield pending.as_inputs(log, moment.select_input_ids(table))
