"""What `run --profile` prints."""

from collections.abc import Iterator
from decimal import Decimal

from entitydb.cli.formats import table_lines
from entitydb.runtime.profile import Profile

_COLUMNS = ("system", "runs", "total ms", "ms per run", "share %", "statements", "rows changed")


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
