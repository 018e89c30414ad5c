"""Compile users' SQLAlchemy Core statements, and convert the values of their parameters.

Statements run on the driver, not on a SQLAlchemy connection. So this does what a connection would:
it fills in columns' Python-side defaults, and has each type convert its values both ways.
"""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from enum import Enum, Flag
from numbers import Integral, Real
from typing import Any
from uuid import UUID

import sqlalchemy as sa
from sqlalchemy.sql import visitors
from sqlalchemy.sql.compiler import SQLCompiler

from entitydb.databases.base import Params
from entitydb.databases.decimals import plain_number
from entitydb.databases.dialect import Dialect
from entitydb.errors import InvalidValue, SQLError
from entitydb.schema.interop.foreign import native
from entitydb.schema.values import real_number, shown, storable_text, whole_number

Converter = Callable[[Any], Any]
_KINDS = {bool: "bool", int: "int", float: "float", str: "str", bytes: "bytes"}
# SQLAlchemy has a type for each of these, which says how the database holds it.
_KNOWN_TO_CORE = (date, time, timedelta, Decimal, UUID)


@dataclass(frozen=True)
class ResultColumn:
    """A column that a Core statement gives, and how its values become Python's."""

    name: str
    kind: str | None = None
    convert: Converter | None = None
    is_decimal: bool = False


@dataclass(frozen=True)
class ResultTypes:
    """What Core knows of a statement's result. Of SQL text it knows nothing."""

    columns: tuple[ResultColumn, ...] = ()
    ordered: bool = False  # else the statement has text in it, and columns are matched by name

    @property
    def has_decimals(self) -> bool:
        return any(column.is_decimal for column in self.columns)

    def matched(self, names: Sequence[str]) -> list[ResultColumn]:
        """Describe each of the columns that the database gave."""
        if self.ordered and len(names) == len(self.columns):
            return list(self.columns)
        by_name = {column.name: column for column in self.columns}
        return [by_name.get(name, ResultColumn(name)) for name in names]

    def converters(self, names: Sequence[str]) -> list[Converter | None]:
        """Give the function, if any, that each column's values go through."""
        columns = self.matched(names)
        if not self.has_decimals:
            return [column.convert for column in columns]
        return [c.convert if c.is_decimal else _without_decimals(c.convert) for c in columns]


def _without_decimals(convert: Converter | None) -> Converter:
    """Undo `exact_decimals` for a column that did not ask for it, such as a sum of integers."""

    def plain(value: Any) -> Any:
        if isinstance(value, Decimal):
            value = plain_number(format(value, "f"))
        return convert(value) if convert else value

    return plain


def bindable(dialect: Dialect, value: Any, name: str) -> Any:
    """Check a parameter that has no SQL type, and give the form that the driver takes."""
    what, value = f"The parameter :{name}", native(value)
    if isinstance(value, Enum):
        return value.name
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, bytes | bytearray | memoryview):
        return bytes(value)
    if isinstance(value, str):
        return storable_text(value, what)
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False, separators=(",", ":"), default=_json_form)
    if isinstance(value, Real):
        check = whole_number if isinstance(value, Integral) else real_number
        return check(value, what)
    if isinstance(value, _KNOWN_TO_CORE):
        convert = _type_of(value).dialect_impl(dialect.core).bind_processor(dialect.core)
        return convert(value) if convert else value
    hint = "Pass its .id." if hasattr(value, "id") else "Pass a number, text, bytes or None."
    raise InvalidValue(f"{what} cannot be {shown(value)}. {hint}")


def _json_form(value: Any) -> Any:
    plain = native(value)
    return str(value) if plain is value else plain


def _type_of(value: Any) -> sa.types.TypeEngine[Any]:
    """Infer a type as SQLAlchemy does, but also for a subclass such as pandas' Timestamp."""
    if isinstance(value, datetime):
        return sa.DateTime()
    return sa.Interval() if isinstance(value, timedelta) else sa.literal(value).type


