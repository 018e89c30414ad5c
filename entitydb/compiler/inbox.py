"""Lower a handler's rounds: everyone's first event, then everyone's second, and so on."""

from entitydb.compiler.frontend.rows import own_column
from entitydb.compiler.frontend.systems import EVENT, Program
from entitydb.compiler.ir.nodes import Node
from entitydb.compiler.pipeline import Stage, column_name
from entitydb.compiler.plan import Plan, Repeat, Scratch, Step
from entitydb.databases.dialect import Dialect
from entitydb.databases.text import quote, where
from entitydb.schema.tables import ID
from entitydb.storage.catalog import EVENT_KEY
from entitydb.storage.joins import Join


class Inbox:
    """One row for each event and entity that handles it, with all that the handler reads.

    Live tables stay as they were till the last round: a round reads what the one before it wrote
    from `outcome`.
    """

    def __init__(
        self, program: Program, dialect: Dialect, plan: Plan, join: Join, outcome: Scratch
    ) -> None:
        self.program, self.dialect, self.join, self.outcome = program, dialect, join, outcome
        self.table = plan.new_scratch("inbox")
        self.table.key = ["round", "id"]
        self.table.kinds = {"round": "int", "id": "int", "last": "bool"}
        self.fields: dict[str, str] = {}
        self.assigned = {
            old: new for columns in program.writes.values() for old, new in columns.values()
        }
        self.rounds = Repeat(
            "once for each event of the entity that has the most",
            lambda values: ({"round": number} for number in range(1, values["rounds"] + 1)),
        )
        count = Step(
            lambda: f"SELECT max(round) FROM {self.table.name}",
            measures=lambda row: {"rounds": row[0] or 0},
        )
        plan.steps += [Step(self._fill, fills=self.table), count, self.rounds]

    def column(self, node: Node) -> str:
        table, field = node.data
        if table is None:
            return f"_i.{field}"
        name = column_name(node)
        self.fields[name] = (
            f"_event.{quote(field)}" if table == EVENT else own_column(self.join, node)
        )
        self.table.kinds[name] = node.type.kind
        if node not in self.assigned:
            return f"_i.{name}"
        written = column_name(self.assigned[node])
        return f"CASE WHEN _i.round = 1 THEN _i.{name} ELSE _before.{written} END"

    def stage(self) -> Stage:
        assert self.program.round
        before = (
            f"_before.{column_name(self.program.round)} = _i.round - 1 "
            f"AND _before.{column_name(self.program.me)} = _i.id"
        )

        def tables() -> str:
            earlier = self.dialect.probe(self.outcome.name, "_before", before, outer=True)
            return f"{self.table.name} AS _i{earlier if self.assigned else ''}"

        return Stage(tables, conditions=[f"_i.round = {self.dialect.typed(':round', 'int')}"])

    def _fill(self) -> str:
        assert self.program.system.event
        join, typed = self.join, self.dialect.typed
        columns = [f"_event.{EVENT_KEY} AS sent", f"{join.id} AS id"]
        columns += [f"{sql} AS {name}" for name, sql in self.fields.items()]
        after, upto = typed(":after", "int"), typed(":upto", "int")
        unseen = f"_event.{EVENT_KEY} > {after} AND _event.{EVENT_KEY} <= {upto}"
        selects = [
            f"SELECT {', '.join(columns)} FROM {quote(self.program.system.event.name)} AS _event "
            f"CROSS JOIN {join.tables}{where([unseen, reaches, *join.conditions])}"
            for reaches in (f"{join.id} = _event.{ID}", f"_event.{ID} IS NULL")
        ]
        kept = ["row_number() OVER _turn", "id", "lead(id) OVER _turn IS NULL", *self.fields]
        return (
            f"INSERT INTO {self.table.name} SELECT {', '.join(kept)} "
            f"FROM ({' UNION ALL '.join(selects)}) AS _mail "
            "WINDOW _turn AS (PARTITION BY id ORDER BY sent)"
        )
