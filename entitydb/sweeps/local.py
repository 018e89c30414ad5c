"""The default executor: a thread pool, each of whose threads has a Python process do its calls.

Not `ProcessPoolExecutor`, which runs the user's script again in each worker or else forks its open
databases, fails every pending call when one worker dies, and cannot stop a call that is running.

Nor Pebble or loky. Pebble runs the script again too, which then needs a `__main__` guard. With loky
one worker's death fails the other runs. The workers of both step on after their parent is killed.
"""

import os
import pickle
import queue
import subprocess
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import IO, Any, ParamSpec, TypeVar

from entitydb.errors import EntityDBError
from entitydb.sweeps.pulse import Pulse, deliver

P = ParamSpec("P")
T = TypeVar("T")

# The pipes are set aside first, so that nothing that a game prints or reads can reach them.
_PROGRAM = """
import os, sys
calls, answers = os.dup(0), os.dup(1)
os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
os.dup2(2, 1)
sys.stdout.reconfigure(errors="backslashreplace")
sys.path[:] = sys.argv[1:]
from entitydb.sweeps.local import serve
serve(calls, answers)
"""
_answers: IO[bytes]  # in a worker, the pipe to its parent


class LocalProcesses(ThreadPoolExecutor):
    """A call whose process dies is made once more, so it must be safe to repeat."""

    def __init__(self, workers: int) -> None:
        super().__init__(workers)
        self._own = threading.local()
        self._children: list[subprocess.Popen[bytes]] = []
        self._lock = threading.Lock()
        self._ending = False

    def submit(self, fn: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> Future[T]:
        return super().submit(self._call, (fn, args, kwargs))

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = True) -> None:
        """Kill the processes. A tick that is cut short leaves nothing behind."""
        with self._lock:
            self._ending = True
            for child in self._children:
                child.kill()
        super().shutdown(wait=True, cancel_futures=True)
        for child in self._children:
            _bury(child)

    def _call(self, call: object) -> Any:
        for _ in range(2):
            child = getattr(self._own, "child", None) or self._start()
            assert child.stdin and child.stdout
            try:
                pickle.dump(call, child.stdin)
                child.stdin.flush()
                while isinstance(answer := pickle.load(child.stdout), Pulse):
                    deliver(answer)
                return answer
            except (OSError, EOFError, pickle.UnpicklingError):
                status = _bury(child)
                self._own.child = None
        how = f"from signal {-status}" if status < 0 else f"with status {status}"
        raise EntityDBError(
            f"The run's process died twice, last {how}. If it ran out of memory, use fewer workers."
        )

    def _start(self) -> subprocess.Popen[bytes]:
        with self._lock:
            if self._ending:
                raise EntityDBError("The sweep has ended.")
            child = self._own.child = subprocess.Popen(
                [sys.executable, "-u", "-c", _PROGRAM, *map(str, sys.path)],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                env=os.environ | {"PYTHONIOENCODING": sys.stderr.encoding or "utf-8"},
                start_new_session=True,  # Ctrl-C is for the parent, which then ends us
            )
            self._children.append(child)
        return child


def _bury(child: subprocess.Popen[bytes]) -> int:
    for pipe in (child.stdin, child.stdout):
        with suppress(OSError):
            assert pipe
            pipe.close()
    return child.wait()


def serve(calls: int, answers: int) -> None:
    """Answer calls until the parent goes, however it goes and whatever is running then."""
    global _answers
    waiting: queue.SimpleQueue[Any] = queue.SimpleQueue()

    def listen() -> None:
        try:
            with open(calls, "rb") as pipe:
                while True:
                    waiting.put(pickle.load(pipe))
        finally:
            os._exit(1)

    threading.Thread(target=listen, daemon=True).start()
    with open(answers, "wb") as _answers:
        while True:
            function, args, kwargs = waiting.get()
            send(function(*args, **kwargs))


def send(answer: object) -> None:
    """In a worker, send the parent a call's answer, or before that a pulse."""
    pickle.dump(answer, _answers)
    _answers.flush()
