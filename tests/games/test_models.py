"""The four agent-based models follow their published rules.

Run this file as a script to print the many-seed figures of docs/examples.md.
"""

import math
import re
import runpy
import statistics
from collections import deque

import pytest
from click.testing import CliRunner

from entitydb.bundled import bundled
from entitydb.cli import main
from entitydb.games import load_game
from entitydb.settings import parse_settings, starting_values

# Mean and standard deviation across runs of plain-Python versions of the small models, by tick.
# Wolves and sheep took turns (100 runs); Schelling's people moved all at once (20 runs).
SHEEP = {10: (97.6, 13.6), 25: (61.4, 15.6), 100: (91.2, 18.4)}
WOLVES = {10: (53.8, 7.3), 25: (54.7, 11.8), 100: (36.4, 11.9)}
HAPPY = {1: (0.582, 0.023), 5: (0.848, 0.015), 20: (0.994, 0.003)}

SIDES = ((-1, 0), (1, 0), (0, -1), (0, 1))


def start(name, target=":memory:", settings="", **options):
    app = load_game(name)
    resources = starting_values(app, parse_settings(app, settings.split()))
    return app.open(target, resources=resources, **options)


def rows(world, columns, *tables):
    """Map each entity to its values in a join of tables."""
    join = tables[0] + "".join(f" JOIN {table} USING (game_object_id)" for table in tables[1:])
    found = world.sql(f"SELECT game_object_id, {columns} FROM {join} ORDER BY 1")
    return {entity: tuple(values) for entity, *values in found}


def count(world, table):
    return world.sql(f"SELECT count(*) FROM {table}").scalar()


def samples(name, seeds, ticks, measure):
    """Give, for each of the ticks, what `measure` found there under each seed."""
    found = {tick: [] for tick in ticks}
    for seed in range(seeds):
        with start(name, seed=seed, record_every=None) as world:
            for tick in ticks:
                world.step(tick - world.tick)
                found[tick].append(measure(world))
    return found


def standard_errors(values, expected, runs):
    """Measure how far the values' mean is from a reference mean, itself taken from `runs` runs."""
    mean, deviation = expected
    return (statistics.mean(values) - mean) / (deviation * math.sqrt(1 / len(values) + 1 / runs))


def shortest_paths(trees):
    distance = {(x, y): 0 for x, y in trees if x == 0}
    queue = deque(distance)
    while queue:
        x, y = queue.popleft()
        for step in ((x + dx, y + dy) for dx, dy in SIDES):
            if step in trees and step not in distance:
                distance[step] = distance[x, y] + 1
                queue.append(step)
    return distance


@pytest.mark.parametrize("density", [0.55, 0.7])
def test_each_tree_burns_once_in_the_tick_of_its_shortest_path(target, density):
    with start("forest_fire", target, f"Forest.size=20 Forest.density={density}") as world:
        cells = rows(world, "x, y, state", "cell", "ground")
        trees = {(x, y) for x, y, state in cells.values() if state != "EMPTY"}
        distance = shortest_paths(trees)
        world.step(max(distance.values()) + 1)
        fires = world.sql("SELECT game_object_id, tick FROM ground_history WHERE state = 'BURNING'")
        assert sorted((cells[cell][:2], tick) for cell, tick in fires) == sorted(distance.items())
        after = {
            (x, y): state for x, y, state in rows(world, "x, y, state", "cell", "ground").values()
        }
    assert len(trees) / 400 == pytest.approx(density, abs=0.08)
    assert 10 < len(distance) < len(trees)
    for place, state in after.items():
        assert state == ("BURNT" if place in distance else "GREEN" if place in trees else "EMPTY")


def flown(birds, size, sight):
    """Yield the birds one tick on, comparing all pairs. Vectors are complex numbers."""
    for i, (at, heading) in enumerate(birds):
        seen = []
        for there, theirs in birds[:i] + birds[i + 1 :]:
            apart = there - at
            offset = complex(math.remainder(apart.real, size), math.remainder(apart.imag, size))
            if abs(offset) <= sight:
                seen.append((offset, theirs))
        cohesion = 0.03 * sum(offset for offset, _ in seen)
        separation = -0.015 * sum(offset for offset, _ in seen if abs(offset) < 1)
        alignment = 0.05 * sum(theirs for _, theirs in seen)
        turned = heading + (cohesion + separation + alignment) / max(len(seen), 1)
        turned /= abs(turned)
        yield complex((at + turned).real % size, (at + turned).imag % size), turned


@pytest.mark.parametrize(("size", "sight"), [(30, 5), (12, 15)], ids=["near", "whole sky"])
def test_birds_fly_as_when_all_pairs_are_compared(target, size, sight):
    def birds():
        found = rows(world, "x, y, dx, dy", "position", "velocity").values()
        return [(complex(x, y), complex(dx, dy)) for x, y, dx, dy in found]

    with start("flocking", target, f"Sky.birds=50 Sky.size={size} Sky.sight={sight}") as world:
        expected = birds()
        assert len(expected) == 50
        for _ in range(8):
            world.step()
            expected = list(flown(expected, size, sight))
            assert sum(birds(), ()) == pytest.approx(sum(expected, ()), abs=1e-9)


def contented(world, radius=1, threshold=3):
    """Find those with enough neighbours like them, without reading the model's own verdict."""
    people = rows(world, "x, y, team", "cell", "person")
    homes, span = set(people.values()), range(-radius, radius + 1)
    return {
        person
        for person, (x, y, team) in people.items()
        if sum((x + dx, y + dy, team) in homes for dx in span for dy in span) - 1 >= threshold
    }


