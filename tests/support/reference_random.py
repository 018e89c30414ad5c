"""The generator as docs/random.md defines it, sharing no code with the library."""

import functools
import hashlib
import itertools
import math
import re
from pathlib import Path

P = 2**31 - 1


class ReferenceRandom:
    def __init__(self, seed, tick, system, entity):
        self.text = f"{seed}:{tick}:{{}}:0:{system}"
        self.position, self.stride = entity, self.polynomial("stride", entity)

    def polynomial(self, purpose, x):
        digest = hashlib.blake2b(self.text.format(purpose).encode(), digest_size=48).digest()
        return sum(int.from_bytes(digest[8 * n : 8 * n + 8]) * x ** (5 - n) for n in range(6)) % P

    def draw(self):
        value = self.polynomial("draw", self.position)
        self.position += self.stride
        return value

    def random(self):
        return self.draw() / P

    def uniform(self, a, b):
        return a + (b - a) * self.random()

    def randint(self, a, b):
        if b < a:
            raise ValueError("empty range")
        return a + self.draw() * (b - a + 1) // P

    def choice(self, options):
        return options[self.randint(0, len(options) - 1)]

    def gauss(self, mu, sigma):
        u, v = self.random(), self.random()
        return mu + sigma * (math.sqrt(-2 * math.log(1 - u)) * math.cos(math.tau * v))

    def randrange(self, *ends):
        return self.choice(range(*ends))

    def choices(self, options, weights=None, k=1):
        if weights is None:
            return [self.choice(options) for _ in range(k)]
        totals = list(itertools.accumulate(map(float, weights)))
        if len(weights) != len(options) or min(weights) < 0 or not 0 < totals[-1] < math.inf:
            raise ValueError("weights")
        shares = [self.random() * totals[-1] for _ in range(k)]
        return [options[sum(total <= share for total in totals[:-1])] for share in shares]

    def expovariate(self, rate):
        return -math.log(1 - self.random()) / rate

    def lognormvariate(self, mu, sigma):
        return math.exp(self.gauss(mu, sigma))

    def triangular(self, low, high, mode):
        if not min(low, high) <= mode <= max(low, high):
            raise ValueError("mode")
        u, width = self.random(), high - low
        c = (mode - low) / (width or 1)
        return (
            high - width * math.sqrt((1 - u) * (1 - c)) if u > c else low + width * math.sqrt(u * c)
        )

    def _from_manual(self, name, *parameters, valid):
        if not valid:
            raise ValueError(name)
        formulas = manual_formulas()
        return formulas[name](formulas["uniforms"](self.draw()), *parameters)

    def gammavariate(self, alpha, beta):
        return self._from_manual("gammavariate", alpha, beta, valid=alpha > 0 and beta > 0)

    def betavariate(self, alpha, beta):
        return self._from_manual("betavariate", alpha, beta, valid=alpha > 0 and beta > 0)

    def binomialvariate(self, n, p):
        return self._from_manual("binomialvariate", n, p, valid=n >= 0 and 0 <= p <= 1)

    def poisson(self, mean):
        return self._from_manual("poisson", mean, valid=0 <= mean <= 1e18)


@functools.cache
def manual_formulas():
    """Run the code in which the manual defines the longer formulas."""
    page = (Path(__file__).parents[2] / "docs" / "random.md").read_text(encoding="utf-8")
    names = {}
    for block in re.findall(r"```python\n(.*?)```", page, re.DOTALL):
        exec(block, names)
    return names
