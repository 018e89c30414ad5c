"""Feed damaged CSV files, snapshots and settings to the commands that read them.

The tests try a few. For a long run on SQLite: python reader_fuzzing.py csv|snapshot|set SECONDS
"""

import json
import random
import re
import shutil
import signal
import sys
import tempfile
import time
import traceback
from collections import Counter
from contextlib import contextmanager
from pathlib import Path

from commands import invoke, succeeds
from entitydb import SaveError, World

GAME = """
import enum
from entitydb import *

class Mode(enum.Enum):
    CALM = 1
    WILD = 2

@resource
class Rules:
    whole: int = 1
    real: float = 0.5
    flag: bool = False
    title: str = "untitled"
    mode: Mode | None = Mode.CALM
    key: bytes = b"k"
    levels: list[int] | None = None
    table: dict = field(default_factory=dict)
    hero: Entity | None = None

@component(space=("x", "y"))
class Place:
    x: float = 0.0
    y: float = 0.0

@component
class Bag:
    coins: int = 0
    label: str = ""
    open: bool | None = None
    blob: bytes | None = None
    items: list = field(default_factory=list)
    owner: Entity | None = None

@component
class Flying:
    pass

@enum_component
class Stance(enum.Enum):
    IDLE = 1
    ON_GUARD = 2

@event
class Gift:
    amount: int

@system(changed=[Bag])
def drift(place: Place) -> None:
    place.x += 1

@system
def receive(gift: Gift, bag: Bag) -> None:
    bag.coins += gift.amount

def setup(world):
    first = world.spawn(Place(), Bag(1, "Zoë", True, b"a", [1, {"a": None}]), Stance.IDLE)
    world.spawn(Flying(), Bag(owner=first), ChildOf(first))
    world.emit(Gift(2), to=first)

app = App([drift, receive], components=[Flying, Stance], resources=[Rules()], setup=setup)
"""
SHEETS = [
    "game_object_id,x,place.y,coins,label,open,blob,items,owner,flying,stance,parent\n"
    'a,1.5,-2,"1,200",Zoë,yes,00ff,"[1, {""k"": 2}]",b,x,idle,\n'
    'b,1e3,,7,"two\nlines",,,,#1,,On guard,a\n',
    "Units\n\nPlace X;Coins;Label;Owner\n1.234,5;3;'=1+1;1\n0,25;4.000;é;None\n",
    "stance\tbag.\tparent\nIDLE\tyes\t2\n",
    'x, label\n1, "a, b"\n',
]
SETTINGS = [
    *("whole=3", "real=-1e-3", "flag=true", 'title=a,"b, c"', "mode=WILD", "key=00ff"),
    *("levels=[1,2],[3]", 'table={"a": [1, "\\""]}', "hero=1"),
]
NUMBERS = [0, 1, 2, 3, -1, 2**30 - 2, 2**31, 2**53, 2**63 - 1, 2**63, -(2**63), 10**400]
NUMBERS += [0.5, 0.0, 1e308, 5e-324, float("nan"), float("inf")]
NAMES = ["", "bag", "Bag", "state", "tick", "rowid", "game_object", "game_object_id", "select"]
NAMES += ["bag_history", "entitydb_world", "sqlite_x", "pg_x", "xmin", "é", "x" * 70, 'a"b', "a'b"]
NAMES += ["a:b", "%s", "\0", "\ud800", "enum", "entity", "list", "bytes", "float", "bool", "str"]
NAMES += ["event", "resource", "component", "entities", "watch", "cascade", "remove", "added"]
VALUES = [*NUMBERS, *NAMES, None, True, False, [], {}, [[]], ["x"], ["x", "x"], {"\ud800": "\0"}]
PIECES = [*map(str, NUMBERS), *NAMES, *",;\t|\"'\n\r .#=-_\\[]{}:e\ufeff\u2028\xa0\x1b\udcff²٣"]
PIECES += ["None", "null", "NaN", "1e999", "9" * 5000, "[" * 3000, "\\u0000", "\\ud800", "Total"]
ENCODINGS = [*["utf-8"] * 20, "utf-8-sig", "utf-16", "utf-16-be", "utf-32", "cp1252", "cp1251"]
NAMED_ENCODINGS = [*ENCODINGS[-6:], "utf-7", "idna", "punycode", "unicode_escape", "shift_jis"]
NAMED_ENCODINGS += ["iso2022_jp", "hex", "undefined", "\udcff"]
MOST_CPU_SECONDS = 10


def damaged_text(rng, text):
    tokens = re.findall(r"\w+|\W", text) or [""]
    for _ in range(rng.choice([1, 1, 1, 2, 3, 8])):
        start = rng.randrange(len(tokens) + 1)
        new = rng.choice([rng.choice(PIECES), rng.choice(PIECES), "", *rng.sample(text, 1)])
        if rng.random() < 0.2:
            new = "".join(tokens[start : start + rng.randint(1, 30)]) * rng.choice([2, 2, 300])
        tokens[start : start + rng.choice([0, 1, 1, 1, 4])] = [new[:100_000]]
    return "".join(tokens)