def with_values(statement: Any, params: Params) -> Any:
    """Have an INSERT or UPDATE write the columns that parameters name, as a connection does."""
    if not params or not isinstance(statement, sa.Insert | sa.Update):
        return statement
    own = {e.key for e in visitors.iterate(statement) if isinstance(e, sa.BindParameter)}
    values = {k: v for k, v in params.items() if k in statement.table.c and k not in own}
    return statement.values(values) if values else statement


def compile_core(
    dialect: Dialect, statement: Any, params: Params
) -> tuple[str, Params, ResultTypes]:
    """Give a statement's text, its parameters as the driver takes them, and its result's types."""
    try:
        compiled = _compiled(dialect, statement, params)
        if not isinstance(compiled, SQLCompiler):  # DDL, which takes no parameters
            return str(compiled), {}, ResultTypes()
        values = dict(compiled.construct_params(_wanted(compiled, params), escape_names=False))
        _DefaultContext(compiled, values).fill()
        text, bound = _bound(dialect, compiled, values)
    except sa.exc.SQLAlchemyError as error:
        raise SQLError(f"The statement cannot be compiled: {error.args[0]}") from None
    return text, bound, _result_types(compiled)


def _compiled(dialect: Dialect, statement: Any, params: Params) -> Any:
    if not isinstance(statement, sa.Insert | sa.Update):
        return statement.compile(dialect=dialect.core)
    # With no keys, a statement that has no values would write NULL to every column.
    parts = ("_values", "_multi_values", "_ordered_values", "_select_names")
    has_values = any(getattr(statement, part, None) for part in parts)
    keys = [] if has_values else [key for key in params if key in statement.table.c]
    compiled: Any = statement.compile(dialect=dialect.core, column_keys=keys)
    if all(_is_python(column.default) for column in compiled.insert_prefetch):
        return compiled
    # A connection would first ask the database for the key. Inline, the statement computes it.
    return statement.inline().compile(dialect=dialect.core, column_keys=keys)


def _is_python(default: Any) -> bool:
    return default is not None and (default.is_scalar or default.is_callable)


def _wanted(compiled: SQLCompiler, params: Params) -> dict[str, Any]:
    """Keep the parameters that the statement asks for.

    SQLAlchemy names the value of `.values(time=0)` after its column, and a system's `:time` must
    not replace it.
    """
    wanted = {}
    for name, bind in compiled.binds.items():
        if name in params and (bind.required or not bind._is_crud):
            wanted[name] = native(params[name]) if bind.expanding else params[name]
    return wanted


class _DefaultContext:
    """Computes columns' defaults. It is also the `context` that a default's function may take."""

    def __init__(self, compiled: Any, values: dict[str, Any]) -> None:
        self.compiled = compiled
        self.current_parameters = values
        self.current_column: Any = None
        self.isinsert, self.isupdate = compiled.isinsert, compiled.isupdate

    def fill(self) -> None:
        defaults = [(column, column.default) for column in self.compiled.insert_prefetch]
        defaults += [(column, column.onupdate) for column in self.compiled.update_prefetch]
        for column, default in defaults:
            self.current_column = column
            key = self.compiled._within_exec_param_key_getter(column)
            try:
                value = default.arg(self) if default.is_callable else default.arg
            except Exception as error:
                raise InvalidValue(f"The default of the column {key} failed: {error!r}") from error
            self.current_parameters[key] = value

    def get_current_parameters(self, isolate_multiinsert_groups: bool = True) -> dict[str, Any]:
        """Give the values of the row being written, which may be one of many."""
        values, column = self.current_parameters, self.current_column
        if not (isolate_multiinsert_groups and self.compiled.statement._multi_values):
            return values
        # The rows' values end in _m0, _m1 and so on, but the first row's defaults have no suffix.
        row = column.index + 1 if column._is_multiparam_column else 0
        found = {}
        for key in self.compiled.statement.table.c.keys():  # noqa: SIM118 (it iterates columns)
            if f"{key}_m{row}" in values:
                found[key] = values[f"{key}_m{row}"]
            elif row == 0 and key in values:
                found[key] = values[key]
        return found


