"""The formulas of entitydb.schema.distributions, step for step, in PL/pgSQL.

`s` is the state of the short sequence. Each function gives NULL where Python raises.
"""

from math import tau

from entitydb.schema.distributions import (
    LEAST_SHAPE,
    MOST_MEAN,
    MOST_SHAPE,
    MULTIPLIER,
    PRIME,
    SMALL_MEAN,
)

_KIND = "IMMUTABLE STRICT LANGUAGE plpgsql"
_SEED = "s bigint := greatest(draw, 1);"
_NEXT = f"s := s * {MULTIPLIER} % {PRIME};"
_UNIFORM = f"(CAST(s AS float8) / {PRIME})"
_SHAPES = f"a > 0 AND a < {MOST_SHAPE} AND b > 0 AND b < {MOST_SHAPE}"
_NEGLIGIBLE = 1e-40  # a chance below it gives 0 anyway, and PostgreSQL raises on underflow


def _scaled(own: str, value: str, exponent: str) -> str:
    factor = f"CASE WHEN {exponent} > -700 THEN exp({exponent}) ELSE 0 END"
    return f"{own}entitydb_multiply({value}, {factor})"


def distributions(own: str) -> dict[str, tuple[str, str]]:
    """Give the signature and body of each function, by name."""
    return _continuous(own) | _discrete(own)


def _continuous(own: str) -> dict[str, tuple[str, str]]:
    return {
        "entitydb_next_gamma": (
            f"(INOUT s bigint, alpha float8, OUT value float8, OUT exponent float8) {_KIND}",
            f"""DECLARE d float8; z float8; v float8; BEGIN
            exponent := 0;
            IF alpha < 1 THEN
                {_NEXT} exponent := ln({_UNIFORM}) / greatest(alpha, {LEAST_SHAPE});
                alpha := alpha + 1;
            END IF;
            d := alpha - CAST(1 AS float8) / 3;
            LOOP
                {_NEXT} z := sqrt(-2 * ln({_UNIFORM}));
                {_NEXT} z := z * cos({tau} * {_UNIFORM});
                v := 1 + z / (3 * sqrt(d));
                v := v * v * v;
                CONTINUE WHEN v <= 0;
                {_NEXT} EXIT WHEN ln({_UNIFORM}) < z * z / 2 + d * (1 - v + ln(v));
            END LOOP;
            value := d * v; END""",
        ),
        "entitydb_next_beta": (
            f"(INOUT s bigint, a float8, b float8, OUT value float8) {_KIND}",
            f"""DECLARE x record; y record; larger float8; BEGIN
            x := {own}entitydb_next_gamma(s, a);
            y := {own}entitydb_next_gamma(x.s, b);
            s := y.s;
            larger := greatest(x.exponent, y.exponent);
            value := {_scaled(own, "x.value", "x.exponent - larger")};
            value := {own}entitydb_divide(
                value, value + {_scaled(own, "y.value", "y.exponent - larger")}); END""",
        ),
        "entitydb_gamma": (
            f"(draw bigint, a float8, b float8) RETURNS float8 {_KIND}",
            f"""DECLARE {_SEED} x record; BEGIN
            IF NOT ({_SHAPES}) THEN RETURN NULL; END IF;
            x := {own}entitydb_next_gamma(s, a);
            RETURN {own}entitydb_multiply({_scaled(own, "x.value", "x.exponent")}, b); END""",
        ),
        "entitydb_beta": (
            f"(draw bigint, a float8, b float8) RETURNS float8 {_KIND}",
            f"""DECLARE {_SEED} BEGIN
            IF NOT ({_SHAPES}) THEN RETURN NULL; END IF;
            RETURN ({own}entitydb_next_beta(s, a, b)).value; END""",
        ),
    }


def _discrete(own: str) -> dict[str, tuple[str, str]]:
    return {
        # A state serves as a draw, so this one can go on with another's sequence.
        "entitydb_binomial": (
            f"(draw bigint, n bigint, p float8) RETURNS bigint {_KIND}",
            f"""DECLARE {_SEED} x record; k bigint := 0; rest float8; term float8; BEGIN
            IF NOT (n >= 0 AND p >= 0 AND p <= 1) THEN RETURN NULL; END IF;
            IF p < {_NEGLIGIBLE} THEN RETURN 0; END IF;
            IF p > 0.5 THEN RETURN n - {own}entitydb_binomial(s, n, 1 - p); END IF;
            IF n * p >= {SMALL_MEAN} THEN
                k := trunc(n * p);
                x := {own}entitydb_next_beta(s, k, n - k + 1);
                IF x.value > p THEN RETURN {own}entitydb_binomial(x.s, k - 1, p / x.value); END IF;
                RETURN k + {own}entitydb_binomial(x.s, n - k, (p - x.value) / (1 - x.value));
            END IF;
            {_NEXT} rest := {_UNIFORM};
            term := exp(-2 * atanh(p / (2 - p)) * n);
            WHILE rest > term LOOP
                rest := rest - term;
                term := term * (n - k) * p / ((k + 1) * (1 - p));
                k := k + 1;
            END LOOP;
            RETURN k; END""",
        ),
        "entitydb_poisson": (
            f"(draw bigint, mean float8) RETURNS bigint {_KIND}",
            f"""DECLARE {_SEED} x record; total bigint := 0; n bigint; k bigint := 0;
            rest float8; term float8; BEGIN
            IF NOT (mean >= 0 AND mean <= {MOST_MEAN}) THEN RETURN NULL; END IF;
            WHILE mean >= {SMALL_MEAN} LOOP
                n := trunc(mean);
                x := {own}entitydb_next_gamma(s, n);
                s := x.s;
                IF x.value >= mean THEN
                    RETURN total + {own}entitydb_binomial(s, n - 1, mean / x.value);
                END IF;
                total := total + n;
                mean := mean - x.value;
            END LOOP;
            {_NEXT} rest := {_UNIFORM};
            term := exp(-mean);
            WHILE rest > term LOOP
                k := k + 1;
                rest := rest - term;
                term := term * mean / k;
            END LOOP;
            RETURN total + k; END""",
        ),
    }