def share_happy(world):
    return len(contented(world)) / count(world, "person")


def test_schelling_settles_at_the_reference_rate():
    for tick, shares in samples("schelling", 2, HAPPY, share_happy).items():
        assert abs(standard_errors(shares, HAPPY[tick], 20)) < 3, (tick, shares)


@pytest.mark.parametrize("people", [90, 140], ids=["room for all", "too few vacancies"])
def test_only_the_unhappy_move_and_each_into_a_different_empty_cell(target, people):
    town = f"Town.size=12 Town.people={people} Town.radius=2 Town.threshold=7"
    with start("schelling", target, town) as world:
        for _ in range(3):
            before, happy = rows(world, "x, y", "cell", "person"), contented(world, 2, 7)
            vacant = set(rows(world, "x, y", "cell", "vacant").values())
            world.step()
            after, moods = rows(world, "x, y", "cell", "person"), rows(world, "state", "mood")
            movers = {person for person in before if after[person] != before[person]}
            assert {person for person in moods if moods[person] == ("HAPPY",)} == happy
            assert len(movers) == min(people - len(happy), len(vacant)) > 0
            assert not movers & happy and {after[person] for person in movers} <= vacant
            assert len(set(rows(world, "x, y", "cell").values())) == 12 * 12


def test_a_town_with_more_people_than_cells_is_refused(sqlite_target):
    arguments = ["run", "schelling", sqlite_target(), "--ticks=1", "--set=Town.size=10"]
    result = CliRunner().invoke(main, arguments)
    assert result.exit_code != 0 and "Town.people must be from 0 to 100" in result.output


def populations(world):
    return count(world, "sheep"), count(world, "wolf")


def test_wolves_and_sheep_number_as_when_they_take_turns():
    for tick, found in samples("wolf_sheep", 2, SHEEP, populations).items():
        sheep, wolves = zip(*found, strict=True)
        assert abs(standard_errors(sheep, SHEEP[tick], 100)) < 3, (tick, sheep)
        assert abs(standard_errors(wolves, WOLVES[tick], 100)) < 3, (tick, wolves)


def test_wolves_step_to_adjacent_cells_and_starve_without_sheep(target):
    meadow = "Meadow.size=3 Meadow.sheep=0 Meadow.wolves=600 Meadow.wolf_births=0"
    with start("wolf_sheep", target, meadow) as world:
        before = rows(world, "x, y, value", "cell", "energy")
        world.step()
        after = rows(world, "x, y, value", "cell", "energy")
    left = {wolf: energy - 1 for wolf, (_, _, energy) in before.items() if energy >= 1}
    assert {wolf: energy for wolf, (_, _, energy) in after.items()} == left and len(left) < 600
    cells = [(x, y) for x in range(3) for y in range(3)]
    steps = {(a, b) for a in cells for b in cells if 0 < math.dist(a, b) < 2}
    assert {(before[wolf][:2], after[wolf][:2]) for wolf in after} == steps


def test_a_crowd_of_sheep_eats_each_patch_once_per_regrowth(target):
    meadow = "Meadow.size=2 Meadow.regrowth=3 Meadow.wolves=0 Meadow.sheep_meal=100"
    with start("wolf_sheep", target, meadow) as world:
        world.execute("UPDATE grass SET ripe_at = 0")
        world.execute("UPDATE energy SET value = 1024")
        meals = []
        for _ in range(6):
            flock, before = (
                count(world, "sheep"),
                world.sql("SELECT sum(value) FROM energy").scalar(),
            )
            world.step()
            meals.append(
                (world.sql("SELECT sum(value) FROM energy").scalar() - before + flock) / 100
            )
        assert count(world, "sheep") > 60
    assert meals == [4, 0, 0, 0, 4, 0]  # and births only share energy out


SMALL = {
    "flocking": "Sky.birds=20",
    "forest_fire": "Forest.size=10",
    "schelling": "Town.size=10 Town.people=60",
    "wolf_sheep": "Meadow.size=10",
}


def docstring(name):
    return runpy.run_path(str(bundled("examples") / f"{name}.py"))["__doc__"]


@pytest.mark.parametrize("name", SMALL)
def test_the_suggested_query_gives_a_row_for_each_tick(target, name):
    with start(name, target, SMALL[name]) as world:
        world.step(2)
        found = world.sql(re.search(r"^    SELECT .*", docstring(name), re.M | re.S)[0])
        assert [row.tick for row in found][-2:] == [1, 2]


@pytest.mark.parametrize("name", SMALL)
def test_the_suggested_settings_exist(name):
    settings = re.findall(r"--set (\S+)", docstring(name))
    assert sum(map(len, parse_settings(load_game(name), settings).values())) == len(settings) > 0


def report(label, values, expected, runs):
    mean, deviation = statistics.mean(values), statistics.stdev(values)
    apart = standard_errors(values, expected, runs)
    print(f"{label}: {mean:.3f} ({deviation:.3f}), {apart:+.1f} standard errors from {expected}")


if __name__ == "__main__":
    for tick, shares in samples("schelling", 20, HAPPY, share_happy).items():
        report(f"share happy, tick {tick}", shares, HAPPY[tick], 20)
    for tick, found in samples("wolf_sheep", 100, SHEEP, populations).items():
        sheep, wolves = zip(*found, strict=True)
        report(f"sheep, tick {tick}", sheep, SHEEP[tick], 100)
        report(f"wolves, tick {tick}", wolves, WOLVES[tick], 100)
        print(f"runs with a species extinct: {sum(0 in pair for pair in found)}")
