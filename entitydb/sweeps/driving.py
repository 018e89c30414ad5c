"""Hand a plan's runs to an executor, and gather what comes back into one table."""

import os
import queue
from collections.abc import Generator
from concurrent.futures import Executor, Future
from contextlib import AbstractContextManager, closing, nullcontext
from itertools import islice

from entitydb.databases.base import first_line
from entitydb.errors import EntityDBError, InvalidValue, NotFound
from entitydb.schema.values import shown, whole_number
from entitydb.storage.results import Result
from entitydb.sweeps.cluster import relay_pulses
from entitydb.sweeps.grid import Run
from entitydb.sweeps.local import LocalProcesses
from entitydb.sweeps.places import Memory
from entitydb.sweeps.planning import SweepPlan
from entitydb.sweeps.progress import Status
from entitydb.sweeps.pulse import listening
from entitydb.sweeps.running import Job, Outcome, perform
from entitydb.sweeps.table import SweepResult

MAX_WORKERS = 500
_MOST_SUBMITTED = 2000  # each holds a copy of the game, until its run is done
_POLL_SECONDS = 0.25


def executing(executor: object, workers: int | None) -> AbstractContextManager[Executor]:
    """Give the user's executor, which stays open, or local processes, which start on demand."""
    if executor is None:
        if workers is None:
            workers = min(_usable_cores(), MAX_WORKERS)
        if whole_number(workers, "workers", 1) > MAX_WORKERS:
            raise InvalidValue(f"workers must be at most {MAX_WORKERS}. For more, use Dask.")
        return LocalProcesses(int(workers))
    if not isinstance(executor, Executor):
        hint = " Pass client.get_executor()." if hasattr(executor, "get_executor") else ""
        raise InvalidValue(f"{shown(executor)} is not a concurrent.futures.Executor.{hint}")
    if workers is not None:
        raise InvalidValue("workers counts local processes, but an executor has its own. Drop one.")
    return nullcontext(executor)


def _usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):  # not on macOS or Windows
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def carry_out(plan: SweepPlan, executor: Executor, progress: bool) -> tuple[Result, Status]:
    runs = plan.grid.runs
    status = Status(len(runs), plan.ticks, progress)
    outcomes: dict[int, Outcome] = {}
    local = isinstance(executor, LocalProcesses)
    with plan.game.parcel() as parcel, listening(parcel.token, status.hear):
        if local:
            parcel.check_packed()
        plan.place.prepare()
        relay_pulses(executor)
        key = plan.game.key or parcel.token  # with which only this sweep trusts its notes
        job = Job(parcel, plan.place, plan.ticks, plan.record_every, plan.taken, key, local)
        try:
            with closing(_as_done(executor, job, runs, status)) as done:
                for number, outcome in done:
                    if outcome.fatal:
                        raise outcome.fatal(outcome.error)
                    outcomes[number] = outcome
                    status.count(number, runs[number], outcome)
        except KeyboardInterrupt as stop:
            stop.add_note(_stopped(plan, status))
            raise
        finally:
            status.erase()
    return SweepResult(plan, outcomes), status


def _stopped(plan: SweepPlan, status: Status) -> str:
    done = f"Stopped with {status.done - status.failed:,} of {status.total:,} runs done."
    if isinstance(plan.place, Memory):
        return f"{done} No world was saved. A sweep into a folder or schema can be resumed."
    return f"{done} Every finished tick is saved: run the same sweep again to resume."


def _as_done(
    executor: Executor, job: Job, runs: list[Run], status: Status
) -> Generator[tuple[int, Outcome], None, None]:
    """Yield each run's place in the list, with its outcome."""
    waiting = enumerate(runs)
    pending: dict[Future[Outcome], int] = {}
    finished: queue.SimpleQueue[Future[Outcome]] = queue.SimpleQueue()
    try:
        while True:
            for number, run in islice(waiting, _MOST_SUBMITTED - len(pending)):
                future = _submit(executor, job, run, number)
                pending[future] = number
                future.add_done_callback(finished.put)
            if not pending:
                return
            status.refresh()
            try:
                future = finished.get(timeout=_POLL_SECONDS)
            except queue.Empty:
                continue
            yield pending.pop(future), _outcome(future)
    finally:
        for future in reversed(pending):  # those at the back first, or they would start meanwhile
            future.cancel()


def _submit(executor: Executor, job: Job, run: Run, number: int) -> Future[Outcome]:
    try:
        return executor.submit(perform, job, run, number)
    except Exception as error:  # it has broken or shut down; the finished runs still count
        refused: Future[Outcome] = Future()
        refused.set_exception(error)
        return refused


def _outcome(future: Future[Outcome]) -> Outcome:
    if future.cancelled():
        return Outcome(error="The executor cancelled the run. Sweep again to resume it.")
    error = future.exception()
    if error is None:
        return future.result()
    if isinstance(error, KeyboardInterrupt):
        raise KeyboardInterrupt
    if isinstance(error, EntityDBError):
        return Outcome(error=str(error))
    if isinstance(error.__cause__ or error, ImportError):
        message = f"A run cannot be unpacked: {first_line(error.__cause__ or error)}."
        return Outcome(error=f"{message} Install entitydb on the whole cluster.", fatal=NotFound)
    cause = f"{type(error).__name__}: {first_line(error)}"
    return Outcome(error=f"The executor lost the run. {cause}. Sweep again to resume it.")
