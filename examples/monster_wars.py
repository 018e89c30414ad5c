"""MonsterWars: two castles earn coins and buy monsters, until one of the castles falls.

    entitydb run monster_wars wars.db --ticks 500

It shows archetypes, spatial queries, events, and a state machine with a system for each state.
The rules are those of Ray Wenderlich's "Introduction to Component Based Architecture in Games",
except that all units move at once, and steer afresh each tick to suit a quarter-second step.

Castle 2 is the computer's. Castle 1 takes orders as events, from a script or from you: set
`Rules.scripted` to false, then call `world.emit(Buy(Kind.ZAP), to=1)` between steps.

An event's table is its log. When did the computer change its mind, and how was its castle then?

    SELECT tick, state, cur_hp FROM switch JOIN health_history USING (tick, game_object_id)
    ORDER BY tick
"""

import math
from collections.abc import Sequence
from enum import Enum, auto

from entitydb import (
    App,
    Archetype,
    Canvas,
    Commands,
    Entity,
    Query,
    Random,
    Tick,
    World,
    component,
    enum_component,
    event,
    resource,
    system,
)


@resource
class Rules:
    """Distances are in points and times in seconds."""

    width: float = 480.0
    height: float = 320.0
    castle_hp: float = 200.0
    income: int = 5
    pay_interval: float = 1.5
    laser_speed: float = 100.0
    alarm: float = 200.0  # an enemy nearer than this threatens a castle
    war_chest: int = 100  # the computer is ready once its army and coins are worth this
    scripted: bool = True
    wave: int = 125  # the script attacks once its army is worth this


@resource
class Outcome:
    over: bool = False
    winner: int | None = None  # stays None if both castles fall at once


@enum_component
class Kind(Enum):
    CASTLE = auto()
    LASER = auto()
    QUIRK = auto()
    ZAP = auto()
    MUNCH = auto()


@component(space=("x", "y"))
class Position:
    x: float
    y: float
    heading: float = 0.0


@component
class Velocity:
    dx: float = 0.0
    dy: float = 0.0


@component
class Steering:
    limit: float  # of both speed and acceleration


@component
class Body:
    size: float  # the side of a square


@component
class Team:
    number: int  # also the id of its castle


@component
class Health:
    cur_hp: float
    max_hp: float
    alive: bool = True


@component
class Expiry:
    time: float


@component
class Target:
    """Where the nearest enemy is. There always is one: the other castle, if nothing else."""

    x: float = 0.0
    y: float = 0.0
    distance: float = 0.0


@component
class Melee:
    damage: float
    cooldown: float
    victims: int = 1  # the most that one blow hits
    ready_at: float = 0.0


@component
class Gun:
    damage: float
    cooldown: float
    range: float
    ready_at: float = 0.0


@component
class Player:
    coins: int = 0
    attacking: bool = False
    payday: float = 0.0


@component
class Report:
    """What a player knows: what each army is worth, and which kinds would counter the enemy's."""

    threatened: bool = False
    army: int = 0
    enemy: int = 0
    needs_quirks: bool = False
    needs_zap: bool = False
    needs_munch: bool = False


@enum_component
class AIState(Enum):
    MASS = auto()
    COUNTER = auto()
    DEFEND = auto()
    RUSH = auto()


@event
class Buy:
    kind: Kind


@event
class Stance:
    attacking: bool


@event
class Switch:
    state: AIState


@event
class Hit:
    damage: float


CASTLE = Archetype(Kind.CASTLE, Body(100), Gun(5, 2.0, range=200), Target(), Player(), Report())
QUIRK = Archetype(Kind.QUIRK, Body(20), Health(5, 5), Steering(100), Melee(1.25, 0.5))
ZAP = Archetype(Kind.ZAP, Body(25), Health(10, 10), Steering(50), Gun(5, 1.5, range=100))
MUNCH = Archetype(Kind.MUNCH, Body(50), Health(50, 50), Steering(25), Melee(10, 2.0, victims=999))


