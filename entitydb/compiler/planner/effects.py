"""The steps that apply a system's commands, from the tables in which its scopes left them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import zip_longest
from operator import attrgetter

from entitydb.compiler.ir.nodes import BOOL, INT, Node, Type
from entitydb.compiler.ir.operations import Op
from entitydb.compiler.ir.plan import Assign, Delete, Despawn, Insert, Step
from entitydb.compiler.ir.program import Command, Lookup, Program
from entitydb.compiler.ir.relations import (
    Call,
    Function,
    Join,
    JoinKind,
    Nodes,
    Project,
    Relation,
    Scan,
    Union,
    Window,
    extended,
    fenced,
    where,
)
from entitydb.compiler.planner import linking
from entitydb.compiler.planner.context import Planning, store
from entitydb.compiler.planner.newborn import Newborn
from entitydb.schema.tables import ENTITIES, EVENT_KEY, ID, Table


@dataclass(frozen=True)
class Site:
    """A command, and the stored rows that hold its arguments."""

    command: Command
    rows: Relation


def effects(
    p: Planning, program: Program, assigns: Sequence[Assign], sites: Sequence[Site]
) -> list[Step]:
    """Assign, spawn, change components, emit, unlink, link, and last despawn."""
    sites = sorted(sites, key=lambda site: site.command.order[-1].data)
    made = _Effects(p, max((len(site.command.order) for site in sites), default=0))

    def of_kind(*kinds: str) -> list[Site]:
        return [site for site in sites if site.command.kind in kinds]

    spawns = of_kind("spawn")
    newborn = Newborn(p, program, [site.command for site in spawns], partial(made.ids, spawns))
    sites = [Site(*newborn.in_command(site.command, site.rows)) for site in sites]
    settled = list(map(newborn.in_assignment, assigns))
    made.steps += [assign for assign in settled if assign in assigns] + newborn.steps
    relinks = of_kind("link", "unlink")
    types = sorted({s.command.table for s in relinks if s.command.table}, key=attrgetter("name"))
    by_type = {table: [s for s in relinks if s.command.table == table] for table in types}
    # These links are found now, so that one which is spawned in their place stays.
    breaking = [step for table in types for step in made.unlink(table, by_type[table])]
    if spawns:
        made.spawn(of_kind("spawn"))
    made.steps += [assign for assign in settled if assign not in assigns]  # they name the newborn
    for chosen, apply in ((of_kind("add", "remove"), made.change), (of_kind("emit"), made.emit)):
        for table in dict.fromkeys(site.command.table for site in chosen):
            assert table
            apply(table, [site for site in chosen if site.command.table == table])
    made.steps += breaking
    for table in types:
        made.link(table, by_type[table])
    if despawns := of_kind("despawn"):
        made.steps.append(Despawn(made.targets(despawns), made.target))
    return made.steps


class _Effects:
    """Gathers the steps. `depth` numbers order the calls: caller, event, site, row and so on."""

    def __init__(self, p: Planning, depth: int) -> None:
        self.p = p
        self.steps: list[Step] = []
        self.order = tuple(p.variable("order", INT) for _ in range(depth))
        self.target, self.place = p.variable("target", INT), p.variable("place", INT)

    def _calls(self, names: Nodes, arguments: Sequence[tuple[Site, Sequence[Node]]]) -> Relation:
        """Give a row for each call that was made: its place in the order, and its arguments."""
        branches = []
        for site, values in arguments:
            order = zip_longest(self.order, site.command.order, fillvalue=self.p.graph.const(0))
            columns = (*order, *zip(names, values, strict=True))
            branches.append(Project(where(site.rows, site.command.active), columns))
        return Union(tuple(branches), (*self.order, *names))

    def _numbered(self, calls: Relation) -> Relation:
        return Window(calls, (Call(self.place, Function.ROW_NUMBER, order=self.order),))

    def _fields(self, table: Table) -> Nodes:
        return tuple(self.p.variable("field", Type.of(column)) for column in table.columns)

    def _nulls(self, table: Table) -> list[Node]:
        return [self.p.graph.null(Type.of(column)) for column in table.columns]

    def targets(self, sites: Sequence[Site]) -> Relation:
        return self._calls((self.target,), [(site, _arguments(site)) for site in sites])

    def _with_ids(self, spawns: Relation) -> tuple[Relation, Node]:
        p, g, entity = self.p, self.p.graph, self.p.variable("id", INT)
        before = p.calculate(Op.SUBTRACT, g.node(Op.NEXT_ID, INT), g.const(1))
        ids = [(entity, p.calculate(Op.ADD, before, self.place))]
        return extended(self._numbered(spawns), ids), entity

    def ids(self, sites: Sequence[Site]) -> tuple[Relation, Nodes]:
        """Give the id that each spawn will get, its token, and its place in the order."""
        token = self.p.variable("token", INT)
        tokens = [(site, [site.command.token]) for site in sites if site.command.token]
        rows, entity = self._with_ids(self._calls((token,), tokens))
        return rows, (entity, token, *self.order)

    def spawn(self, sites: Sequence[Site]) -> None:
        p, g = self.p, self.p.graph
        tables = dict.fromkeys(table for site in sites for table in site.command.parts)
        parts = {table: (p.variable("has", BOOL), *self._fields(table)) for table in tables}
        absent = {table: (g.false, *self._nulls(table)) for table in tables}
        names = tuple(name for part in parts.values() for name in part)
        arguments = [
            (site, [node for part in (absent | site.command.parts).values() for node in part])
            for site in sites
        ]
        rows, entity = self._with_ids(self._calls(names, arguments))
        born = store(self.steps, p.temp("born"), rows, (entity, *names))
        self.steps.append(Insert(born, ENTITIES, ((ID, entity),)))
        for table, (has, *fields) in parts.items():
            values = ((ID, entity), *zip(table.names, fields, strict=True))
            self.steps.append(Insert(where(born, has), table, values))

    def change(self, table: Table, sites: Sequence[Site]) -> None:
        """Drop the rows that any call removes, then add those whose last call is an add."""
        p, g = self.p, self.p.graph
        removes = [site for site in sites if site.command.kind == "remove"]
        if removes:
            self.steps.append(Delete(self.targets(removes), table, self.target))
        if len(removes) == len(sites):
            return
        fields, adds = self._fields(table), p.variable("adds", BOOL)
        removal = [*self._nulls(table), g.false]
        arguments = [
            (site, _arguments(site) + ([g.true] if site.command.kind == "add" else removal))
            for site in sites
        ]
        calls = self._calls((self.target, *fields, adds), arguments)
        if len(sites) > 1 or not _has_targets_of_its_own(sites[0].command):
            calls = self._last_on_each_living(calls)
        if removes:
            calls = where(calls, adds)
        values = ((ID, self.target), *zip(table.names, fields, strict=True))
        self.steps.append(Insert(self._news(calls, table, fields), table, values, replaces=True))

    def _last_on_each_living(self, calls: Relation) -> Relation:
        p, alive = self.p, self.p.variable("id", INT)
        latest = Call(self.place, Function.ROW_NUMBER, None, (self.target,), self.order, True)
        entities, on = Scan(ENTITIES.name, ((alive, ID),)), p.test(Op.EQUAL, alive, self.target)
        rows = Join(fenced(Window(calls, (latest,))), entities, (on,), JoinKind.PROBE)
        return where(rows, p.test(Op.EQUAL, self.place, p.graph.const(1)))

    def _news(self, calls: Relation, table: Table, fields: Nodes) -> Relation:
        """Drop the adds that would change nothing. They would still pay for the insert triggers."""
        p, holder, held = self.p, self.p.variable("id", INT.nullable), self._fields(table)
        present = Scan(table.name, ((holder, ID), *zip(held, table.names, strict=True)))
        equal = (p.test(Op.SAME, old, new) for old, new in zip(held, fields, strict=True))
        on = p.test(Op.EQUAL, holder, self.target), *equal
        return where(Join(calls, present, on, JoinKind.PROBE, True), p.test(Op.IS_NONE, holder))

    def unlink(self, table: Table, sites: Sequence[Site]) -> list[Step]:
        """Store the links to break, and give the step that will."""
        if not (unlinks := [(s, s.command.values) for s in sites if s.command.kind == "unlink"]):
            return []
        ends = self._fields(table)[:2]
        link = linking.link_of(self.p, table, ends)
        broken = store(self.steps, self.p.temp("broken"), self._calls(ends, unlinks), [link])
        return [Despawn(broken, link)]

    def link(self, table: Table, sites: Sequence[Site]) -> None:
        """Link the pairs whose last call is a link."""
        if all(site.command.kind == "unlink" for site in sites):
            return
        p, fields, links = self.p, self._fields(table), self.p.variable("links", BOOL)
        rest = {"link": [p.graph.true], "unlink": [*self._nulls(table)[2:], p.graph.false]}
        arguments = [(site, [*site.command.values, *rest[site.command.kind]]) for site in sites]
        calls = self._calls((*fields, links), arguments)
        calls = where(linking.last_on_each_pair(p, table, calls, fields[:2], self.order), links)
        self.steps += linking.link(p, table, calls, fields, self.order)

    def emit(self, table: Table, sites: Sequence[Site]) -> None:
        g, fields = self.p.graph, self._fields(table)
        calls = self._calls((self.target, *fields), [(site, _arguments(site)) for site in sites])
        key = self.p.calculate(Op.ADD, g.node(Op.LAST_EVENT_KEY, INT, data=table), self.place)
        values = (
            ("tick", g.node(Op.TICK, INT)),
            (ID, self.target),
            *zip(table.names, fields, strict=True),
            (EVENT_KEY, key),
        )
        self.steps.append(Insert(self._numbered(calls), table, values))


def _arguments(site: Site) -> list[Node]:
    assert site.command.target
    return [site.command.target, *site.command.values]


def _has_targets_of_its_own(command: Command) -> bool:
    """One call that each entity aims at itself, or at what it claimed, cannot meet another.

    Nor can it meet a dead entity.
    """
    target = command.target
    if not target or target.type.optional or len(command.order) != 2:
        return False
    while target.op in (Op.RETYPE, Op.PRESENT):
        target = target.args[0]
    source = target.data[0] if target.op is Op.RESULT else None
    is_claimed = isinstance(source, Lookup) and bool(source.claim) and target is source.chosen
    return is_claimed or command.target is command.order[0]
