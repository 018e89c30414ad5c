"""`step` ends when a condition holds, and can show how far it has come."""

import pytest
import sqlalchemy as sa

from commands import refused, succeeds, terminal, write_game
from entitydb import App, InvalidValue, ReadOnlyError, SQLError, component, system


@component
class Counter:
    n: int = 0


@system
def count(counter: Counter) -> None:
    counter.n += 1


app = App([count], setup=lambda world: world.spawn(Counter()))


def test_it_stops_after_the_first_tick_at_which_the_condition_holds(target):
    with app.open(target) as world:
        assert world.step(2) == 2
        assert world.step(9, until="SELECT n >= 5 FROM counter") == 3
        assert world.step(9, until="SELECT n >= 5 FROM counter") == 1  # it is tested after a tick
        assert world.step(9, until="SELECT n FROM counter WHERE n = 8") == 2
        assert world.step(9, until=lambda w: w.get(1, Counter).n == 10) == 2
        assert world.step(9, until=lambda w: w.sql("SELECT n = 12 FROM counter")) == 2
        assert world.step(9, until=sa.select(world.table(Counter).c.n == 14)) == 2
        for never in ("SELECT NULL", "SELECT 0.0, 1", "SELECT 1 WHERE 1 = 0", "VALUES (0), (1)"):
            assert world.step(2, until=never) == 2
        assert (world.step(0, until="SELECT 1"), world.tick) == (0, 22)


def test_a_bad_condition_is_refused_before_any_tick(target):
    with app.open(target) as world:
        for until, error, message in [
            ("SELECT m FROM counter", SQLError, "until cannot run.*column"),
            ("n > 3", SQLError, "starts with SELECT"),
            ("SELECT n > :most FROM counter", SQLError, "Write the value into the query"),
            ("DELETE FROM counter", ReadOnlyError, "until would write"),
            (True, InvalidValue, "until takes a query"),
        ]:
            with pytest.raises(error, match=message):
                world.step(3, until=until)
        with pytest.raises(InvalidValue, match="progress must be True or False"):
            world.step(progress="yes")
        assert world.tick == 0
        with pytest.raises(InvalidValue, match="'false', which is neither true nor false"):
            world.step(3, until="SELECT 'false'")


def test_progress_is_redrawn_on_a_terminal_and_plain_in_a_log(monkeypatch, capsys):
    world = app.open()
    world.step(2)
    assert capsys.readouterr() == ("", "")
    world.step(3, progress=True)
    out, log = capsys.readouterr()
    assert out == "" and "\x1b" not in log and log.splitlines()[-1].startswith("tick 5/5 in")
    screen = terminal(monkeypatch)
    world.step(9, until="SELECT n = 7 FROM counter", progress=True)
    frames = screen.getvalue().split("\r")
    assert "tick 5/14" in frames[0] and "tick 7/14" in frames[-1]


def test_the_command_stops_and_says_why(tmp_path):
    run = "run", write_game(tmp_path), tmp_path / "a.db", "--until"
    assert "until cannot run" in refused(*run, "SELECT m FROM counter", "--ticks", 1)
    assert not (tmp_path / "a.db").exists()
    said = succeeds(*run, "SELECT n = 5 FROM counter", "--ticks", 3)
    assert "Now at tick 3" in said and "not yet true" in said
    said = succeeds(*run, "SELECT n = 5 FROM counter", "--ticks", 99)
    assert "Ran 2 ticks" in said and "query is true" in said
    assert "until cannot run" in refused(*run, "SELECT m FROM counter", "--ticks", 1)