def price(kind: Kind) -> int:
    return 10 if kind is Kind.QUIRK else 25 if kind is Kind.ZAP else 50


def length(x: float, y: float) -> float:
    return math.sqrt(x * x + y * y)


def scaled(x: float, y: float, to: float) -> tuple[float, float]:
    size = length(x, y)
    return (x * to / size, y * to / size) if size > 0 else (0.0, 0.0)


def limited(x: float, y: float, most: float) -> tuple[float, float]:
    factor = most / max(length(x, y), most)
    return x * factor, y * factor


@system
def aim(pos: Position, team: Team, target: Target, units: Query[Position, Team]) -> None:
    enemy = units.having(Health).where(lambda _, t: t.number != team.number).nearest(pos)
    if enemy is not None:
        target.x, target.y = enemy[0].x, enemy[0].y
        target.distance = length(target.x - pos.x, target.y - pos.y)


@system
def steer(
    pos: Position,
    vel: Velocity,
    steering: Steering,
    team: Team,
    target: Target,
    gun: Gun | None,
    castles: Query[Position, Player],
    monsters: Query[Position, Team],
    tick: Tick,
) -> None:
    """Head for home or for the enemy, stopping at gun range, and keep clear of friends."""
    castle, most = castles.get(team.number), steering.limit
    if castle is None:
        return
    home, player = castle
    back_x, back_y = scaled(pos.x - target.x, pos.y - target.y, gun.range if gun else 0.0)
    x, y = (target.x + back_x, target.y + back_y) if player.attacking else (home.x, home.y)
    ax, ay, distance = 0.0, 0.0, length(x - pos.x, y - pos.y)
    if distance >= 5:
        dx, dy = scaled(x - pos.x, y - pos.y, most * min(1.0, distance / 30))
        ax, ay = limited((dx - vel.dx) / tick.dt, (dy - vel.dy) / tick.dt, most)
    for other, side in monsters.having(Steering).within(pos, 20):
        if side.number == team.number:
            away_x, away_y = scaled(pos.x - other.x, pos.y - other.y, most)
            ax += away_x
            ay += away_y
    ax, ay = limited(ax, ay, most)
    vel.dx, vel.dy = limited(vel.dx + ax * tick.dt, vel.dy + ay * tick.dt, most)


@system
def move(pos: Position, vel: Velocity, kind: Kind, rules: Rules, tick: Tick) -> None:
    pos.x += vel.dx * tick.dt
    pos.y += vel.dy * tick.dt
    pos.heading = math.atan2(vel.dy, vel.dx)
    if kind is not Kind.LASER:
        pos.x, pos.y = min(max(pos.x, 0.0), rules.width), min(max(pos.y, 0.0), rules.height)


@system
def strike(
    me: Entity,
    pos: Position,
    kind: Kind,
    body: Body,
    team: Team,
    melee: Melee,
    units: Query[Entity, Position, Body, Team],
    tick: Tick,
    cmd: Commands,
) -> None:
    def touches(_: Entity, at: Position, other: Body, side: Team) -> bool:
        gap = max(abs(at.x - pos.x), abs(at.y - pos.y))
        return side.number != team.number and gap < (body.size + other.size) / 2

    if tick.time <= melee.ready_at:
        return
    near = units.having(Health).within(pos, 75, metric="chebyshev")  # a Munch's reach to a castle
    hits = 0
    for victim, _, _, _ in near.where(touches).limit(melee.victims):
        cmd.emit(Hit(melee.damage), to=victim)
        hits += 1
    if hits > 0:
        melee.ready_at = tick.time + melee.cooldown
        if kind is Kind.LASER:
            cmd.despawn(me)


@system
def shoot(
    pos: Position, team: Team, gun: Gun, target: Target, rules: Rules, tick: Tick, cmd: Commands
) -> None:
    if tick.time > gun.ready_at and target.distance <= gun.range + 5:
        gun.ready_at = tick.time + gun.cooldown
        dx, dy = scaled(target.x - pos.x, target.y - pos.y, rules.laser_speed)
        laser = Archetype(Kind.LASER, Body(20), Melee(gun.damage, 1.0), Expiry(tick.time + 10))
        cmd.spawn(laser, team, Position(pos.x, pos.y, math.atan2(dy, dx)), Velocity(dx, dy))