def _bound(dialect: Dialect, compiled: SQLCompiler, values: dict[str, Any]) -> tuple[str, Params]:
    """Write out lists such as that of `in_`, and convert each value by its type."""
    state = compiled.construct_expanded_state(values, escape_names=False)
    converters: dict[str, Any] = {**compiled._bind_processors, **state.processors}
    listed_in = {item: name for name, items in state.parameter_expansion.items() for item in items}
    bound = {}
    for name, value in state.parameters.items():
        sql_type = compiled.binds[listed_in.get(name, name)].type
        spelling = compiled.escaped_bind_names.get(name, name)
        bound[spelling] = _converted(dialect, sql_type, converters.get(name), value, name)
    return state.statement, bound


def _converted(
    dialect: Dialect, sql_type: Any, convert: Converter | None, value: Any, name: str
) -> Any:
    if not isinstance(sql_type, sa.TypeDecorator):  # which may be made for arrays
        value = native(value)
    if convert:
        try:
            if isinstance(sql_type, sa.JSON):
                value = _native_throughout(value)
            value = convert(value)
        except Exception as error:  # a type raises what it likes
            raise InvalidValue(
                f"The parameter :{name} cannot be {shown(value)} for {sql_type!r}: {error}"
            ) from error
    stored = _stored_type(dialect.core, sql_type)
    plain = (sa.types.NullType, sa.String, sa.Integer, sa.Float, sa.Boolean, sa.LargeBinary)
    if isinstance(value, Flag) and isinstance(stored, sa.Integer):
        return value.value
    if isinstance(stored, plain) or isinstance(value, str | Real):
        return bindable(dialect, value, name)
    return value  # an array, a range or the like, which the driver knows


def _native_throughout(value: Any) -> Any:
    value = native(value)
    if isinstance(value, dict):
        return {native(key): _native_throughout(item) for key, item in value.items()}
    return list(map(_native_throughout, value)) if isinstance(value, list | tuple) else value


def _stored_type(core: sa.Dialect, sql_type: Any) -> Any:
    """Give the type beneath variants and decorators."""
    sql_type = sql_type.dialect_impl(core)
    while isinstance(sql_type, sa.TypeDecorator):
        sql_type = sql_type.impl_instance
    return sql_type


def _result_types(compiled: SQLCompiler) -> ResultTypes:
    core, columns = compiled.dialect, []
    for entry in compiled._result_columns:
        is_decimal = _is_decimal(core, entry.type)
        if is_decimal and not any(_declares_decimal(core, source) for source in entry.objects):
            columns.append(ResultColumn(entry.keyname))
            continue
        convert = entry.type.dialect_impl(core).result_processor(core, None)
        columns.append(ResultColumn(entry.keyname, _kind(entry.type), convert, is_decimal))
    return ResultTypes(tuple(columns), compiled._ordered_columns)


def _is_decimal(core: sa.Dialect, sql_type: Any) -> bool:
    return bool(getattr(_stored_type(core, sql_type), "asdecimal", False))


def _declares_decimal(core: sa.Dialect, expression: Any) -> bool:
    """Tell whether the user asked for a Decimal.

    SQLAlchemy also infers one for `hp / 2`, but a quotient of fields is a float.
    """
    for part in _parts(expression):
        if isinstance(part, sa.BinaryExpression) or not _is_decimal(core, part.type):
            continue
        if isinstance(part, sa.Cast | sa.TypeCoerce):
            return True
        if not any(_is_decimal(core, inner.type) for inner in _parts(part) if inner is not part):
            return True  # its type comes from nothing within it
    return False


def _parts(expression: Any) -> Iterator[sa.ColumnElement[Any]]:
    """Yield an expression and all within it, following subqueries' columns to their sources."""
    if not isinstance(expression, sa.ColumnElement):
        return
    for part in visitors.iterate(expression):
        if isinstance(part, sa.ColumnElement):
            yield part
        if isinstance(part, sa.ColumnClause):
            for source in part.base_columns:
                if source is not part:
                    yield from _parts(source)


def _kind(sql_type: Any) -> str | None:
    if isinstance(sql_type, sa.TypeDecorator):
        return None
    try:
        return _KINDS.get(sql_type.python_type)
    except NotImplementedError:  # SQLAlchemy's way to say that it does not know
        return None
