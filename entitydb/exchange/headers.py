"""Match a column's heading to the component and field that it names."""

import difflib
import re
import shlex
import unicodedata
from collections.abc import Iterable
from typing import NamedTuple

from entitydb.errors import InvalidValue
from entitydb.schema.fields.tree import steps_of
from entitydb.schema.tables import ENTITIES, ID, Column, Table


class Field(NamedTuple):
    """What a column fills. Without `column`, its cells say whether a row has the component."""

    table: Table
    column: Column | None

    def __str__(self) -> str:
        if self == LABEL:
            return ID
        return f"{self.table.name}.{self.column.name if self.column else ''}"


LABEL = Field(ENTITIES, None)  # the column that names rows, for other rows to refer to
_MOST_QUOTED = 2000  # characters of a heading, in a message


def folded(text: str) -> str:
    """Drop what people vary in a name: case, spaces, underscores and hyphens."""
    return re.sub(r"[\s_\-\u200b\ufeff]", "", unicodedata.normalize("NFKC", text).casefold())


def _printed(heading: str) -> str:
    """Give a heading as it can be typed: on one line, and without invisible characters."""
    return "".join(filter(str.isprintable, " ".join(heading.split())))


class Headings:
    """Every heading that names a component or a field, and those that the user wants skipped."""

    owner = "component"  # as messages call what the tables hold,
    row = "entity"  # and what a row stands for

    def __init__(self, tables: Iterable[Table], ignored: Iterable[str], skipping: str = "") -> None:
        """`skipping` says how to be rid of an unknown column, where that is not by an option."""
        self._skipping = skipping
        self.ignored = {folded(_printed(heading)) for heading in ignored}
        self._exact: dict[str, list[Field]] = {}
        self._loose: dict[str, list[Field]] = {}
        self._undotted: dict[str, list[Field]] = {}
        self._add(LABEL, ID)
        for table in tables:
            fields = [Field(table, column) for column in table.columns]
            whole = fields[0] if len(fields) == 1 else Field(table, None)
            for name in dict.fromkeys((table.name, table.label)):
                self._add(whole, name, f"{name}.")
                for field, column in zip(fields, table.columns, strict=True):
                    for own in (column.name, ".".join(steps_of(column))):
                        self._add(field, own, f"{name}.{own}")

    def _add(self, field: Field, *names: str) -> None:
        for name in names:
            loose = folded(name)
            for index, key in (
                (self._exact, name),
                (self._loose, loose),
                (self._undotted, loose.replace(".", "")),
            ):
                if field not in index.setdefault(key, []):
                    index[key].append(field)

    def candidates(self, heading: str) -> list[Field]:
        loose = folded(heading)
        exact = self._exact.get(heading.strip()) if "." in heading else None
        found = exact or self._loose.get(loose) or self._undotted.get(loose, [])
        if len({field.table.name for field in found}) == 1:  # such as hp_max beside hpmax
            return self._exact.get(heading.strip(), found)
        return found

    def field(self, heading: str) -> Field | None:
        """Give the one field that a heading names, or None for a column that has none to fill."""
        if not folded(heading) or folded(_printed(heading)) in self.ignored:
            return None
        found = self.candidates(heading)
        if len(found) == 1:
            return found[0]
        if found:
            options = " or ".join(map(str, found))
            raise InvalidValue(f"This heading is ambiguous. Write {options}.")
        close = difflib.get_close_matches(folded(heading)[:120], self._loose, 1, 0.7)
        hint = f"Did you mean {self._loose[close[0]][0]}?" if close else self.known()
        # It ends the message with no full stop, which would be pasted along with it.
        argument = shlex.quote(_printed(heading)[:_MOST_QUOTED])
        remedy = self._skipping or f"To skip the column, pass --ignore {argument}"
        raise InvalidValue(f"No {self.owner} has this field. {hint} {remedy}")

    def known(self) -> str:
        names = sorted(
            {str(f).rstrip(".") for fs in self._exact.values() for f in fs if f != LABEL}
        )
        names = [name for name in names if not any(n.startswith(f"{name}.") for n in names)]
        more = f" and {len(names) - 20} more" if len(names) > 20 else ""
        return f"There are: {', '.join(names[:20]) or 'none'}{more}."
