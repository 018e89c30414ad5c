"""The benchmarks run, and their checks can fail. Nothing here is timed."""

import os
import subprocess
import sys
from contextlib import nullcontext
from pathlib import Path

import esper
import pytest

from benchmarks import models
from benchmarks.crowd import Crowd
from benchmarks.databases import SQLite
from benchmarks.harness import (
    Contender,
    Disagreement,
    Race,
    Ratio,
    Simulation,
    SpeedUp,
    Timing,
    Turn,
    measure,
)
from benchmarks.movement import by_hand
from benchmarks.peers import with_esper
from benchmarks.report import results

ROOT = Path(__file__).parent.parent


def run(*arguments):
    command = [sys.executable, "-m", "benchmarks", "--entities=50", "--ticks=2", *arguments]
    environment = {k: v for k, v in os.environ.items() if k != "ENTITYDB_TEST_POSTGRES"}
    done = subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def contender(name, state, needs=None):
    return Contender(name, nullcontext(Simulation(lambda: None, lambda: state)), needs)


def test_entitydb_agrees_with_the_bare_driver_on_both_databases(postgres_url):
    output = run("movement", "small", "spawn", "python", "endurance", "--postgres", postgres_url)
    assert output.count("Check: All ended in exactly the same state.") == 9


def test_entitydb_agrees_with_an_orm_loop_in_another_process():
    output = run("orm", "endurance")
    assert "| entitydb | ORM loop |" in output
    assert "Skipped endurance: it runs only on PostgreSQL" in output


@pytest.mark.parametrize("saving", ["in_memory", "pickling", "writing"])
def test_esper_ends_where_hand_written_sql_does(saving):
    crowd = Crowd(50, moving_every=7)
    esper.switch_world(saving)
    peer = {
        "in_memory": with_esper.in_memory(crowd),
        "pickling": with_esper.pickling(crowd, components=True),
        "writing": with_esper.writing(SQLite(), crowd, log="executemany"),
    }[saving]
    both = [Contender("SQL", by_hand(SQLite(), crowd, history=True)), Contender("esper", peer)]
    assert measure(Race("", both, [], turns=2))[1] == "All ended in exactly the same state."


def test_contenders_that_disagree_fail_the_race():
    with pytest.raises(Disagreement, match="'b' and 'a'"):
        measure(Race("", [contender("a", [0.3]), contender("b", [0.1 + 0.2])], []))


def test_models_that_disagree_fail_their_checks():
    town = models.people.Town(people=2, threshold=1)
    for check, setting, ours, theirs in (
        (models.same_flock, 100, [(1, 2, 0, 1)], [(1, 2.001, 0, 1)]),
        (models.equally_happy, town, [(0, 0, 1), (0, 1, 1)], [(0, 0, 1), (0, 2, 1)]),
        (models.similar_populations, 0.1, [(100, 50)], [(100, 40)]),
    ):
        assert check(setting, {"entitydb": [ours], "Mesa": [ours]})
        with pytest.raises(Disagreement):
            check(setting, {"entitydb": [ours], "Mesa": [theirs]})


def test_a_missing_peer_is_skipped_with_the_name_of_the_extra():
    both = [contender("us", 1), contender("them", 2, needs="no_such_peer")]
    race = Race("", both, [SpeedUp("us", "them", 2)])
    output = results(race, *measure(race), targets=True)
    assert "Skipped 'them': not installed. Install the extra `peers`" in output


def test_a_ratio_is_judged_by_its_target():
    timings = {"us": Timing([Turn(1, None, 4)]), "them": Timing([Turn(3, None, 5)])}
    ratios = [SpeedUp("us", "them", 2), SpeedUp("us", "them", 2, True), Ratio("them", "us", 2)]
    output = results(Race("", [], ratios), timings, "", targets=True)
    assert "| 3.00x as fast | at least 2x: met |" in output
    assert "| 1.25x as fast | at least 2x: **missed** |" in output
    assert "| 3.00x the time | at most 2x: **missed** |" in output
