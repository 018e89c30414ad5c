"""All that is particular to Dask: reaching a scheduler, cancelled tasks, and pulses."""

import re
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from contextlib import contextmanager, suppress
from typing import Any

from entitydb.errors import EntityDBError, import_extra
from entitydb.sweeps.pulse import Pulse, deliver

_TOPIC = "entitydb-pulses"  # one for all sweeps, as a scheduler keeps each topic for ever
_TIMEOUT = "distributed.comm.timeouts.connect"
_CONNECT_SECONDS = 5  # unless the user has configured it: Dask's own default is half a minute


@contextmanager
def dask_executor(address: str) -> Iterator[Executor]:
    distributed = import_extra("distributed", "dask")
    config = import_extra("dask.config", "dask")
    timeout = config.get(_TIMEOUT)
    if timeout == config.get(_TIMEOUT, config=config.merge(*config.defaults)):
        timeout = _CONNECT_SECONDS
    label = re.sub(r"[^/]*@", "", address)
    try:
        host, port = distributed.comm.get_address_host_port(address)  # Client would fail untidily
        if not (host and 0 < port < 2**16) or label != address:
            raise ValueError
        client = distributed.Client(address, timeout=timeout, set_as_default=False)
    except (OSError, ValueError, NotImplementedError):
        raise EntityDBError(
            f"No Dask scheduler answers at {label}. Check that `dask scheduler` is running, and "
            "give the address that it prints, such as tcp://10.0.0.5:8786."
        ) from None
    with client:  # closing it cancels its tasks
        if not client.nthreads():
            print(f"Waiting for a worker. Start one with: dask worker {label}", file=sys.stderr)
        yield client.get_executor(pure=False)


def cancellation() -> Callable[[], bool]:
    """Give a test of whether the calling task has been cancelled. Dask cannot interrupt one."""
    try:
        worker = sys.modules["distributed"].get_worker()
        task = worker.state.tasks[worker.get_current_task()]
    except (KeyError, ValueError, AttributeError):  # this is no Dask task
        return lambda: False
    return lambda: bool(task.state == "cancelled")


def sender() -> Callable[[Pulse], object] | None:
    """Give the function that sends a pulse from the calling task, if that is one of Dask's."""
    try:
        worker = sys.modules["distributed"].get_worker()
    except (KeyError, ValueError, AttributeError):
        return None
    return lambda pulse: worker.log_event(_TOPIC, list(pulse))


def relay_pulses(executor: Executor) -> None:
    """If an executor is Dask's, have its client hand on the pulses of all tasks from now on."""
    if type(executor).__module__.startswith("distributed."):
        client = executor._client  # type: ignore[attr-defined]  # which has no public name
        with suppress(Exception):  # it is closed, which each run will report
            client.subscribe_topic(_TOPIC, _relay)


def _relay(event: tuple[float, list[Any]]) -> None:
    deliver(Pulse(*event[1]))