@system
def suffer(me: Entity, hit: Hit, health: Health, kind: Kind, tick: Tick, cmd: Commands) -> None:
    health.cur_hp = max(health.cur_hp - hit.damage, 0.0)
    if health.alive and health.cur_hp == 0:
        health.alive = False
        if kind is not Kind.CASTLE:  # which stays, as a ruin
            cmd.add(me, Expiry(tick.time + 0.5))  # a monster fights on while it fades


@system
def expire(me: Entity, expiry: Expiry, tick: Tick, cmd: Commands) -> None:
    if tick.time >= expiry.time:
        cmd.despawn(me)


@system
def earn(player: Player, rules: Rules, tick: Tick) -> None:
    if tick.time > player.payday:
        player.coins += rules.income
        player.payday = tick.time + rules.pay_interval


@system
def scout(
    team: Team, target: Target, report: Report, units: Query[Kind, Team], rules: Rules
) -> None:
    def worth(kind: Kind, ours: bool) -> int:
        return price(kind) * sum(k is kind and (t.number == team.number) == ours for k, t in units)

    quirks, zaps, munches = worth(Kind.QUIRK, True), worth(Kind.ZAP, True), worth(Kind.MUNCH, True)
    theirs = worth(Kind.QUIRK, False), worth(Kind.ZAP, False), worth(Kind.MUNCH, False)
    report.threatened = target.distance < rules.alarm
    report.army, report.enemy = quirks + zaps + munches, sum(theirs)
    report.needs_quirks = quirks < theirs[1]
    report.needs_zap = zaps < theirs[2]
    report.needs_munch = munches < theirs[0]


@system(without=[AIState])
def script(
    me: Entity, player: Player, report: Report, rules: Rules, rng: Random, cmd: Commands
) -> None:
    """Play the first castle: gather a wave of monsters, send it, and start again if it dies."""
    if not rules.scripted:
        return
    if player.coins >= price(Kind.MUNCH):
        cmd.emit(Buy(rng.choice((Kind.QUIRK, Kind.ZAP, Kind.MUNCH))), to=me)
    attack = report.army > 0 if player.attacking else report.army >= rules.wave
    if attack != player.attacking:
        cmd.emit(Stance(attack), to=me)


def counter_pick(report: Report, coins: int) -> Kind | None:
    if report.needs_quirks and coins > price(Kind.QUIRK):
        return Kind.QUIRK
    if report.needs_zap and coins > price(Kind.ZAP):
        return Kind.ZAP
    return Kind.MUNCH if report.needs_munch and coins > price(Kind.MUNCH) else None


@system(having=[AIState.MASS])
def mass(me: Entity, player: Player, report: Report, rules: Rules, cmd: Commands) -> None:
    if report.threatened:
        cmd.emit(Switch(AIState.DEFEND), to=me)
    elif report.army + player.coins >= rules.war_chest:
        cmd.emit(Switch(AIState.COUNTER), to=me)


@system
def counter(castles: Query[Entity, Player, Report], cmd: Commands) -> None:
    """Spend the war chest. A system with no entity of its own runs as Python, so it may loop."""
    for castle, player, report in castles.having(AIState.COUNTER):
        if report.threatened:
            coins = player.coins
            while coins > price(Kind.QUIRK):
                kind = counter_pick(report, coins) or Kind.QUIRK
                cmd.emit(Buy(kind), to=castle)
                coins -= price(kind)
            cmd.emit(Switch(AIState.DEFEND), to=castle)


