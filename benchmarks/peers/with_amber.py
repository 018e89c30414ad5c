"""Movement in AMBER, saving nothing, in the two ways that its guide to speed gives for a CPU."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from typing import Any

import ambr
import numpy as np

from benchmarks.crowd import Crowd
from benchmarks.harness import Simulation


def _columns(crowd: Crowd) -> dict[str, Any]:
    rows = [(*position, *(velocity or (0.0, 0.0))) for _, position, velocity in crowd.start()]
    return dict(zip(("x", "y", "dx", "dy"), np.array(rows).T.copy(), strict=True))


def _positions(x: Any, y: Any) -> list[tuple[int, float, float]]:
    return list(zip(count(1), x.tolist(), y.tolist()))


@contextmanager
def vectorized(crowd: Crowd) -> Iterator[Simulation]:
    """The usual kind of model, whose agents are the rows of a Polars frame."""

    class Movement(ambr.Model):
        def setup(self) -> None:
            self.add_agents(crowd.entities, **_columns(crowd))

        def step_vectorized(self) -> None:
            agents = self.agents
            agents.set(x=agents.x + agents.dx, y=agents.y + agents.dy)

    model = Movement({"show_progress": False}).cpu(mode="vectorized")
    yield Simulation(
        model.run_step, lambda: _positions(*(model.agents_df[axis].to_numpy() for axis in "xy"))
    )


@contextmanager
def array_kernel(crowd: Crowd) -> Iterator[Simulation]:
    """A model of bare NumPy arrays. Its `run` would start afresh, so this calls its step."""

    class Movement(ambr.ArrayKernelModel):
        def step_state(self, xp: Any, state: dict[str, Any], rng: Any, p: Any) -> dict[str, Any]:
            state["x"] += state["dx"]
            state["y"] += state["dy"]
            return state

    model, state = Movement(), _columns(crowd)
    yield Simulation(
        lambda: model.step_state(np, state, None, model.p),
        lambda: _positions(state["x"], state["y"]),
    )
