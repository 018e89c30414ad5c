"""Break SQL into lines for people to read."""

from collections.abc import Iterable

from entitydb.databases.text import tokens

_WIDTH = 96
_CLAUSES = {"WITH", "SELECT", "FROM", "WHERE", "SET", "GROUP", "ORDER", "UNION", "WINDOW"}


def laid_out(sql: str) -> str:
    """Start each clause on a line, indented by its subquery, and wrap long lines."""
    if len(sql) <= _WIDTH:
        return sql
    lines, nesting, end, before = [""], list[bool](), 0, ""
    for token in tokens(sql):
        text, spaced = token[0], token.start() > end
        if text in ("SELECT", "WITH") and before == "(":
            nesting[-1] = True  # this bracket holds a query
        indent = "  " * sum(nesting)
        in_query = not nesting or nesting[-1]
        joins = text in ("LEFT", "CROSS") or (text == "JOIN" and before not in ("LEFT", "CROSS"))
        if lines[-1] and in_query and before != "DISTINCT" and (text in _CLAUSES or joins):
            lines.append(indent + text)
        elif spaced and (
            len(lines[-1]) > _WIDTH - 20 or (before == "," and in_query and len(lines[-1]) > 50)
        ):
            lines.append(f"{indent}    {text}")
        else:
            lines[-1] += " " * spaced + text
        if text == "(":
            nesting.append(False)
        elif text == ")":
            nesting.pop()
        end, before = token.end(), text
    return "\n".join(lines)


def commented(lines: Iterable[str]) -> str:
    """Give lines as comments to put after a statement."""
    return "".join(f"\n--   {line}" for line in lines)
