"""Make the first plan of a traced function. It says what is to be computed, and not yet how."""

from collections.abc import Iterable
from functools import reduce

from entitydb.compiler.ir.loops import Loop
from entitydb.compiler.ir.nodes import INT, Node, Scope, reachable
from entitydb.compiler.ir.operations import Op
from entitydb.compiler.ir.plan import Assign, Plan, Round, Select, Step
from entitydb.compiler.ir.program import EVENT, SPACE, Listing, Lookup, Program
from entitydb.compiler.ir.relations import (
    Aggregate,
    Call,
    Function,
    LookupJoin,
    LoopJoin,
    Match,
    Read,
    Relation,
    Sort,
    Temp,
    computed,
    extended,
    stored,
    where,
)
from entitydb.compiler.planner.checks import checked
from entitydb.compiler.planner.context import Planning, store
from entitydb.compiler.planner.effects import Site, effects
from entitydb.compiler.planner.handlers import Inbox
from entitydb.compiler.planner.picks.traversals import traversed
from entitydb.schema.selection import Selection

_MAX_TESTS = 200  # in one filter; with more, storing every row is simpler for the database


def system_plan(program: Program, p: Planning) -> Plan:
    """Compute every entity's outcome and store it. Only then write, so that no write is seen."""
    scope, me = program.me.scope, program.me
    assert scope
    builder, steps = _Builder(p), list[Step]()
    entities = builder.match(program.system.selection, scope, me)
    new = [value for columns in program.writes.values() for _, value in columns.values()]
    columns = [me, *new, *command_nodes(scope)]
    if program.round:
        outcome = p.temp("outcome", [program.round, me])
        inbox = Inbox(p, program, entities, outcome)
        rows = checked(p, builder.with_lookups(inbox.rows, scope), scope, new, p.graph.true)
        final = where(store(steps, outcome, rows, [*columns, inbox.last], appends=True), inbox.last)
        steps, round_ = inbox.in_rounds(steps), Round(program.round, inbox.number)
    else:
        outcome, round_ = p.temp("outcome"), None
        rows = checked(p, builder.with_lookups(entities, scope), scope, new, _acts(p, program))
        final = store(steps, outcome, rows, columns)
    assigns = [
        Assign(final, table, tuple((name, new) for name, (_, new) in written.items()), me)
        for table, written in program.writes.items()
    ]
    builder.note_commands(scope, outcome)
    steps += effects(p, program, assigns, builder.sites)
    return Plan(p.graph, program.system.selection, me, tuple(steps), round_)


def listing_plan(listing: Listing, p: Planning, counts: bool) -> Plan:
    """Select the rows of a `world.query`, or their count."""
    lookup = listing.lookup
    rows = _Builder(p).filtered(lookup)
    rows = checked(p, rows, lookup.scope, [listing.accepted], listing.accepted)
    if not counts:  # a join for the fields of a link must come before the sort
        rows = computed(rows, (c for c in listing.columns if c.op in (Op.LINK, Op.FETCH)))
    if listing.limit or not counts:
        rows = Sort(rows, (*listing.order, lookup.entity), listing.limit)
    select = Select(rows, tuple(listing.columns))
    if counts:
        total = p.variable("count", INT)
        select = Select(Aggregate(rows, (), (Call(total, Function.COUNT),)), (total,))
    return Plan(p.graph, lookup.selection, lookup.entity, (select,), is_listing=True)


def command_nodes(scope: Scope) -> list[Node]:
    return [node for command in scope.commands for node in command.nodes]


def gives_command(p: Planning, scope: Scope) -> Node:
    """Test whether a row gives a command, or where that is not worth testing, give true."""
    actives = list(dict.fromkeys(command.active for command in scope.commands))
    if p.graph.true in actives or len(actives) > _MAX_TESTS:
        return p.graph.true
    return p.any_of(actives)


def _acts(p: Planning, program: Program) -> Node:
    """Test whether an entity changes a field or gives a command."""
    assert program.me.scope
    if (commands := gives_command(p, program.me.scope)) is p.graph.true:
        return commands
    changes = [
        p.any_of(p.test(Op.DIFFERS, new, old) for old, new in columns.values())
        for columns in program.writes.values()
    ]
    return p.any_of([commands, *sorted(changes, key=lambda test: len(reachable([test])))])


class _Builder:
    """Makes the relations of scopes, and notes where the commands of each will be stored."""

    def __init__(self, p: Planning) -> None:
        self.p = p
        self.sites: list[Site] = []

    def match(self, selection: Selection, scope: Scope, entity: Node) -> Match:
        columns = (node for node in self.p.graph.by_op[Op.COLUMN] if node.scope is scope)
        fields = tuple(node for node in columns if node.data[0] not in (None, EVENT, SPACE))
        return Match(selection, entity, fields)

    def with_lookups(self, rows: Relation, scope: Scope) -> Relation:
        def needed(start: int, stop: int | None = None) -> list[Lookup | Loop]:
            return [inner for inner in scope.lookups[start:stop] if inner.roots]

        done = 0
        for traversal in scope.traversals:
            inners, done = needed(done, traversal.lookups), traversal.lookups
            rows = traversed(self.p, rows, scope, traversal, inners, self._joined)
        return reduce(self._joined, needed(done), rows)

    def _joined(self, rows: Relation, inner: Lookup | Loop) -> Relation:
        return self._loop(rows, inner) if isinstance(inner, Loop) else self._lookup(rows, inner)

    def _lookup(self, callers: Relation, lookup: Lookup) -> LookupJoin:
        scope, log = lookup.scope, None
        rows = self.with_lookups(self.filtered(lookup), scope)
        claimed = [*lookup.claim.held, lookup.claim.offered] if lookup.claim else []
        rows = checked(self.p, rows, scope, [*lookup.terms, *claimed], self.p.graph.true)
        if scope.commands or not lookup.answers:
            log = self.p.temp("calls")
            self.note_commands(scope, log)
        return LookupJoin(callers, rows, lookup, log)

    def _loop(self, entering: Relation, loop: Loop) -> LoopJoin:
        p, root, log = self.p, loop.scope, None
        while root.parent:
            root = root.parent
        names = (variable.name for variable in loop.carried)
        state = stored((*root.keys, *loop.scope.keys, *loop.borrowed(), *names))
        rows = extended(Read(p.temp("state"), state), [(loop.running, p.graph.true)])
        rows = checked(p, self.with_lookups(rows, loop.body), loop.body, loop.outputs, p.graph.true)
        if loop.body.commands:
            log = p.temp("calls")
            self.note_commands(loop.body, log)
        return LoopJoin(entering, rows, loop, log)

    def filtered(self, lookup: Lookup) -> Relation:
        """Give a look-up's rows. Its filters may go in any order, until one applies a limit."""
        filters = lookup.scope.filters
        limits = (place for place, node in enumerate(filters) if _ranks([node]))
        end = next(limits, len(filters))
        rows = where(self.match(lookup.selection, lookup.scope, lookup.entity), *filters[:end])
        for condition in filters[end:]:
            rows = where(rows, condition)
        return rows

    def note_commands(self, scope: Scope, temp: Temp) -> None:
        self.sites += [Site(c, Read(temp, stored(c.nodes))) for c in scope.commands]


def _ranks(nodes: Iterable[Node]) -> bool:
    return any(part.op is Op.RANK for part in reachable(nodes))
