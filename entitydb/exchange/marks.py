"""Find a sheet's decimal mark, and read its cells by that."""

from entitydb.errors import InvalidValue
from entitydb.exchange.cells import Read, cell_reader
from entitydb.exchange.numerals import marks_of
from entitydb.exchange.sheet import Sheet
from entitydb.schema.tables import Column, Table
from entitydb.schema.values import shown


class DecimalMark:
    """The mark that the user named, or else that of any number which shows it."""

    def __init__(self, sheet: Sheet, named: str | None) -> None:
        self._sheet, self._named = sheet, named
        self._shown_by: dict[str, str] = {}
        self._numeric = [
            place
            for place, (_, column) in sheet.fields.items()
            if named is None and column and column.kind in ("int", "float")
        ]

    def survey(self, number: int, cells: list[str]) -> None:
        """Learn from a row. Call it for all rows before any is read."""
        sheet, shown_by = self._sheet, self._shown_by
        for place in self._numeric:
            text = cells[place]
            unseen = ("." in text and "." not in shown_by) or ("," in text and "," not in shown_by)
            if (unseen or text.count(".") > 1 or text.count(",") > 1) and (
                len(marks := marks_of(text.strip())) == 1
            ):
                shown_by.setdefault(marks[0], f"{shown(text)} in {sheet.where(number, place)}")
        if len(shown_by) > 1:
            raise InvalidValue(
                f"{sheet.file.name} mixes decimal points, as in {shown_by['.']}, with decimal "
                f"commas, as in {shown_by[',']}. Use one of them."
            )

    def reader(self, table: Table, column: Column, entity: Read) -> Read:
        """Give the function from a cell that is not blank to its stored value."""
        mark = self._named or next(iter(self._shown_by), None)
        read = cell_reader(table, column, mark, entity)
        if mark or self._sheet.delimiter != "," or column.kind != "float":
            return read
        # Where commas separate cells, 1.234 in a float is plain CSV and needs no other evidence.
        plain = cell_reader(table, column, ".", entity)
        return lambda text: read(text) if "," in text else plain(text)
