"""The public function. It loads the rest of the package only when it is called."""

import os
import warnings
from collections.abc import Iterable, Mapping
from concurrent.futures import Executor

from entitydb.app import App
from entitydb.databases import Target
from entitydb.schema.display import counted
from entitydb.storage.results import Result
from entitydb.world.timeline import KEEP


def sweep(
    game: App | str | os.PathLike[str],
    target: Target,
    *,
    ticks: int,
    seeds: Iterable[int] = (0,),
    settings: Mapping[str, object] | None = None,
    measures: str | Iterable[str] = (),
    record_every: int | None = KEEP,
    workers: int | None = None,
    executor: Executor | None = None,
) -> Result:
    """Run a world up to `ticks` for each combination of seed and settings, and measure each.

    `target` is a folder, or a PostgreSQL URL whose schema is the prefix of each world's. What it
    already holds is reused. `settings` maps `"Resource.field"` to a list of values, and a measure
    is a SQL query. The runs go to `executor`, or else to `workers` local processes.

    The table has the settings, `seed`, the measures' columns, `save` and `error`. A run that fails
    has its message in `error`, and causes a warning.
    """
    from entitydb.sweeps.driving import carry_out, executing
    from entitydb.sweeps.planning import make_plan
    from entitydb.sweeps.shipping import Game

    with executing(executor, workers) as running:
        plan = make_plan(Game(game), target, ticks, seeds, settings or {}, measures, record_every)
        table, status = carry_out(plan, running)
    if status.doubt:
        warnings.warn(status.doubt, RuntimeWarning, stacklevel=2)
    if status.failed:
        warnings.warn(
            f"{status.failed:,} of {counted(status.total, 'run')} failed; the column 'error' says "
            f"why. The first: {status.first_error}",
            RuntimeWarning,
            stacklevel=2,
        )
    return table
