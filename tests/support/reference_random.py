"""The generator as docs/systems.md defines it, sharing no code with the library."""

import hashlib
import math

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
