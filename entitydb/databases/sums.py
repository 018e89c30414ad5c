"""How a database adds floats. The last digits of a sum depend on it, and so do checksums."""

from dataclasses import dataclass


@dataclass(frozen=True)
class FloatSums:
    """The SQL functions with which a compiled system adds floats."""

    aggregate: str = "sum"
    # The window function that gives the sum of the rows before the current one, and where its
    # frame ends: at the row before (-1) or at the current one (0).
    preceding: str = "sum"
    frame_end: int = -1


@dataclass(frozen=True)
class Compensation:
    """Which sums of a tick compensated for rounding, rather than making plain additions."""

    compiled: bool = False  # those of compiled systems
    builtin: bool = False  # `sum`, `avg` and `total` in the game's own SQL


class Summation:
    """One connection's way of adding floats. This default suits a database that has only one."""

    compensates = False  # whether the database's builtin `sum` does
    used = False  # whether anything has been summed since the last call of `imitate`

    def candidates(self, compensated: bool | None) -> list[Compensation]:
        """Give the ways in which a recorded tick may have added.

        `compensated` is what `compensates` was for that tick, or None if the save does not say.
        """
        return [Compensation()]

    def take_over_compiled_sums(self) -> None:
        """Let `imitate` govern compiled systems too. Call it before the connection has a store."""

    def imitate(self, way: Compensation) -> None:
        """Add as another version of the database did, to replay what that one recorded."""

    def adapted(self, sql: str) -> str:
        """Give the text to run for a statement of the game's own."""
        return sql