@system(having=[AIState.DEFEND])
def defend(me: Entity, player: Player, report: Report, cmd: Commands) -> None:
    if not report.threatened:
        cmd.emit(Switch(AIState.RUSH), to=me)
    elif (kind := counter_pick(report, player.coins)) is not None:
        cmd.emit(Buy(kind), to=me)
    elif report.enemy == 0 and player.coins > price(Kind.QUIRK) + price(Kind.ZAP):
        cmd.emit(Buy(Kind.QUIRK), to=me)
        cmd.emit(Buy(Kind.ZAP), to=me)


@system(having=[AIState.RUSH])
def rush(me: Entity, player: Player, report: Report, cmd: Commands) -> None:
    if report.threatened:
        cmd.emit(Switch(AIState.DEFEND), to=me)
    elif report.army == 0:
        cmd.emit(Switch(AIState.MASS), to=me)
    elif report.army > report.enemy and player.coins >= price(Kind.QUIRK):
        cmd.emit(Buy(Kind.QUIRK), to=me)


@system
def change_state(me: Entity, switch: Switch, player: Player, cmd: Commands) -> None:
    """Switch after all four states have run, so that the new one waits for the next tick."""
    cmd.add(me, switch.state)
    player.attacking = switch.state is AIState.RUSH


@system
def obey(stance: Stance, player: Player) -> None:
    player.attacking = stance.attacking


@system
def recruit(buy: Buy, player: Player, team: Team, rules: Rules, rng: Random, cmd: Commands) -> None:
    def muster(monster: Archetype) -> None:
        x, y = rules.width * (2 * team.number - 1) / 4, rules.height * rng.uniform(0.25, 0.75)
        cmd.spawn(monster, team, Position(x, y), Velocity(), Target())

    if buy.kind in (Kind.CASTLE, Kind.LASER) or player.coins < price(buy.kind):
        return
    player.coins -= price(buy.kind)
    muster(QUIRK if buy.kind is Kind.QUIRK else ZAP if buy.kind is Kind.ZAP else MUNCH)
    if buy.kind is Kind.QUIRK:  # they come in pairs
        muster(QUIRK)


@system
def referee(outcome: Outcome, world: World) -> None:
    """Name the winner, and stop the game by taking away what the other systems ask for."""
    standing = [team for team in (1, 2) if world.get(team, Health).alive]
    if len(standing) < 2 and not outcome.over:
        outcome.over, outcome.winner = True, standing[0] if standing else None
        for (entity,) in world.query(Entity):
            world.remove(entity, Player, Report, Target, Velocity, Melee)


def paint(team: Team, health: Health | None = None) -> str:
    """Give a team's colour, or the grey of the fallen."""
    return "#6b7280" if health and not health.alive else ("#4cb5f5", "#ff7a59")[team.number - 1]


def figure(canvas: Canvas, pos: Position, shape: Sequence[tuple[float, float]], color: str) -> None:
    """Draw a monster with a dark rim, so that it stands out in a crowd."""
    rim = [scaled(x, y, length(x, y) + 2) for x, y in shape]
    canvas.polygon(pos.x, pos.y, rim, color="#101817", rotation=pos.heading)
    canvas.polygon(pos.x, pos.y, shape, color=color, rotation=pos.heading)


@system
def draw_field(rules: Rules, canvas: Canvas) -> None:
    canvas.extent(0, 0, rules.width, rules.height, color="#1d2b2a")
    canvas.rectangle(rules.width / 2, rules.height / 2, rules.width, 130, color="#243532")
    for i in range(60):  # tufts of grass, spread evenly by two irrational steps
        x, y = rules.width * (i * 0.7549 % 1), rules.height * (i * 0.5698 % 1)
        canvas.polygon(x, y, [(-2, 0), (-4, -5), (0, -1), (3, -7), (2, 0)], color="#314a41")


