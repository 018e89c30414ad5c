"""The operations that SQLite writes in its own way."""

from entitydb.compiler.ir.operations import Op
from entitydb.databases import operators
from entitydb.databases.operators import ITSELF, Form, float_remainder, infix


def _checked(operator: str) -> Form:
    # An integer result that overflows silently turns into a float.
    result = f"{{0}} {operator} {{1}}"
    return Form(f"CASE WHEN typeof({result}) = 'integer' THEN {result} ELSE {{fail}} END", 12, True)


def _not_null(call: str, depth: int = 12) -> Form:
    """SQLite gives NULL where Python raises."""
    return Form(f"coalesce({call}, {{fail}})", depth, costly=True)


FORMS = operators.FORMS | {
    Op.CHECKED_ADD: _checked("+"),
    Op.CHECKED_SUBTRACT: _checked("-"),
    Op.CHECKED_MULTIPLY: _checked("*"),
    Op.BIT_XOR: Form("(({0} | {1}) - ({0} & {1}))"),
    Op.TEXT: Form("CAST({0} AS TEXT)"),
    Op.GCD: Form(
        "(WITH RECURSIVE _euclid(a, b) AS (SELECT {0}, {1} UNION ALL SELECT b, a % b "
        "FROM _euclid WHERE b <> 0) SELECT a FROM _euclid WHERE b = 0)"
    ),
    Op.TIMES: infix("*"),
    Op.OVER: infix("/"),
    Op.CHECKED_OVER: Form("coalesce({0} / {1}, {fail})"),
    Op.FMOD: _not_null("mod({0}, {1})"),
    Op.MODULO: float_remainder("mod", "0.0 * -1.0"),
    Op.POW: _not_null("nullif(nullif(pow({0}, {1}), 9e999), -9e999)", 24),
    Op.SIN: _not_null("sin({0})"),
    Op.COS: _not_null("cos({0})"),
    Op.TAN: _not_null("tan({0})"),
    Op.WRAPPED_SQUARE: Form(
        "CASE WHEN {0} - {1} BETWEEN {2} * -0.5 AND {2} * 0.5 THEN ({0} - {1}) * ({0} - {1}) "
        "ELSE ({2} - abs({0} - {1})) * ({2} - abs({0} - {1})) END",
        15,
    ),
    Op.FABS: Form("(abs({0}) + 0.0)", 9),
    Op.FLOAT: Form("CAST({0} AS REAL)"),
    Op.INT: Form(
        "CASE WHEN {0} >= -9223372036854775807 - 1 AND {0} <= 9223372036854775807 "
        "THEN CAST({0} AS INTEGER) ELSE {fail} END",
        12,
    ),
    Op.COUNT: ITSELF,
    Op.UNSIGNED_ZERO: ITSELF,  # a REAL column drops the sign by itself
    Op.KEEP_NAN: Form("coalesce({0}, 9e999)"),  # NaN reads as NULL, which an optional column takes
    # Of 0.0 and -0.0, min gives the last, and Python the first. CASE is cheaper than a call.
    Op.MIN: Form("min({1}, {0})", simple="CASE WHEN {1} < {0} THEN {1} ELSE {0} END"),
    Op.MAX: Form("max({0}, {1})", simple="CASE WHEN {1} > {0} THEN {1} ELSE {0} END"),
    Op.COMPARE: Form("(({0} > {1}) - ({0} < {1}))"),
    Op.SAME: infix("IS"),
    Op.DIFFERS: infix("IS NOT"),
    # A field called `true` or `false` would capture the keyword.
    Op.AND_THEN: Form("CASE WHEN {0} THEN {1} ELSE 0 END"),
    Op.OR_ELSE: Form("CASE WHEN {0} THEN 1 ELSE {1} END"),
}
