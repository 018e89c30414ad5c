"""A value that fails in Python fails the tick, however little of it the plan goes on to use."""

import pytest

from entitydb import App, Commands, Entity, Query, TickError, component, event, system


@component
class Share:
    parts: int
    wanted: bool = False


@event
class Paid:
    amount: int


@system
def for_a_command_not_given(share: Share, cmd: Commands) -> None:
    amount = 100 // share.parts
    if share.wanted:
        cmd.emit(Paid(amount))


@system
def for_a_command_not_given_in_a_loop(me: Entity, others: Query[Share], cmd: Commands) -> None:
    for (share,) in others:
        amount = 100 // share.parts
        if share.wanted:
            cmd.emit(Paid(amount))


@system
def for_a_total_never_read(me: Entity, others: Query[Share]) -> None:
    sum(100 // share.parts for (share,) in others)


@pytest.mark.parametrize(
    "rule", [for_a_command_not_given, for_a_command_not_given_in_a_loop, for_a_total_never_read]
)
def test_an_unused_division_by_zero_fails_the_tick(rule, target, python):
    with App([rule]).open(target, python=python) as world:
        world.spawn(Share(5, wanted=True))
        culprit = world.spawn(Share(0))
        with pytest.raises(TickError, match="by zero"):
            world.step()
        world[culprit][Share].parts = 1
        world.step()
