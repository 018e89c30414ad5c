"""Bring types and systems up to date with the notebook cells that have run since."""

from dataclasses import replace

from entitydb.errors import DeclarationError
from entitydb.schema.components import declared
from entitydb.schema.interop.notebook import latest, namespace, successor
from entitydb.schema.selection import Filter, Item, Selection
from entitydb.schema.systems import Parameter, System, condition
from entitydb.schema.tables import Table, removed_table


def current_table(table: Table) -> Table:
    """Give the table of a class's newest definition."""
    newer = declared(latest(table.cls)) or table
    if (newer.name, newer.role) != (table.name, table.role):
        raise DeclarationError(
            f"{table.label} was defined again with another decorator or name. Run the cells that "
            "use it, and the one that builds the App, again."
        )
    for column in newer.columns:
        if column.enum and latest(column.enum) is not column.enum:
            raise DeclarationError(
                f"{column.enum.__name__} has other members than when {newer.label} was defined. "
                f"Run the cell that defines {newer.label} again."
            )
    return newer


def current_system(system: System) -> System:
    """Give a system's newest definition, on the newest types: itself if nothing is newer."""
    if not namespace():
        return system
    system = _redefined(system)
    if system.run_if and (run_if := _current_condition(system.run_if)) is not system.run_if:
        system = replace(system, run_if=run_if)
    if all(current_table(table) is table for table in system.tables if table.public):
        return system
    return replace(
        system,
        parameters=tuple(_parameter(system, parameter) for parameter in system.parameters),
        selection=_selection(system, system.selection),
        provides=system.provides and current_table(system.provides),
    )


def _current_condition(run_if: System) -> System:
    newest = latest(run_if.function)
    return current_system(run_if if newest is run_if.function else condition(newest))


def _redefined(system: System) -> System:
    if system.function:
        found = [successor(system.function)]
    else:  # IPython keeps earlier results in names such as _ and _3
        found = [value for name, value in namespace().items() if not name.startswith("_")]
    named = [s for s in found if isinstance(s, System) and s.name == system.name]
    if len(named) != 1 or (system.function and named[0].function is system.function):
        return system
    return named[0]


def _parameter(system: System, parameter: Parameter) -> Parameter:
    if parameter.removed:
        lost = current_table(parameter.removed)
        return replace(parameter, table=removed_table(lost), removed=lost)
    table = parameter.table and current_table(parameter.table)
    return replace(parameter, table=table, selection=_selection(system, parameter.selection))


def _selection(system: System, selection: Selection) -> Selection:
    def filters(group: tuple[Filter, ...]) -> tuple[Filter, ...]:
        group = tuple(replace(f, table=current_table(f.table)) for f in group)
        for f in group:
            if f.state and f.state not in f.table.columns[0].members:
                raise DeclarationError(
                    f"System {system.name!r} asks for {f.table.label}.{f.state}, which no longer "
                    "exists. Define the system again."
                )
        return group

    return Selection(
        tuple(Item(i.table and current_table(i.table), i.optional) for i in selection.items),
        filters(selection.having),
        filters(selection.without),
        tuple(map(filters, selection.any_of)),
    )
