"""Small tables for a notebook or a prompt. However large the data, the output is bounded."""

from collections.abc import Iterable, Sequence
from enum import Enum
from html import escape
from itertools import islice
from numbers import Number

MAX_ROWS = 20
MAX_COLUMNS = 30
MAX_CHARACTERS = 300


def counted(count: int, one: str, many: str = "") -> str:
    return f"{count:,} {one if count == 1 else many or one + 's'}"


def clipped(value: object, most: int = MAX_CHARACTERS) -> str:
    """Write a value on one line, with no control characters."""
    text = value.name if isinstance(value, Enum) else str(value)
    text = "".join(c if c.isprintable() else repr(c)[1:-1] for c in text[: most + 1])
    return text if len(text) <= most else text[: most - 1] + "…"


def _narrowed(row: Sequence[object]) -> list[object]:
    return [*row[:MAX_COLUMNS], "…"] if len(row) > MAX_COLUMNS else list(row)


def text_table(columns: Sequence[str], rows: Iterable[Sequence[object]], total: int) -> str:
    """Align the first of `total` rows under their headings."""
    lines = [[clipped(v, 30) for v in _narrowed(row)] for row in (columns, *islice(rows, 10))]
    widths = [max(map(len, cells)) for cells in zip(*lines, strict=True)]
    shown = ["  ".join(map(str.ljust, cells, widths)).rstrip() for cells in lines]
    left = total - len(lines) + 1
    if left > 0:
        shown.append(f"… and {left:,} more")
    return "\n".join(shown)


def html_table(
    title: str,
    columns: Sequence[str],
    rows: Iterable[Sequence[object]],
    total: int,
    most: int = MAX_ROWS,
) -> str:
    """Show the first of `total` rows. All text is escaped, and none is typeset as a formula."""
    body = [_narrowed(row) for row in islice(rows, most)]
    numeric = {i for row in body for i, value in enumerate(row) if isinstance(value, Number)}

    def line(tag: str, cells: list[object]) -> str:
        sides = ("right" if place in numeric else "left" for place in range(len(cells)))
        marked = (
            f'<{tag} style="text-align:{side}">{escape(clipped(cell))}</{tag}>'
            for side, cell in zip(sides, cells, strict=True)
        )
        return f"<tr>{''.join(marked)}</tr>"

    head, lines = line("th", _narrowed(columns)), "".join(line("td", row) for row in body)
    table = f"<table><thead>{head}</thead><tbody>{lines}</tbody></table>" if columns else ""
    more = f"<p>… and {total - len(body):,} more</p>" if total > len(body) and columns else ""
    heading = f"<p><b>{escape(clipped(title))}</b></p>"
    return f'<div class="tex2jax_ignore mathjax_ignore">{heading}{table}{more}</div>'
