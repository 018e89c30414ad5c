"""Sugarscape, against a plain-Python version in which ants take turns.

Run this file to print the comparison at the example's own size.
"""

import math
import random
import runpy
import statistics
from pathlib import Path
from types import SimpleNamespace

from entitydb import Entity

game = SimpleNamespace(**runpy.run_path(str(Path(__file__).parents[2] / "examples/sugarscape.py")))


def state(world):
    """Give each cell's sugar and capacity, and each ant's cell, vision, metabolism and wealth."""
    cells = list(world.query(game.Cell, game.Sugar))
    sugar = {(cell.x, cell.y): held.amount for cell, held in cells}
    ants = {
        me: ((pos.x, pos.y), ant.vision, ant.metabolism, ant.wealth)
        for me, pos, ant in world.query(Entity, game.Position, game.Ant)
    }
    return sugar, {(cell.x, cell.y): cell.capacity for cell, _ in cells}, ants


def ranks(at, vision, sugar, taken):
    """Rank the free cells in sight: the most sugar first, then the nearest."""
    return {
        cell: (-sugar[cell], dx * dx + dy * dy)
        for dx in range(-vision, vision + 1)
        for dy in range(abs(dx) - vision, vision - abs(dx) + 1)
        if (cell := (at[0] + dx, at[1] + dy)) in sugar and (cell == at or cell not in taken)
    }


def regrown(sugar, capacity):
    return {cell: min(amount + 1, capacity[cell]) for cell, amount in sugar.items()}


def in_turns(sugar, capacity, ants, ticks, dice):
    """Play the published rules, and give the ants that are left."""
    ants = dict(ants)
    for _ in range(ticks):
        sugar, taken = regrown(sugar, capacity), {at for at, *_ in ants.values()}
        for me in dice.sample(sorted(ants), len(ants)):
            at, vision, metabolism, wealth = ants.pop(me)
            ranked = ranks(at, vision, sugar, taken)
            best = min(ranked, key=lambda cell: (ranked[cell], dice.random()))
            wealth, sugar[best] = wealth + sugar[best] - metabolism, 0
            taken.remove(at)
            if wealth > 0:
                ants[me] = best, vision, metabolism, wealth
                taken.add(best)
    return ants


def test_each_ant_takes_a_cell_that_none_left_over_betters():
    with game.app.open(seed=1, resources=[game.Land(14, 70)]) as world:
        for _ in range(8):
            sugar, capacity, before = state(world)
            world.step()
            sugar, (left, _, after) = regrown(sugar, capacity), state(world)
            taken = {at for at, *_ in before.values()}
            for me, (now, _, _, wealth) in after.items():
                at, vision, metabolism, had = before[me]
                ranked = ranks(at, vision, sugar, taken)
                assert all(ranked[now] <= rank for cell, rank in ranked.items() if left[cell])
                assert (wealth, left[now]) == (had + sugar[now] - metabolism, 0)
        assert 10 < len(after) < 70


def compare(land, ticks, seeds):
    """Give pairs of outcomes, ours and the reference's, from the same starts."""
    measures = {"survivors": [], "wealth": []}
    for seed in range(seeds):
        with game.app.open(seed=seed, resources=[land], record_every=None) as world:
            reference = in_turns(*state(world), ticks, random.Random(seed))
            world.step(ticks)
            both = state(world)[2], reference
        measures["survivors"].append([len(ants) for ants in both])
        measures["wealth"].append([sum(ant[3] for ant in ants.values()) for ants in both])
    return measures


def test_survivors_and_wealth_are_those_of_ants_that_take_turns():
    for name, pairs in compare(game.Land(14, 40), ticks=12, seeds=12).items():
        gaps = [ours - reference for ours, reference in pairs]
        assert abs(statistics.mean(gaps)) <= 3 * statistics.stdev(gaps) / math.sqrt(12), name


if __name__ == "__main__":
    for name, pairs in compare(game.Land(), ticks=50, seeds=10).items():
        sides = zip(*pairs, strict=True)
        print(name, *(f"{statistics.mean(x):.1f} ({statistics.stdev(x):.1f})" for x in sides))
