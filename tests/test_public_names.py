"""Whatever is public must work for ever, so a change to `public_names.txt` has to be meant."""

import dataclasses
import inspect
import re
from pathlib import Path

import click

import entitydb
from entitydb import ops, pictures
from entitydb.cli import main
from entitydb.history.comparing import Change
from entitydb.history.replay.recording import Difference
from entitydb.schema.random import WorldRandom
from entitydb.schema.systems import Options, Placement, SystemOptions
from entitydb.storage.results import Result
from entitydb.world.facade import GameObject
from entitydb.world.feed import Changes

HERE = Path(__file__).parent
HANDED_OUT = [Change, Changes, Difference, GameObject, Result, WorldRandom]
OPTIONS = {"system": SystemOptions, "provider": Options, "sql_system": Placement}


def call(name, function):
    """Spell a function with the names and kinds of its parameters, and `=` after optional ones."""
    signature = inspect.signature(function)
    bare = [
        p.replace(annotation=p.empty, default=p.empty if p.default is p.empty else ...)
        for p in signature.parameters.values()
        if p.name != "self"
    ]
    text = str(inspect.Signature(bare)).replace("Ellipsis", "")
    if name in OPTIONS:
        keywords = ", ".join(f"{key}=" for key in OPTIONS[name].__annotations__)
        text = text.replace("**options", f"*, {keywords}")
    return name + text


def members(cls):
    names = {*dir(cls), *re.findall(r"self\.(\w+) =", inspect.getsource(cls))}
    if dataclasses.is_dataclass(cls):
        names |= {field.name for field in dataclasses.fields(cls)}
    names -= set(dir(Exception if issubclass(cls, Exception) else object))
    names -= set(dir(tuple)) if issubclass(cls, tuple) else set()
    for name in sorted(name for name in names if not name.startswith("_")):
        value, label = getattr(cls, name, None), f"{cls.__name__}.{name}"
        yield call(label, value) if inspect.isroutine(value) else label


def python_names():
    for module in (entitydb, ops, pictures):
        prefix = f"{module.__name__}.".removeprefix("entitydb.")
        for name in module.__all__:
            value = getattr(module, name)
            called = inspect.isfunction(value) or value in (entitydb.App, entitydb.Archetype)
            yield call(prefix + name, value) if called else prefix + name
            if inspect.isclass(value) and value is not entitydb.Archetype:  # which is opaque
                yield from members(value)
    for cls in HANDED_OUT:
        yield from members(cls)


def command_lines():
    for name, command in sorted(main.commands.items()):
        words = (
            "/".join(p.opts) if isinstance(p, click.Option) else p.name.upper()
            for p in command.params
        )
        yield " ".join(["entitydb", name, *words])


def test_the_public_names_are_the_pinned_ones():
    pinned = (HERE / "public_names.txt").read_text(encoding="utf-8").splitlines()
    assert [*python_names(), *command_lines()] == pinned


def test_the_manual_names_each_of_them():
    manual = "".join(page.read_text(encoding="utf-8") for page in HERE.parent.glob("docs/*.md"))
    code = re.findall(r"`[^`\n]+`", re.sub(r"```.*?```", "", manual, flags=re.DOTALL))
    names = {line.partition("(")[0].rpartition(".")[2] for line in python_names()}
    assert names - set(re.findall(r"\w+", " ".join(code))) == set()
