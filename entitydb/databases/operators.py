"""How each operation of the compiler is written, where the databases agree.

Core's own operators will not do: they regroup float sums, and change what `/` means.
"""

from dataclasses import dataclass
from string import Formatter

from entitydb.compiler.ir.capabilities import Cost
from entitydb.compiler.ir.operations import Op


@dataclass(frozen=True)
class Form:
    """A template of operands `{0}`..., `{fail}`, and `{own}` before a function of the world's.

    `depth` is how deeply it nests its operands: 3 for each bracket, and 6 for each call or CASE.
    """

    template: str
    depth: int = 6
    costly: bool = False
    simple: str | None = None  # quicker, but repeats its operands, so they must be cheap

    @property
    def cost(self) -> Cost:
        fields = [field for _, field, _, _ in Formatter().parse(self.template)]
        repeats = tuple(fields.count(str(place)) for place in range(3) if str(place) in fields)
        return Cost(repeats, self.depth, self.costly)


def infix(symbol: str) -> Form:
    return Form(f"({{0}} {symbol} {{1}})", 3)


def _call(name: str, costly: bool = False) -> Form:
    return Form(name + "({0})", costly=costly)


def _failing(test: str, name: str, costly: bool = False) -> Form:
    return Form(f"CASE WHEN {test} THEN {{fail}} ELSE {name}({{0}}) END", 12, costly)


def _drawn(name: str, operands: int) -> Form:
    listed = ", ".join(f"{{{place}}}" for place in range(operands))
    return Form(f"coalesce({{own}}entitydb_{name}({listed}), {{fail}})", 12, costly=True)


def float_remainder(fmod: str, negative_zero: str) -> Form:
    """Derive Python's `%` from an exact fmod. A zero takes the divisor's sign."""
    rest = f"{fmod}({{0}}, {{1}})"
    return Form(
        f"CASE WHEN {{0}} > 0 AND {{0}} < {{1}} THEN {{0}} WHEN coalesce({rest}, {{fail}}) = 0 "
        f"THEN CASE WHEN {{1}} < 0 THEN {negative_zero} ELSE 0.0 END "
        f"WHEN ({{0}} < 0) <> ({{1}} < 0) THEN {rest} + {{1}} ELSE {rest} END",
        18,
        costly=True,
    )


ITSELF = Form("{0}", 0)
FORMS = {
    Op.ADD: infix("+"),
    Op.SUBTRACT: infix("-"),
    Op.MULTIPLY: infix("*"),
    Op.QUOTIENT: infix("/"),
    Op.REMAINDER: infix("%"),
    Op.BIT_AND: infix("&"),
    Op.BIT_OR: infix("|"),
    Op.SHIFT_LEFT: Form("({0} << CAST({1} AS integer))", 9),
    Op.SHIFT_RIGHT: Form("({0} >> CAST({1} AS integer))", 9),
    # SQL rounds toward zero and Python down, so operands of unlike sign need a correction.
    Op.FLOOR_REMAINDER: Form(
        "CASE WHEN {0} >= 0 AND {1} > 0 THEN {0} % {1} WHEN {1} = 0 THEN {fail} "
        "WHEN {0} % {1} <> 0 AND ({0} < 0) <> ({1} < 0) THEN {0} % {1} + {1} ELSE {0} % {1} END",
        9,
        costly=True,
    ),
    Op.FLOOR_QUOTIENT: Form(
        "CASE WHEN {0} >= 0 AND {1} > 0 THEN {0} / {1} "
        "WHEN {1} = 0 OR {1} = -1 AND {0} < -9223372036854775807 THEN {fail} "
        "WHEN {0} % {1} <> 0 AND ({0} < 0) <> ({1} < 0) THEN {0} / {1} - 1 ELSE {0} / {1} END",
        9,
        costly=True,
    ),
    Op.ABS: _call("abs"),
    Op.FLOOR: _call("floor"),
    Op.CEIL: _call("ceil"),
    Op.SQRT: _call("sqrt", costly=True),
    Op.CHECKED_SQRT: _failing("{0} < 0", "sqrt", costly=True),
    Op.EXP: Form(
        "CASE WHEN {0} > 709.782712893384 THEN {fail} WHEN {0} < -745.13 THEN 0.0 "
        "ELSE exp({0}) END",
        12,
        costly=True,
    ),
    Op.LOG: _failing("{0} <= 0", "ln", costly=True),
    Op.SIN: _call("sin", costly=True),
    Op.COS: _call("cos", costly=True),
    Op.TAN: _call("tan", costly=True),
    Op.ASIN: _failing("abs({0}) > 1", "asin", costly=True),
    Op.ACOS: _failing("abs({0}) > 1", "acos", costly=True),
    Op.ATAN: _call("atan", costly=True),
    Op.ATAN2: Form("atan2({0}, {1})", costly=True),
    Op.SINH: _failing("abs({0}) > 710.4758600739439", "sinh", costly=True),
    Op.COSH: _failing("abs({0}) > 710.4758600739439", "cosh", costly=True),
    Op.TANH: _call("tanh", costly=True),
    Op.ASINH: _call("asinh", costly=True),
    Op.ACOSH: _failing("{0} < 1", "acosh", costly=True),
    Op.ATANH: _failing("abs({0}) >= 1", "atanh", costly=True),
    Op.GAMMA: _drawn("gamma", 3),
    Op.BETA: _drawn("beta", 3),
    Op.BINOMIAL: _drawn("binomial", 3),
    Op.POISSON: _drawn("poisson", 2),
    Op.RETYPE: ITSELF,
    Op.DESCENDING: ITSELF,
    Op.SUFFIX: Form("substr({0}, CAST({1} AS integer) + 1)", 12),
    Op.CONCATENATE: infix("||"),
    Op.LENGTH: _call("length"),
    Op.EQUAL: infix("="),
    Op.UNEQUAL: infix("<>"),
    Op.LESS: infix("<"),
    Op.AT_MOST: infix("<="),
    Op.GREATER: infix(">"),
    Op.AT_LEAST: infix(">="),
    Op.BETWEEN: Form("({0} BETWEEN {1} AND {2})"),
    Op.WITHIN: Form("({0} BETWEEN -({1}) AND {1})"),
    Op.IS_NONE: Form("({0} IS NULL)", 3),
    Op.SAME: infix("IS NOT DISTINCT FROM"),
    Op.DIFFERS: infix("IS DISTINCT FROM"),
    Op.COALESCE: Form("coalesce({0}, {1})"),
    Op.NOT: Form("(NOT {0})", 3),
    Op.AND: infix("AND"),
    Op.OR: infix("OR"),
    Op.AND_THEN: Form("CASE WHEN {0} THEN {1} ELSE false END"),
    Op.OR_ELSE: Form("CASE WHEN {0} THEN true ELSE {1} END"),
    Op.SELECT: Form("CASE WHEN {0} THEN {1} ELSE {2} END"),
    Op.PRESENT: Form("coalesce({0}, {fail})"),
    Op.REQUIRE: Form("CASE WHEN {0} THEN {0} ELSE {fail} END"),
    Op.FINITE: Form("CASE WHEN abs({0}) <= 1.7976931348623157e308 THEN {0} ELSE {fail} END", 12),
    Op.UNINDEXED: Form("+{0}", 3),  # no index serves an expression
}
