"""How a database adds floats. The last digits of a sum depend on it, and so do checksums."""

from dataclasses import dataclass


@dataclass(frozen=True)
class FloatSums:
    """The SQL functions with which a compiled system adds floats."""

    aggregate: str = "sum"
    # With `frame`, the window function that gives the sum of the rows before the current one.
    preceding: str = "sum"
    frame: str = "ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING"


@dataclass(frozen=True)
class Compensation:
    """Which sums of a tick compensated for rounding, rather than making plain additions."""

    compiled: bool = False  # those of compiled systems
    builtin: bool = False  # `sum`, `avg` and `total` in the game's own SQL


class Summation:
    """One connection's way of adding floats. This default suits a database that has only one."""

    compensates = False  # whether the database's builtin `sum` does

    def candidates(self, compensated: bool | None) -> list[Compensation]:
        """Give the ways in which a recorded tick may have added, the likeliest first.

        `compensated` is what `compensates` was for that tick, or None if the save does not say.
        """
        return [Compensation()]

    def prepare_to_imitate(self, ways: list[Compensation]) -> None:
        """Make ready for `imitate`. Call it before anything is compiled for the connection."""

    def imitate(self, way: Compensation) -> None:
        """Add as another version of the database did, to replay what that one recorded."""
