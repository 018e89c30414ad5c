"""Lay SQL out for people to read."""

from collections.abc import Iterable


def laid_out(sql: str) -> str:
    """Start each clause on a line, indented by its subquery. Only white space changes."""
    import sqlparse  # slow to import, and only `explain` needs it

    try:
        text: str = sqlparse.format(sql, reindent=True, indent_columns=True, compact=True)
    except sqlparse.exceptions.SQLParseError:  # it takes only so many tokens
        return sql
    return text.replace("UPDATE\nOR ", "UPDATE OR ", 1)


def commented(lines: Iterable[str]) -> str:
    """Give lines as comments to put after a statement."""
    return "".join(f"\n--   {line}" for line in lines)
