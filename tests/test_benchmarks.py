"""The benchmarks run, and their checks can fail. Nothing here is timed."""

from contextlib import nullcontext

import esper
import pytest
from click.testing import CliRunner

from benchmarks import models
from benchmarks.__main__ import main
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
from benchmarks.peers import with_esper, with_orm
from benchmarks.processes import apart
from benchmarks.report import results


def run(*arguments):
    options = ["--entities=50", "--ticks=1"]
    done = CliRunner(env={"ENTITYDB_TEST_POSTGRES": None}).invoke(
        main, [*options, *arguments], catch_exceptions=False
    )
    assert done.exit_code == 0, done.output
    return done.output


def contender(name, state, needs=None):
    return Contender(name, nullcontext(Simulation(lambda: None, lambda: state)), needs)


def test_entitydb_agrees_with_the_bare_driver_on_both_databases(postgres_url):
    output = run("movement", "small", "spawn", "python", "endurance", "--postgres", postgres_url)
    assert output.count("Check: All ended in exactly the same state.") == 9


def test_frames_vectors_and_reads_agree_with_their_plain_forms():
    assert run("frames", "reading", "vectors").count("ended in exactly the same state.") == 5


def test_walkers_find_tiles_on_both_maps():
    output = run("keys")
    assert "find, 484 tiles" in output
    assert "within, 9 tiles" in output


def test_the_feed_gives_the_same_changes_at_both_sizes():
    output = run("feed", "--entities=300")
    assert "ended in exactly the same state." in output and "of a core" in output


def test_a_sum_over_links_agrees_with_plain_python():
    assert run("links").count("within 1e-09 of that of plain Python") == 2


def test_the_models_agree_with_hand_written_sql():
    assert run("flocking", "wolf_sheep_tenfold").count("| SQL + log |") >= 2


def test_an_entry_without_its_database_is_skipped():
    assert "Skipped endurance: it runs only on PostgreSQL" in run("endurance")


PEERS = {
    "esper in another process": lambda crowd: apart("benchmarks.peers.with_esper:in_memory", crowd),
    "esper pickling": lambda crowd: with_esper.pickling(crowd, components=True),
    "esper writing": lambda crowd: with_esper.writing(SQLite(), crowd, log="executemany"),
    "ORM": lambda crowd: with_orm.looping(SQLite(), crowd, keep_objects=False),
}


@pytest.mark.parametrize("name", PEERS)
def test_a_peer_ends_where_hand_written_sql_does(name):
    crowd = Crowd(50, moving_every=7)
    esper.switch_world(name)  # its world is global
    sql = Contender("SQL", by_hand(SQLite(), crowd, history=True))
    race = Race("", [sql, Contender(name, PEERS[name](crowd))], [], turns=2)
    assert measure(race)[1] == "All ended in exactly the same state."


def test_contenders_that_disagree_fail_the_race():
    with pytest.raises(Disagreement, match="'b' and 'a'"):
        measure(Race("", [contender("a", [0.3]), contender("b", [0.1 + 0.2])], []))


def test_models_that_disagree_fail_their_checks():
    town = models.people.Town(people=2, threshold=1)
    for check, setting, ours, theirs in (
        (models.same_flock, 100, [(1, 2, 0, 1)], [(1, 2.001, 0, 1)]),
        (models.equally_happy, town, [(0, 0, 1), (0, 1, 1)], [(0, 0, 1), (0, 2, 1)]),
        (models.similar_populations, 0.1, [(100, 50)], [(100, 40)]),
        (models.equally_ill, 0.1, ["INFECTED", "RESISTANT"], ["INFECTED", "INFECTED"]),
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
