"""The public function. It loads the rest of the package only when it is called."""

import os
import warnings
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import Executor
from typing import Any, Protocol

from entitydb.app import App
from entitydb.databases import Target
from entitydb.schema.display import counted
from entitydb.storage.results import Result
from entitydb.sweeps.measures import Measure
from entitydb.world.timeline import KEEP, flag
from entitydb.world.world import World


class _Frame(Protocol):
    """A data frame of pandas or Polars."""

    @property
    def columns(self) -> Any: ...


def sweep(
    game: App | str | os.PathLike[str],
    target: Target | None,
    *,
    ticks: int,
    seeds: Iterable[int] = (0,),
    settings: Mapping[str, object] | Iterable[Mapping[str, object]] | _Frame | None = None,
    measures: Measure | Iterable[Measure] = (),
    every: int | None = None,
    until: str | Callable[[World], object] | None = None,
    record_every: int | None = KEEP,
    workers: int | None = None,
    executor: Executor | None = None,
    progress: bool = True,
) -> Result:
    """Run a world for each combination of seed and settings, and measure each.

    `target` is a folder, or a PostgreSQL URL whose schema is the prefix of each world's. What it
    already holds is reused. With None, no world is saved. `settings` maps `"Resource.field"` to a
    list of values, or is a design: a list of dicts or a data frame, with a row for each run.

    A run ends at `ticks`, or once `until` holds. A measure is a SQL query, or a function of the
    world that gives a dict. It is taken at the end, or else at tick 0 and `every` so many ticks.
    The runs go to `executor`, or else to `workers` local processes.

    The table has the settings, `seed`, with `until` the `ticks` made, the measures' columns,
    `save` and `error`. A run that fails has its message in `error`, and causes a warning.
    """
    from entitydb.sweeps.design import axes_of
    from entitydb.sweeps.driving import carry_out, executing
    from entitydb.sweeps.grid import combine
    from entitydb.sweeps.observations import Observations
    from entitydb.sweeps.planning import make_plan
    from entitydb.sweeps.shipping import Game

    with executing(executor, workers) as running:
        loaded = Game(game, Observations.checked(measures, every, until))
        grid = combine(axes_of(loaded.app, settings), seeds)
        plan = make_plan(loaded, target, ticks, grid, record_every)
        table, status = carry_out(plan, running, flag(progress, "progress"))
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
