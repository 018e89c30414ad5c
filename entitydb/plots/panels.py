"""What a figure shows, in terms that need no plotting library."""

from dataclasses import dataclass, field
from typing import Any, Literal

Style = Literal["lines", "points", "bars"]
MOST_NAMED = 8  # series in a legend


@dataclass(frozen=True)
class Series:
    """One line, or one set of points or bars."""

    key: tuple[Any, ...]  # the values that tell it from the others
    x: list[Any]
    y: list[float]  # NaN where there is no value
    band: tuple[list[float], list[float]] | None = None
    complete: int | None = None  # how many of the points come before any run had stopped


@dataclass(frozen=True)
class Panel:
    """One pair of axes."""

    x: str
    y: str
    style: Style
    series: list[Series]
    keys: list[str] = field(default_factory=list)  # the columns that each series' key is from
    categories: list[Any] | None = None  # the values of `x`, if they lie on no scale

    @property
    def has_bands(self) -> bool:
        """Whether its series are few enough for their bands to be told apart."""
        return len(self.series) <= MOST_NAMED


@dataclass(frozen=True)
class Chart:
    """Rows of panels, with a note on what they show."""

    rows: list[list[Panel]]
    note: str = ""
