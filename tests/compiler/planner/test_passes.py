"""What the planner chooses, as `explain` shows it, and what each plan reads and writes."""

import pytest

from entitydb import App, Commands, Entity, Query, component, event, resource, system
from entitydb.compiler.ir.access import access
from entitydb.compiler.ir.printer import printed
from entitydb.compiler.planner.context import Planning
from entitydb.compiler.planner.logical import system_plan
from entitydb.compiler.planner.passes import PASSES
from entitydb.databases import dialect_named
from entitydb.runtime.compiled import Compiled


@component(space=("x", "y"))
class Position:
    x: float
    y: float


@component
class Unit:
    team: int
    hp: int
    target: Entity | None = None


@component
class Hidden:
    pass


@resource
class Rules:
    damage: int = 1


@event
class Hit:
    damage: int


@system
def drift(pos: Position, unit: Unit) -> None:
    pos.x += unit.team


@system
def follow(unit: Unit, others: Query[Unit]) -> None:
    if leader := others.get(unit.target):
        unit.team = leader[0].team


@system
def tire(pos: Position, unit: Unit) -> None:
    pos.x += 1
    unit.hp -= 1


@system
def rally(unit: Unit, others: Query[Unit]) -> None:
    unit.hp = others.where(lambda other: other.team == unit.team).count()


@system
def share(unit: Unit, others: Query[Unit]) -> None:
    unit.hp = sum(100 // other.hp for (other,) in others)


@system
def crowd(pos: Position, unit: Unit, others: Query[Position]) -> None:
    unit.hp = others.within(pos, 3).count()


@system(without=[Hidden])
def strike(me: Entity, pos: Position, rules: Rules, foes: Query[Entity, Unit], cmd: Commands):
    if foe := foes.nearest(pos):
        cmd.emit(Hit(rules.damage), to=foe[0])
        cmd.despawn(me)


@system
def hurt(hit: Hit, me: Entity, unit: Unit, cmd: Commands) -> None:
    unit.hp -= hit.damage
    cmd.add(me, Hidden())


def tree(rule, database="sqlite"):
    return Compiled(rule).explain(dialect_named(database), tree=True)


def steps(rule, database="sqlite"):
    """Give each step's verb, and what it fills or writes."""
    lines = tree(rule, database).splitlines()
    heads = (line.strip().partition(":")[0].rstrip("0123456789") for line in lines)
    return [head for head in heads if head.startswith(("fill", "update", "annotate"))]


@pytest.mark.parametrize("rule", [drift, follow])
def test_a_write_to_one_table_stores_no_outcome(rule):
    assert len(steps(rule)) == 1


def test_writes_to_two_tables_come_from_a_stored_outcome():
    assert steps(tire) == ["fill outcome", "update position", "update unit"]


def test_callers_share_a_lookup_unless_it_can_fail_on_their_own_row():
    assert "fill totals" in steps(rally)
    assert steps(share) == ["fill callers", "fill results", "update unit"]


def test_a_search_is_a_subquery_for_each_caller_only_where_grouping_sorts():
    assert "annotate callers" in steps(crowd, "sqlite")
    assert "fill results" in steps(crowd, "postgresql")


def test_columns_that_nothing_reads_are_pruned():
    assert "unit.hp" in tree(tire) and "unit.team" not in tree(tire)
    assert "target" not in App([crowd]).explain()


@pytest.mark.parametrize("database", ["sqlite", "postgresql"])
@pytest.mark.parametrize(
    ("rule", "reads", "writes"),
    [
        (drift, {"position", "unit"}, {"position"}),
        (follow, {"unit"}, {"unit"}),
        (strike, {"position", "unit", "hidden", "rules"}, {"hit", "game_object"}),
        (hurt, {"hit", "unit"}, {"unit", "hidden"}),
    ],
)
def test_every_pass_gives_a_plan_that_prints_and_touches_the_same_tables(
    rule, reads, writes, database
):
    program = Compiled(rule).program
    p = Planning(program.graph, dialect_named(database).capabilities)
    plan = system_plan(program, p)
    for apply in PASSES:
        plan = apply(plan, p)
        found = access(plan)
        assert (found.reads - {"game_object"} - (writes - reads), found.writes) == (reads, writes)
        assert printed(plan).splitlines()[1].startswith(f"writes: {', '.join(sorted(writes))}")
