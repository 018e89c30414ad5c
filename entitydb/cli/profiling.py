"""What `run --profile` and `explain --plan` print."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from decimal import Decimal

from entitydb import App, World
from entitydb.cli.formats import table_lines
from entitydb.errors import SchemaError
from entitydb.games import open_unchanged
from entitydb.history.stores import open_existing
from entitydb.runtime.profile import Profile
from entitydb.world.world import find_rule

_COLUMNS = ("system", "runs", "total ms", "ms per run", "share %", "statements", "rows changed")


def start_profile(world: World) -> Profile:
    profile = Profile()
    world._stepper = replace(world._rules(), profile=profile)
    return profile


def profile_lines(profile: Profile) -> Iterator[str]:
    """Give a table with the costliest system first."""
    systems = sorted(profile.systems.items(), key=lambda item: -item[1].seconds)
    costs = [*systems, ("(history and commit)", profile.rest), ("(whole ticks)", profile.ticks)]
    rows = [
        (
            name,
            cost.runs,
            Decimal(f"{1000 * cost.seconds:.1f}"),
            Decimal(f"{1000 * cost.seconds / cost.runs:.2f}"),
            round(100 * cost.seconds / profile.ticks.seconds),
            cost.statements,
            cost.rows,
        )
        for name, cost in costs
    ]
    return table_lines(_COLUMNS, rows)


def explained_on(app: App, save: str, system: str | None) -> str:
    """Give the SQL that suits a save, each statement followed by the database's plan for it."""
    with open_unchanged(app, save) as world:  # which checks that the code matches
        rules = world._rules().rules
    chosen = rules if system is None else [find_rule(rules, system)]
    # A plan needs temporary tables, which a read-only connection cannot make. Behind a
    # pooler they last for one transaction.
    with (
        closing(open_existing(save, writable=True)) as store,
        store.transaction(write=True, bare=True),
    ):
        for rule in chosen:
            lacking = [table.name for table in rule.tables if not store.has(table)]
            if lacking and not rule.system.renders:
                raise SchemaError(
                    f"{store.db.label} has no table {lacking[0]}, which {rule.system.name!r} uses. "
                    "Check both names, or first run `entitydb run GAME SAVE --ticks 0`."
                )
        texts = {rule.system.name: rule.explain(store.dialect, on=store) for rule in chosen}
    return texts[system] if system else "\n\n".join(f"-- {n}\n{t}" for n, t in texts.items())
