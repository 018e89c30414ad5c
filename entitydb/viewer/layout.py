"""Places for the nodes of a network that has no coordinates."""

import math
import random
import threading
from collections import defaultdict
from collections.abc import Callable, Sequence

from entitydb.errors import import_extra
from entitydb.schema.values import Row

Place = tuple[float, float]
_MOST_PAIRS = 5e8  # a step of the layout weighs every pair of nodes


class Layouts:
    """A node keeps its place at every tick and in both worlds, so that only changes move."""

    def __init__(self) -> None:
        self._made: dict[str, dict[int, Place]] = {}
        self._lock = threading.Lock()

    def places(
        self, name: str, nodes: list[int], edges: list[Row], latest: Callable[[], list[Row]]
    ) -> dict[int, Place]:
        """Place one tick's nodes. A new layout is of the `latest` edges, if they cover them."""
        linked = {end for edge in edges for end in edge}
        with self._lock:
            known = self._made.setdefault(name, {})
            for source in (latest, lambda: [*latest(), *edges]):
                if 2 * len(linked - known.keys()) > len(linked):
                    known.update(_spring_layout(source()))
            neighbours = defaultdict(list)
            for a, b in edges if linked - known.keys() else ():
                neighbours[a].append(b)
                neighbours[b].append(a)
            return {
                node: known.get(node)
                or _beside(node, [known[n] for n in neighbours[node] if n in known])
                for node in nodes
            }


def _spring_layout(edges: Sequence[Row]) -> dict[int, Place]:
    """Lay nodes out within the unit circle, the same way each time."""
    rustworkx = import_extra("rustworkx", "viewer")
    nodes = sorted({end for edge in edges for end in edge})
    if not nodes:
        return {}
    graph, index = rustworkx.PyGraph(), {node: place for place, node in enumerate(nodes)}
    graph.add_nodes_from(nodes)
    graph.add_edges_from_no_data([(index[a], index[b]) for a, b in edges])
    steps = max(1, min(200, int(_MOST_PAIRS / len(nodes) ** 2)))
    found = rustworkx.spring_layout(graph, num_iter=steps, seed=0)
    # Small parts drift far off, and would shrink the rest to a speck, so they are drawn in.
    radii = sorted(math.hypot(*place) for place in found.values())
    usual = radii[int(0.9 * (len(radii) - 1))] or 1.0
    places = {}
    for place, node in enumerate(nodes):
        x, y = found[place]
        radius = math.hypot(x, y) / usual
        scale = (0.8 if radius <= 1 else (1 - 0.2 / radius) / radius) / usual
        places[node] = x * scale, y * scale
    return places


def _beside(node: int, neighbours: list[Place]) -> Place:
    """Place a node that the layout lacks near its neighbours, or with none, on the rim."""
    angle = random.Random(node).uniform(0, math.tau)
    if not neighbours:
        return 1.05 * math.cos(angle), 1.05 * math.sin(angle)
    x, y = (sum(axis) / len(neighbours) for axis in zip(*neighbours, strict=True))
    return x + 0.06 * math.cos(angle), y + 0.06 * math.sin(angle)
