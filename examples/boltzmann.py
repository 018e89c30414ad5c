"""Boltzmann's wealth: people wander and hand coins to whoever they meet, and a few grow rich.

    entitydb run boltzmann market.db --ticks 100
    entitydb run boltzmann large.db --ticks 20 --set Market.size=100 --set Market.people=10000

Shows taking turns. In a random order each person steps to one of eight cells and gives a coin to a
random other person there. Each sees the moves and gifts made so far, and pays into the other's
purse directly.

Everyone starts with one coin. Follow the Gini coefficient, from 0 for equal purses towards 1:

    WITH ranked AS (
        SELECT tick, coins, row_number() OVER (PARTITION BY tick ORDER BY coins) AS place
        FROM purse_history)
    SELECT tick, (2.0 * sum(place * coins) / sum(coins) - 1) / count(*) - 1 AS gini
    FROM ranked GROUP BY tick ORDER BY tick
"""

import math

from entitydb import App, Canvas, InvalidValue, Query, Random, World, component, resource, system

STEPS = [(dx, dy) for dx in (-1, 0, 1) for dy in (-1, 0, 1) if dx or dy]


@resource
class Market:
    size: int = 32
    people: int = 1000


@component(space=("x", "y"))
class Position:
    x: int
    y: int


@component
class Purse:
    coins: int = 1


@system(turns="random")
def trade(pos: Position, purse: Purse, others: Query[Purse], market: Market, rng: Random) -> None:
    dx, dy = rng.choice(STEPS)
    pos.x, pos.y = (pos.x + dx) % market.size, (pos.y + dy) % market.size
    if purse.coins and (mate := rng.choice(others.within(pos, 0))):
        mate[0].coins += 1
        purse.coins -= 1


@system
def draw_market(market: Market, canvas: Canvas) -> None:
    canvas.extent(-1, -1, market.size + 1, market.size + 1, color="#1d2433")


@system
def draw_poor(pos: Position, purse: Purse, canvas: Canvas) -> None:
    if not purse.coins:
        canvas.circle(pos.x, pos.y, 0.12, color="#5d6b8a")


@system
def draw_coins(pos: Position, purse: Purse, canvas: Canvas) -> None:
    if purse.coins:  # the area shows the wealth
        color = "#ff7a45" if purse.coins >= 5 else "#f2c14e"
        canvas.circle(pos.x, pos.y, 0.2 * math.sqrt(purse.coins), color=color)


def setup(world: World) -> None:
    market, rng = world.resource(Market), world.rng
    if market.size < 1 or market.people < 0:
        raise InvalidValue("Market.size must be at least 1, and Market.people at least 0.")
    world.spawn_many(
        (Position(rng.randrange(market.size), rng.randrange(market.size)), Purse())
        for _ in range(market.people)
    )


app = App(systems=[trade, draw_market, draw_poor, draw_coins], setup=setup)
