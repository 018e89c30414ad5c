"""Tell standard error how far a sweep has come, and which runs fail."""

import queue
import time

from entitydb.schema.display import clipped
from entitydb.sweeps.grid import Run
from entitydb.sweeps.running import Outcome
from entitydb.world.progress import Bar

_MOST_FAILURES_SHOWN = 10


class Status:
    """Counts a sweep's finished runs and the ticks of those under way, and shows the counts."""

    def __init__(self, total: int, ticks: int, shown: bool) -> None:
        self.total, self._ticks, self._shown = total, ticks, shown
        self.done = self.reused = self.failed = 0
        self.first_error: str | None = None
        self.doubt: str | None = None
        self._started = time.monotonic()
        self._traced = False
        self._bar = Bar("{task.description}", total)
        self._pulses: queue.SimpleQueue[tuple[int, int]] = queue.SimpleQueue()
        self._under_way: dict[int, int] = {}  # the tick of each long run, by its number
        self._finished: set[int] = set()  # a run's last pulse may come after its outcome

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._started

    def hear(self, number: int, tick: int) -> None:
        """Note the tick that a run has reached. Any thread may call this."""
        self._pulses.put((number, tick))

    def count(self, number: int, run: Run, outcome: Outcome) -> None:
        self.done += 1
        self.doubt = self.doubt or outcome.doubt
        self._finished.add(number)
        self._under_way.pop(number, None)
        if outcome.reused:
            self.reused += 1
            self._bar.rich.tasks[0].completed += 1  # not `update`, as it says nothing of the pace
        if outcome.error is not None:
            self._fail(run, outcome)

    def _fail(self, run: Run, outcome: Outcome) -> None:
        self.failed += 1
        self.first_error = self.first_error or outcome.error
        if self.failed <= _MOST_FAILURES_SHOWN:
            lines = [f"The run {run} failed. {outcome.error}"]
            if outcome.trace and not self._traced:
                lines = [*outcome.trace.splitlines(), *lines]
                self._traced = True
            self._bar.rich.console.out(*(clipped(line, 2000) for line in lines), sep="\n")

    def refresh(self) -> None:
        while not self._pulses.empty():
            number, tick = self._pulses.get()
            if number not in self._finished:
                self._under_way[number] = tick
        if self._shown and self._bar.is_due():  # so a quick sweep shows none
            completed = self.done + sum(self._under_way.values()) / max(self._ticks, 1)
            self._bar.rich.update(self._bar.task, completed=completed, description=self._text())
            self._bar.show()

    def _text(self) -> str:
        text = f"{self.done:,} of {self.total:,} runs"
        if self.failed:
            text += f" ({self.failed:,} failed)"
        if ticks := self._under_way.values():
            text += f" and {sum(ticks):,}/{len(ticks) * self._ticks:,} ticks"
        return text

    def erase(self) -> None:
        self._bar.close()
