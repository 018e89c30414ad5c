"""What the page says of two worlds together."""

from entitydb.history.between import differences, divergence
from entitydb.history.moments import Moment
from entitydb.viewer.view import Request, View
from entitydb.viewer.wire import Json, plain

SEARCH_SECONDS = 0.25
MOST_LISTED = 100_000


def missing(views: list[View], _: Request) -> Json:
    return {"missing": differences.missing(views[0].store, views[-1].store)}


def first_difference(views: list[View], request: Request) -> Json:
    """Search on for a short while. The page asks again, so no transaction is held for long."""
    left, right, after = views[0], views[-1], request.number("after")
    return divergence.search(left.store, right.store, after, SEARCH_SECONDS)._asdict()


def differing(views: list[View], _: Request) -> Json:
    """List the entities that only one world has, and those that differ, if both have the tick."""
    left, right = views[0], views[-1]
    if left.shown.tick != right.shown.tick:
        return {}
    moments = Moment(left.store, left.shown.tick), Moment(right.store, right.shown.tick)
    only: tuple[set[int], set[int]] = (set(), set())
    unlike: set[int] = set()
    for pair in differences.pairs(left.store, right.store):
        if pair.table.role == "resource":
            continue
        for a, b in pair.mismatches(*moments):
            found = only[a is None] if pair.table.role == "entities" else unlike
            found.add((a or b or ())[0])
    groups = [sorted(ids) for ids in (*only, unlike - only[0] - only[1])]
    return {"groups": [{"count": len(g), "ids": [*map(plain, g[:MOST_LISTED])]} for g in groups]}
