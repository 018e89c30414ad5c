"""The operations that PostgreSQL writes in its own way. Many call the functions of the world."""

from entitydb.compiler.ir.operations import Op
from entitydb.databases import operators
from entitydb.databases.operators import ITSELF, Form, float_remainder, infix

_SHORTER_WAY = "least(abs({0} - {1}), {2} - abs({0} - {1}))"


def _own(name: str) -> str:
    return f"{{own}}entitydb_{name}({{0}}, {{1}})"


def _not_null(name: str) -> str:
    """Our functions give NULL where Python raises."""
    return f"coalesce({_own(name)}, {{fail}})"


FORMS = operators.FORMS | {
    Op.CHECKED_ADD: infix("+"),
    Op.CHECKED_SUBTRACT: infix("-"),
    Op.CHECKED_MULTIPLY: infix("*"),
    Op.BIT_XOR: infix("#"),
    Op.TEXT: Form('(CAST({0} AS text) COLLATE "C")', 9),
    Op.GCD: Form("gcd({0}, {1})"),
    Op.TIMES: Form(_own("multiply"), costly=True, simple=_own("times")),
    Op.OVER: Form(_own("divide"), costly=True, simple=_own("over")),
    Op.CHECKED_OVER: Form(_not_null("divide"), 12, costly=True, simple=_not_null("over")),
    Op.FMOD: Form(_not_null("fmod"), 12, costly=True),
    Op.MODULO: float_remainder("{own}entitydb_fmod", "CAST('-0' AS float8)"),
    Op.POW: Form(_not_null("power"), 12, costly=True),
    Op.WRAPPED_SQUARE: Form(f"{{own}}entitydb_times({_SHORTER_WAY}, {_SHORTER_WAY})", 18, True),
    Op.FABS: Form("abs({0})"),
    Op.FLOAT: Form("CAST({0} AS float8)"),
    Op.INT: Form(
        "CASE WHEN {0} >= -9223372036854775808.0 AND {0} < 9223372036854775808.0 "
        "THEN CAST(trunc({0}) AS bigint) ELSE {fail} END",
        18,
    ),
    Op.COUNT: Form("CAST(CAST({0} AS integer) AS bigint)", 12),
    Op.UNSIGNED_ZERO: Form("({0} + 0)", 3),
    Op.KEEP_NAN: ITSELF,
    Op.LENGTH: Form("CAST(length({0}) AS bigint)", 12),
    Op.MIN: Form("least({0}, {1})"),
    Op.MAX: Form("greatest({0}, {1})"),
    Op.COMPARE: Form(_own("compare"), costly=True),
}
