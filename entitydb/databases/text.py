"""Quote names, and scan the SQL that users wrote."""

import re
from collections.abc import Callable, Iterable, Iterator

_TOKEN = re.compile(
    r"""(?P<skip>--[^\n]*|/\*.*?\*/|\s+)
    |(?P<text>[eE]'(?:[^'\\]|\\.|'')*'|'[^']*(?:''[^']*)*'|\$(?P<tag>[A-Za-z_]*)\$.*?\$(?P=tag)\$)
    |(?P<quoted>"[^"]*(?:""[^"]*)*"|`[^`]*`)
    |(?P<cast>::)
    |:(?P<parameter>[^\W\d]\w*)
    |(?P<word>\w+)
    |(?P<mark>.)""",
    re.VERBOSE | re.DOTALL,
)


def quote(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def quoted(names: Iterable[str], prefix: str = "") -> str:
    """List quoted names, each after a prefix such as `old.`."""
    return ", ".join(prefix + quote(name) for name in names)


def folded(name: str) -> str:
    """Put a name in lower case as both databases do, which is only in ASCII."""
    return name.encode().lower().decode()


def string(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def tokens(sql: str) -> Iterator[re.Match[str]]:
    """Yield all but white space and comments."""
    return (token for token in _TOKEN.finditer(sql) if token.lastgroup != "skip")


def parameter_names(sql: str) -> list[str]:
    return list(dict.fromkeys(t["parameter"] for t in tokens(sql) if t["parameter"]))


def replace_parameters(sql: str, replacement: Callable[[str], str]) -> str:
    """Rewrite each `:name` that is outside strings and comments."""
    return _TOKEN.sub(lambda t: replacement(t["parameter"]) if t["parameter"] else t[0], sql)


def replace_spans(sql: str, edits: Iterable[tuple[int, int, str]]) -> str:
    """Put a text in place of each span from a start to an end. The spans do not overlap."""
    for start, end, text in sorted(edits, reverse=True):
        sql = sql[:start] + text + sql[end:]
    return sql
