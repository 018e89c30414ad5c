"""Two models in which the order of agents changes the result reach their reference figures.

Run this file as a script to print the many-seed figures of docs/examples.md.
"""

import runpy
import statistics

import pytest

from entitydb import App, Commands, Entity, Query, Random, event, system
from entitydb.bundled import bundled
from test_models import report, rows, share_happy, standard_errors

# Mean and standard deviation over 20 runs of a plain-Python Schelling that takes turns, by tick.
HAPPY = {1: (0.697, 0.014), 5: (0.912, 0.014), 20: (0.999, 0.001)}
GINI_IN_TURNS, GINI_AT_ONCE = 0.65, 0.40

boltzmann, schelling = (
    runpy.run_path(str(bundled("examples") / f"{name}.py")) for name in ("boltzmann", "schelling")
)
Market, Position, Purse = (boltzmann[name] for name in ("Market", "Position", "Purse"))
Cell, Person, Town, Vacant = (schelling[name] for name in ("Cell", "Person", "Town", "Vacant"))
STEPS = boltzmann["STEPS"]


@system(turns="random")
def settle(
    home: Cell, person: Person, people: Query[Person], cells: Query[Cell], town: Town, rng: Random
) -> None:
    neighbours = people.within(home, town.radius, metric="chebyshev")
    if sum(other.team == person.team for (other,) in neighbours) < town.threshold:
        (vacancy,) = rng.choice(cells.having(Vacant))
        home.x, home.y, vacancy.x, vacancy.y = vacancy.x, vacancy.y, home.x, home.y


@event
class Coin:
    pass


@system
def wander(pos: Position, market: Market, rng: Random) -> None:
    dx, dy = rng.choice(STEPS)
    pos.x, pos.y = (pos.x + dx) % market.size, (pos.y + dy) % market.size


@system
def offer(pos: Position, purse: Purse, others: Query[Entity], rng: Random, cmd: Commands) -> None:
    if purse.coins and (mate := rng.choice(others.within(pos, 0))):
        purse.coins -= 1
        cmd.emit(Coin(), to=mate[0])


@system
def accept(purse: Purse, coin: Coin) -> None:
    purse.coins += 1


def happy_shares(seeds):
    app = App(systems=[settle], setup=schelling["setup"])
    found = {tick: [] for tick in HAPPY}
    for seed in range(seeds):
        with app.open(seed=seed, record_every=None) as world:
            for tick, shares in found.items():
                world.step(tick - world.tick)
                shares.append(share_happy(world))
            assert len(set(rows(world, "x, y", "cell").values())) == 40 * 40
    return found


def settled_gini(app, seed):
    """Give the mean of the example's own query over ticks 31 to 50."""
    query = boltzmann["__doc__"][boltzmann["__doc__"].index("WITH") :]
    with app.open(seed=seed) as world:
        world.step(50)
        totals = world.sql("SELECT DISTINCT sum(coins) FROM purse_history GROUP BY tick")
        assert list(totals) == [(1000,)]
        ginis = [row.gini for row in world.sql(query)]
    assert ginis[0] == pytest.approx(0, abs=1e-12)
    return statistics.mean(ginis[31:])


def at_once():
    return App(systems=[wander, offer, accept], setup=boltzmann["setup"])


def test_schelling_in_turns_settles_at_the_reference_rate():
    for tick, shares in happy_shares(1).items():
        assert abs(standard_errors(shares, HAPPY[tick], 20)) < 3, (tick, shares)


def test_boltzmann_is_another_model_when_all_act_at_once():
    assert settled_gini(boltzmann["app"], 0) == pytest.approx(GINI_IN_TURNS, abs=0.02)
    assert settled_gini(at_once(), 0) == pytest.approx(GINI_AT_ONCE, abs=0.03)


def test_give_passes_on_a_coin_that_came_in_the_same_tick(target):
    @system(turns="random")
    def give(pos: Position, purse: Purse, others: Query[Purse], rng: Random) -> None:
        if purse.coins and (mate := rng.choice(others.within(pos, 0))):
            mate[0].coins += 1
            purse.coins -= 1

    with App(systems=[give]).open(target, seed=2) as world:
        world.spawn_many((Position(n // 2, 0), Purse(n % 2)) for n in range(41))
        world.step()
        coins = [purse.coins for (purse,) in world.query(Purse)]
        # The coin comes back where the one who had none acts second.
        assert set(zip(coins[:40:2], coins[1::2], strict=True)) == {(0, 1), (1, 0)}
        assert world.verify() is None


if __name__ == "__main__":
    for tick, shares in happy_shares(20).items():
        report(f"share happy, tick {tick}", shares, HAPPY[tick], 20)
    for label, app in (("in turns", boltzmann["app"]), ("at once", at_once())):
        ginis = [settled_gini(app, seed) for seed in range(20)]
        print(f"Gini {label}: {statistics.mean(ginis):.3f} ({statistics.stdev(ginis):.3f})")
