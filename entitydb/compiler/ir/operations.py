"""The operations that expressions are made of. `a`, `b` and `c` are the operands, in order."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Any


class Op(StrEnum):
    """An operation. One that "fails" ends the tick, with the message in its node's `data`."""

    # Leaves
    CONST = "const"  # the value in `data`
    PARAM = "param"  # a value that is bound on each run
    COLUMN = "column"  # a field of the scope's row; `data` is (table, field)
    RESULT = "result"  # what a look-up gives its caller, or a variable of a loop
    RUNNING = "running"  # a total over a caller's rows, which a `Traversal` of the scope defines
    VARIABLE = "variable"  # a column that the planner has introduced
    TICK = "tick"  # the tick being made
    NEXT_ID = "next_id"  # the id of the next entity to be spawned
    LAST_EVENT_KEY = "last_event_key"  # after which new events of the table in `data` are numbered

    # Other rows
    FETCH = "fetch"  # a field of the entity a, or None; `data` is (table, field)
    HAS = "has"  # whether the entity a passes the filter in `data`
    RANK = "rank"  # the row's place, from 1, among those equal in the first `data` operands
    DESCENDING = "descending"  # a, as a key of RANK that puts the highest first
    LISTED = "listed"  # whether the entity a is in the list of ids that the parameter b holds
    HOLDER = "holder"  # the entity with the operands as a key, or None; `data` is (table, key)
    LINK = "link"  # the link that leads from a to b, or None; `data` is the route
    REACHES = "reaches"  # whether links, at most c if it is given, lead from a to another entity b

    # Arithmetic that cannot fail, as the operands' bounds or types show
    ADD = "add"
    SUBTRACT = "subtract"
    MULTIPLY = "multiply"
    QUOTIENT = "quotient"  # a / b, for ints rounded toward zero
    REMAINDER = "remainder"  # of that quotient
    GCD = "gcd"  # of two ints that are not negative

    # Bits, in two's complement
    BIT_AND = "bit_and"
    BIT_OR = "bit_or"
    BIT_XOR = "bit_xor"
    SHIFT_LEFT = "shift_left"  # where no bit is lost
    SHIFT_RIGHT = "shift_right"  # where b is from 0 to 63

    # Integer arithmetic that fails past 64 bits, or on division by zero
    CHECKED_ADD = "checked_add"
    CHECKED_SUBTRACT = "checked_subtract"
    CHECKED_MULTIPLY = "checked_multiply"
    FLOOR_QUOTIENT = "floor_quotient"  # Python's a // b
    FLOOR_REMAINDER = "floor_remainder"  # Python's a % b

    # Float arithmetic, which underflows to zero and overflows to infinity
    TIMES = "times"
    OVER = "over"  # a / b, where b is not zero
    CHECKED_OVER = "checked_over"  # the same, failing where it is
    MODULO = "modulo"  # Python's a % b
    ABS = "abs"  # where the sign of a zero does not matter
    FABS = "fabs"
    FLOOR = "floor"  # a float
    CEIL = "ceil"  # a float
    SQRT = "sqrt"  # where a is not negative
    CHECKED_SQRT = "checked_sqrt"
    WRAPPED_SQUARE = "wrapped_square"  # of the shorter way from a to b, round a circle of length c

    # The functions of `math`, which fail where those raise
    FMOD = "fmod"
    POW = "pow"
    EXP = "exp"
    LOG = "log"
    SIN = "sin"
    COS = "cos"
    TAN = "tan"
    ASIN = "asin"
    ACOS = "acos"
    ATAN = "atan"
    ATAN2 = "atan2"
    SINH = "sinh"
    COSH = "cosh"
    TANH = "tanh"
    ASINH = "asinh"
    ACOSH = "acosh"
    ATANH = "atanh"

    # The functions of entitydb.schema.distributions, of the draw a. They fail where those raise.
    GAMMA = "gamma"
    BETA = "beta"
    BINOMIAL = "binomial"
    POISSON = "poisson"

    # Look-up tables
    ITEM = "item"  # what the `Entries` in `data` hold for the int or text a, or None

    # Conversions
    FLOAT = "float"  # of an int
    INT = "int"  # of a float, rounded toward zero; fails past 64 bits
    COUNT = "count"  # 1 or 0, of a bool
    RETYPE = "retype"  # a itself, under the node's type
    UNSIGNED_ZERO = "unsigned_zero"  # a float as a field holds it
    KEEP_NAN = "keep_nan"  # a float, such that an optional field refuses it if it is NaN

    # Text
    CONCATENATE = "concatenate"
    LENGTH = "length"
    TEXT = "text"  # of an int; of a float, only roughly as Python writes it
    SUFFIX = "suffix"  # a[b:], where b is not negative

    # Comparisons, of two values of one type that are not None
    EQUAL = "=="
    UNEQUAL = "!="
    LESS = "<"
    AT_MOST = "<="
    GREATER = ">"
    AT_LEAST = ">="
    MIN = "min"  # a, if they are equal
    MAX = "max"  # likewise
    IN = "in"  # whether a equals any other operand
    BETWEEN = "between"  # b <= a <= c
    WITHIN = "within"  # -b <= a <= b
    COMPARE = "compare"  # the sign of an int less a float, exactly

    # None
    IS_NONE = "is_none"
    SAME = "same"  # a == b, where None equals None
    DIFFERS = "differs"  # the opposite
    COALESCE = "coalesce"  # a, or b where that is None

    # Logic
    NOT = "not"
    AND = "and"
    OR = "or"
    AND_THEN = "and_then"  # how AND is written where b may fail: b is evaluated only if a holds
    OR_ELSE = "or_else"  # the same for OR
    ALL = "all"  # of any number of operands, evaluated in any order
    ANY = "any"  # likewise
    SELECT = "select"  # b if a else c

    # Checks. Text in a second operand of PRESENT or REQUIRE ends its message.
    PRESENT = "present"  # a; fails if it is None
    REQUIRE = "require"  # a; fails if it is false
    FINITE = "finite"  # a; fails if it is infinite or NaN
    AFTER = "after"  # the last operand, once the others have been evaluated for their failures

    # Advice to the database
    UNINDEXED = "unindexed"  # a; a join on it must look up the other side


@dataclass(frozen=True, eq=False)
class Entries:
    """A look-up table, with values of one type as columns hold them. It is never changed."""

    values: dict[Any, Any]


# What each checked operation is without its check.
UNCHECKED = {
    Op.CHECKED_ADD: Op.ADD,
    Op.CHECKED_SUBTRACT: Op.SUBTRACT,
    Op.CHECKED_MULTIPLY: Op.MULTIPLY,
}
FAILS_ONLY_BY_OVERFLOW = frozenset({*UNCHECKED, Op.INT})
