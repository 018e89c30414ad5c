"""The `explain` command: what a game's systems are compiled to."""

from contextlib import closing

import click

from entitydb.app import App, definition_of, explanation, schedule_of
from entitydb.databases import DEFAULT, NAMES, dialect_named
from entitydb.errors import SchemaError
from entitydb.games import check_types, load_game
from entitydb.history.stores import open_existing
from entitydb.world.world import find_rule


@click.command()
@click.argument("game")
@click.argument("system", required=False)
@click.option(
    "--database", type=click.Choice(NAMES), help=f"Whose SQL to print.  [default: {DEFAULT}]"
)
@click.option("--plan", "save", metavar="SAVE", help="Add the query plans of this save's database.")
@click.option("--tree", is_flag=True, help="Print the compiler's plan in place of the SQL.")
def explain(
    game: str, system: str | None, database: str | None, save: str | None, tree: bool
) -> None:
    """Print the SQL of GAME's systems, or of one SYSTEM."""
    if save is None:
        dialect = dialect_named(database or DEFAULT)
        click.echo(explanation(load_game(game), system, dialect, tree=tree))
    elif database:
        raise click.UsageError("--plan uses the save's own database. Leave out --database.")
    else:
        click.echo(_explanation_on(save, load_game(game), system, tree))


def _explanation_on(save: str, app: App, system: str | None, tree: bool) -> str:
    """Explain systems as they would run on a save, which must have their tables."""
    rules = schedule_of(app)
    # The database's plans need temporary tables, which a read-only connection cannot make.
    # Behind a pooler they last for one transaction.
    with (
        closing(open_existing(save, writable=True)) as store,
        store.transaction(write=True, bare=True),
    ):
        check_types(store, definition_of(app).tables)
        for rule in rules if system is None else [find_rule(rules, system)]:
            lacking = [table.name for table in rule.tables if not store.has(table)]
            if lacking and not rule.system.renders:
                raise SchemaError(
                    f"{store.db.label} has no table {lacking[0]}, which {rule.system.name!r} uses. "
                    "Check both names, or first run `entitydb run GAME SAVE --ticks 0`."
                )
        return explanation(app, system, store.dialect, store, tree)