def damaged_json(rng, text):
    """Change values and keys but keep each line JSON, to get past the parser."""
    lines = [json.loads(line) for line in text.splitlines()]
    for _ in range(rng.choice([1, 1, 2, 3])):
        slots = list(_slots(lines))
        (holder, key), (other, other_key) = rng.choices(slots, k=2)
        chance = rng.random()
        if chance < 0.1:
            del holder[key]
        elif chance < 0.2 and isinstance(holder, dict):
            holder[rng.choice([*NAMES, str(other_key)])] = rng.choice([holder[key], True, ["x"]])
        elif chance < 0.3:
            holder[key] = json.loads(json.dumps(other[other_key]))
        else:
            alike = [value for value in VALUES if type(value) is type(holder[key])]
            holder[key] = json.loads(json.dumps(rng.choice(rng.choice([VALUES, alike or VALUES]))))
    return "".join(json.dumps(line) + "\n" for line in lines)


def _slots(holder):
    for key in holder if isinstance(holder, dict) else range(len(holder)):
        yield holder, key
        if isinstance(holder[key], dict | list):
            yield from _slots(holder[key])


def renamed(rng, text):
    """Change one name wherever it stands, so that the file still agrees with itself."""
    return text.replace(rng.choice(re.findall(r'"\w+"', text)), json.dumps(rng.choice(NAMES)))


def encoded(rng, text):
    data = bytearray(text.encode(rng.choice(ENCODINGS), "replace"))
    if data and rng.random() < 0.1:
        start = rng.randrange(len(data))
        data[start : start + rng.choice([0, 1, len(data)])] = rng.randbytes(rng.randint(0, 3))
    return data


class Fuzzer:
    """Each of `csv`, `snapshot` and `set` tries one input, and says whether it was accepted."""

    def __init__(self, folder, new_target):
        self.game, self.file = folder / "game.py", folder / "input"
        self.new_target, self.save = new_target, None
        self.game.write_text(GAME, encoding="utf-8")
        self._start()
        self.exported = self.before

    def _contents(self):
        """Give the save as a snapshot, which has its types, its rows and its next id."""
        file = self.file.with_name("contents.jsonl")
        succeeds("export", self.save, file)
        return file.read_text(encoding="utf-8")

    def _start(self):
        self.save, self.accepted = self.new_target(), 0
        succeeds("run", self.game, self.save, "--ticks=0")
        self.before = self._contents()

    def _on_save(self, *arguments):
        accepted = handled(*arguments)
        after = self._contents()
        assert accepted or after == self.before, "a refusal changed the save"
        self.before, self.accepted = after, self.accepted + accepted
        if self.accepted > 50:
            self._start()
        return accepted

    def csv(self, rng):
        self.file.write_bytes(encoded(rng, damaged_text(rng, rng.choice(SHEETS))))
        options = [f"--game={self.game}", "--decimal=comma", f"--ignore={rng.choice(NAMES)}"]
        options.append(f"--encoding={rng.choice(NAMED_ENCODINGS)}")
        chosen = [option for option in options if rng.random() < 0.1]
        return self._on_save("import", self.save, self.file, *chosen)

    def snapshot(self, rng):
        damage = rng.choice([damaged_text, damaged_json, damaged_json, renamed])
        self.file.write_bytes(encoded(rng, damage(rng, self.exported)))
        file, target = self.file.replace(self.file.with_suffix(".jsonl")), self.new_target()
        if not handled("import", target, file):
            assert not opens(target), "a refusal left a save"
            return False
        file.unlink()
        assert handled("info", target) and handled("export", target, file)
        handled("run", self.game, target, "--ticks=1")
        return True

    def set(self, rng):
        field, _, value = rng.choice(SETTINGS).partition("=")
        setting = f"Rules.{field}={damaged_text(rng, value)}"
        if rng.random() < 0.2:
            setting = damaged_text(rng, setting)
        if rng.random() < 0.3:  # a sweep lists values; this one is refused once it has read them
            handled("sweep", self.game, ":memory:", "--ticks=0", f"--set={setting}")
        return self._on_save("run", self.game, self.save, "--ticks=0", f"--set={setting}")


def handled(*arguments):
    """Run a command, which must succeed or else give one message, and say which it did."""
    with _time_limit():
        result = invoke(*arguments)
    assert "Traceback" not in result.stderr, result.stderr
    assert result.exit_code == 0 or "Error: " in result.stderr, result.stderr
    return result.exit_code == 0


@contextmanager
def _time_limit():
    def stop(_number, _frame):
        raise AssertionError("the command hangs")

    before = signal.signal(signal.SIGVTALRM, stop)
    signal.setitimer(signal.ITIMER_VIRTUAL, MOST_CPU_SECONDS)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, before)


def opens(target):
    try:
        World.open(target).close()
    except SaveError:
        return False
    return True


def main(reader, seconds, first_seed=0):
    counts, started = Counter(), time.monotonic()
    seed = int(first_seed)
    while time.monotonic() - started < float(seconds):
        folder = Path(tempfile.mkdtemp())
        fuzzer = Fuzzer(folder, lambda f=folder: str(f / f"{random.getrandbits(64)}.db"))
        for seed in range(seed + 1, seed + 201):  # noqa: B020
            try:
                accepted = getattr(fuzzer, reader)(random.Random(seed))
                counts["accepted" if accepted else "refused"] += 1
            except Exception:
                counts["faults"] += 1
                print(f"Seed {seed}: {traceback.format_exc(-4)[-1500:]}", flush=True)
        shutil.rmtree(folder)
    print(dict(counts), f"{time.monotonic() - started:.0f} s, {time.process_time():.0f} s of CPU")


if __name__ == "__main__":
    main(*sys.argv[1:])
