"""A fixture and a shorthand for the tests of systems that relate entities."""

import contextlib

import pytest

from entitydb import App, Entity

# The Python executor only loads and stores rows, whatever the system. On PostgreSQL, where each
# world is slow to create, test_relational_agreement.py covers it.
WAYS = {
    "sqlite-compiled": ("sqlite_target", False),
    "sqlite-python": ("sqlite_target", True),
    "postgresql-compiled": ("postgres_target", False),
}


def play_fixture():
    @pytest.fixture(params=WAYS)
    def play(request):
        """`play(*systems)` opens the save `play.target`, having closed it if it was open."""
        targets, python = WAYS[request.param]
        with contextlib.ExitStack() as opened:

            def restart(*systems, **options):
                opened.close()
                app = App(systems=systems)
                return opened.enter_context(app.open(restart.target, python=python, **options))

            restart.target = request.getfixturevalue(targets)()
            yield restart

    return play


def column(world, kind, name):
    """Give one field of a component, by entity."""
    return {entity: getattr(value, name) for entity, value in world.query(Entity, kind)}
