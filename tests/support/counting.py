"""A tiny game for the tests of connections. Its compiled system needs a temporary table."""

from entitydb import App, Commands, Query, component, event, system


@component
class Count:
    n: int = 0


@component
class Mark:
    n: int = 0


@event
class Bonus:
    amount: int


@system
def count(own: Count, others: Query[Count], cmd: Commands) -> None:
    own.n += 1 + sum(other.n for (other,) in others)
    cmd.spawn(Mark(own.n))


@system
def reward(bonus: Bonus, own: Count) -> None:
    own.n += bonus.amount


APP = App(systems=[count, reward], setup=lambda world: world.spawn(Count()))


def marks(world):
    return [mark.n for (mark,) in world.query(Mark)]
