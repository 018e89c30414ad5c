"""The one table that a sweep gives."""

from collections.abc import Iterator

from entitydb.databases.base import Stream, batched
from entitydb.plots.arranging import Columns, sweep_chart
from entitydb.plots.panels import Chart
from entitydb.schema.values import Row
from entitydb.storage.results import Result
from entitydb.sweeps.grid import Run
from entitydb.sweeps.measures import tick_first
from entitydb.sweeps.planning import AFTER, SweepPlan
from entitydb.sweeps.running import Outcome


class SweepResult(Result):
    """Knows which columns are settings and which are measures, and so what its figure shows."""

    def __init__(self, plan: SweepPlan, outcomes: dict[int, Outcome]) -> None:
        """`outcomes`, by each run's place in the plan, is emptied as the rows are written."""
        # The columns of functions are known only now.
        given = (name for number in sorted(outcomes) for name in outcomes[number].measured.names)
        self._measured = measured = tick_first(dict.fromkeys([*given, *plan.measured]))
        self._settings = [name for name, _ in plan.grid.columns]
        self._stops = plan.game.observations.until is not None
        names, kinds = zip(*plan.before, *((name, None) for name in measured), *AFTER, strict=True)
        runs = enumerate(plan.grid.runs)
        rows = (row for n, run in runs for row in self._rows_of(plan, run, outcomes.pop(n)))
        super().__init__(Stream(list(names), batched(rows)), kinds)

    def _rows_of(self, plan: SweepPlan, run: Run, outcome: Outcome) -> Iterator[Row]:
        settings = (value for _, _, value in run.values)
        before = (*settings, run.seed, *([outcome.ticks] if self._stops else []))
        after = plan.place.save(run), outcome.error
        return ((*before, *row, *after) for row in outcome.measured.under(self._measured))

    def _chart(self, x: str | None, y: object) -> Chart:
        table = Columns(self.columns, (row for row in self._typed() if row[-1] is None))
        return sweep_chart(table, self._settings, self._measured, self._stops, x, y)