@system(having=[Kind.CASTLE])
def draw_castle(pos: Position, team: Team, health: Health, canvas: Canvas) -> None:
    canvas.rectangle(pos.x, pos.y + 18, 70, 54, color="#4a5565")
    for dx, top in ((-30, -14), (0, -26), (30, -14)):
        x, y = pos.x + dx, pos.y + top
        canvas.rectangle(x, (y + pos.y + 45) / 2, 20, 45 - top, color="#647184")
        canvas.polygon(x, y, [(-14, 0), (0, -22), (14, 0)], color=paint(team, health))
        canvas.rectangle(x, y + 13, 4, 10, color="#1d2b2a")
    canvas.polygon(pos.x, pos.y, [(-7, 45), (-7, 28), (0, 21), (7, 28), (7, 45)], color="#1d2b2a")


@system(having=[Kind.MUNCH])
def draw_munch(pos: Position, team: Team, health: Health, tick: Tick, canvas: Canvas) -> None:
    jaw = 0.5 + 0.25 * math.sin(4 * tick.time)
    arc = [jaw + (math.tau - 2 * jaw) * i / 24 for i in range(25)]
    body = [(-4.0, 0.0), *((21 * math.cos(a), 21 * math.sin(a)) for a in arc)]
    figure(canvas, pos, body, paint(team, health))
    canvas.circle(pos.x, pos.y - 11, 3, color="#1d2b2a")


@system(having=[Kind.ZAP])
def draw_zap(pos: Position, team: Team, health: Health, canvas: Canvas) -> None:
    star = [(13, 0), (5, 5), (0, 13), (-5, 5), (-13, 0), (-5, -5), (0, -13), (5, -5)]
    figure(canvas, pos, star, paint(team, health))
    canvas.circle(pos.x, pos.y, 3.5, color="#fff6c9")


@system(having=[Kind.QUIRK])
def draw_quirk(pos: Position, team: Team, health: Health, canvas: Canvas) -> None:
    figure(canvas, pos, [(10, 0), (-8, 8), (-4, 0), (-8, -8)], paint(team, health))


@system(having=[Kind.LASER])
def draw_laser(pos: Position, team: Team, canvas: Canvas) -> None:
    canvas.rectangle(pos.x, pos.y, 20, 6, color=paint(team) + "90", rotation=pos.heading)
    canvas.rectangle(pos.x, pos.y, 16, 2, color="white", rotation=pos.heading)


@system
def draw_health(pos: Position, body: Body, health: Health, canvas: Canvas) -> None:
    x, y, width = pos.x - 0.4 * body.size, pos.y - body.size / 2 - 4, 0.8 * body.size
    if 0 < health.cur_hp < health.max_hp:
        canvas.line(x, y, x + width, y, color="#101817", width=3)
        canvas.line(x, y, x + width * health.cur_hp / health.max_hp, y, color="#8fe388", width=3)


@system
def draw_purse(pos: Position, player: Player, state: AIState | None, canvas: Canvas) -> None:
    plan = state.name if state else "ATTACK" if player.attacking else "HOLD"
    canvas.text(pos.x, 18, f"{player.coins} coins", color="#ffd966", size=15)
    canvas.text(pos.x, 36, plan, color="#a9b8b4", size=11)


@system
def draw_outcome(outcome: Outcome, rules: Rules, canvas: Canvas) -> None:
    if outcome.over:
        news = f"Castle {outcome.winner} wins" if outcome.winner else "Both castles fall"
        canvas.text(rules.width / 2, 40, news, color="white", size=28)


def setup(world: World) -> None:
    rules = world.resource(Rules)
    castle = Archetype(CASTLE, Health(rules.castle_hp, rules.castle_hp))
    world.spawn(castle, Team(1), Position(50, rules.height / 2))
    world.spawn(castle, Team(2), Position(rules.width - 50, rules.height / 2), AIState.MASS)


BATTLE = [aim, steer, move, strike, shoot, suffer, expire]
PLAYERS = [earn, scout, script, mass, counter, defend, rush, change_state, obey, recruit]
UNITS = [draw_castle, draw_munch, draw_zap, draw_quirk, draw_laser]
PICTURE = [draw_field, *UNITS, draw_health, draw_purse, draw_outcome]
app = App(systems=[*BATTLE, *PLAYERS, referee, *PICTURE], setup=setup, dt=0.25)
