"""The distributions that need a varying number of uniform values. Do not change a formula.

Each takes one draw, which seeds a short sequence of its own. So no outcome affects how many draws
the caller has made. `databases/postgresql/distributions.py` repeats these steps.
"""

from collections.abc import Callable
from math import atanh, cos, exp, log, sqrt, tau

PRIME = 2**31 - 1
MULTIPLIER = 742938285  # a primitive root, which does well in the spectral test
SMALL_MEAN = 30.0  # below it, adding up probabilities is quicker than splitting
MOST_SHAPE, MOST_MEAN = 1e300, 1e18
LEAST_SHAPE = 1e-300  # its reciprocal is finite

GAMMA_DOMAIN = "gammavariate needs alpha and beta above 0 and below 1e300"
BETA_DOMAIN = "betavariate needs alpha and beta above 0 and below 1e300"
BINOMIAL_DOMAIN = "binomialvariate needs an n of at least 0, and a p from 0 to 1"
POISSON_DOMAIN = "poisson needs a mean from 0 to 1e18"

Uniform = Callable[[], float]  # gives values in (0, 1)


def gamma(draw: int, alpha: float, scale: float) -> float:
    if not (0 < alpha < MOST_SHAPE and 0 < scale < MOST_SHAPE):
        raise ValueError(f"{GAMMA_DOMAIN}, not {alpha} and {scale}")
    value, exponent = _gamma(_sequence(draw), alpha)
    return value * _exp(exponent) * scale


def beta(draw: int, a: float, b: float) -> float:
    if not (0 < a < MOST_SHAPE and 0 < b < MOST_SHAPE):
        raise ValueError(f"{BETA_DOMAIN}, not {a} and {b}")
    return _beta(_sequence(draw), a, b)


def binomial(draw: int, n: int, p: float) -> int:
    if not (n >= 0 and 0 <= p <= 1):
        raise ValueError(f"{BINOMIAL_DOMAIN}, not {n} and {p}")
    return _binomial(_sequence(draw), n, p)


def poisson(draw: int, mean: float) -> int:
    """Count the arrivals before `mean`. The time of the nth arrival has a gamma distribution."""
    if not 0 <= mean <= MOST_MEAN:
        raise ValueError(f"{POISSON_DOMAIN}, not {mean}")
    uniform, count = _sequence(draw), 0
    while mean >= SMALL_MEAN:
        n = int(mean)
        time, _ = _gamma(uniform, float(n))
        if time >= mean:
            return count + _binomial(uniform, n - 1, mean / time)
        count, mean = count + n, mean - time
    left, term, k = uniform(), exp(-mean), 0
    while left > term:
        k += 1
        left, term = left - term, term * mean / k
    return count + k


def _sequence(draw: int) -> Uniform:
    state = draw or 1

    def uniform() -> float:
        nonlocal state
        state = state * MULTIPLIER % PRIME
        return state / PRIME

    return uniform


def _exp(exponent: float) -> float:
    return exp(exponent) if exponent > -700 else 0.0


def _gamma(uniform: Uniform, alpha: float) -> tuple[float, float]:
    """Marsaglia and Tsang's method. The result is `value * exp(exponent)`, which may underflow."""
    exponent = 0.0
    if alpha < 1:
        exponent, alpha = log(uniform()) / max(alpha, LEAST_SHAPE), alpha + 1
    d = alpha - 1 / 3
    while True:
        z = sqrt(-2 * log(uniform())) * cos(tau * uniform())
        root = 1 + z / (3 * sqrt(d))
        v = root * root * root
        if v > 0 and log(uniform()) < z * z / 2 + d * (1 - v + log(v)):
            return d * v, exponent


def _beta(uniform: Uniform, a: float, b: float) -> float:
    (x, of_x), (y, of_y) = _gamma(uniform, a), _gamma(uniform, b)
    larger = max(of_x, of_y)
    x, y = x * _exp(of_x - larger), y * _exp(of_y - larger)
    return x / (x + y)


def _binomial(uniform: Uniform, n: int, p: float) -> int:
    """Count the values below `p` among n uniform ones. The ith least has a beta distribution."""
    if p > 0.5:
        return n - _binomial(uniform, n, 1 - p)
    if n * p >= SMALL_MEAN:
        i = int(n * p)
        x = _beta(uniform, float(i), float(n - i + 1))
        if x > p:
            return _binomial(uniform, i - 1, p / x)
        return i + _binomial(uniform, n - i, (p - x) / (1 - x))
    # That is (1 - p) ** n, without the rounding of 1 - p.
    left, term, k = uniform(), exp(-2 * atanh(p / (2 - p)) * n), 0
    while left > term:
        left, term = left - term, term * (n - k) * p / ((k + 1) * (1 - p))
        k += 1
    return k
