"""Digest what decides a game's course, so that the runs of two versions are never mixed.

It follows the systems and `setup` into the functions, classes and values that they name. So the
rest of their file may change freely, and so may comments, docstrings and render systems.
"""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from entitydb.app import App, Definition, definition_of, schedule_of
from entitydb.migration.upgrading import revision_ids
from entitydb.schema.interop.notebook import latest
from entitydb.sweeps.contents import Contents, Opaque
from entitydb.sweeps.outline import Outline, attributes_of

Digests = dict[str, str]  # one for each part of the game, by what a message calls it
TOO_DEEP = "too deep"


@dataclass(frozen=True)
class Fingerprint:
    """A game's digests. A world of the first release has only the `outlines`."""

    outlines: Digests
    contents: Digests | None
    opaque: list[Opaque]

    def to_json(self) -> str:
        return json.dumps([self.outlines, self.contents, self.opaque])

    @staticmethod
    def from_json(text: str) -> "Fingerprint":
        noted = json.loads(text)
        if isinstance(noted, dict):
            return Fingerprint(noted, None, [])
        outlines, contents, opaque = noted
        return Fingerprint(outlines, contents, [Opaque(*pair) for pair in opaque])

    def changes_since(self, old: "Fingerprint") -> list[str]:
        """Name the parts that are sure to differ."""
        if old.contents is None or self.contents is None:
            return _differing(old.outlines, self.outlines)
        return _differing(old.contents, self.contents)

    def doubts_since(self, old: "Fingerprint") -> list[str]:
        """Name what cannot be shown to be the same."""
        doubts = [item.name for item in self.opaque if item.digest is None]
        if old.contents is None:
            unnoted = _differing(self.outlines, self.contents or {})
            doubts += [f"the objects that {part} reads" for part in unnoted]
        return list(dict.fromkeys(doubts + self.unlike(old)))

    def unlike(self, other: "Fingerprint") -> list[str]:
        """Name the opaque objects whose state differs, which need not mean a change."""
        others = dict(enumerate(other.opaque))
        names = (item.name for place, item in enumerate(self.opaque) if item != others.get(place))
        return list(dict.fromkeys(names))


def fingerprint(app: App) -> Fingerprint:
    systems = [rule.system for rule in schedule_of(app) if not rule.system.renders]
    definition = definition_of(app)
    setup = latest(definition.setup)
    packages = packages_of([setup, *(system.function for system in systems)])
    parts: dict[str, object] = {t.label: t.cls for t in definition.tables if t.public}
    parts |= {f"the system {system.name}": system for system in systems}
    parts |= {
        "setup": setup,
        "the order of systems": [system.name for system in systems],
        "dt": definition.dt,
        "the revisions": revision_ids(definition.migrations),
    }
    walk = Contents(packages)
    outlines = _digests(Outline(packages), definition, parts)
    contents = _digests(walk, definition, parts)
    deep = [part for part, digest in contents.items() if digest == TOO_DEEP]
    unread = [Opaque(f"{part}, whose objects are nested too deeply", None) for part in deep]
    return Fingerprint(outlines, contents, walk.opaque + unread)


def packages_of(functions: Iterable[object]) -> set[str]:
    """Name the packages that some functions come from, whose code then counts as the game's."""
    owners = (getattr(function, "__module__", None) for function in functions)
    return {owner.partition(".")[0] for owner in owners if owner}


def listed(names: list[str]) -> str:
    """Name the first few."""
    more = f" and {len(names) - 3} more" if len(names) > 3 else ""
    return ", ".join(names[:3]) + more


def _digests(walk: Outline, definition: Definition, parts: dict[str, object]) -> Digests:
    resources = definition.resources.items()
    starting = [(table.name, walk.digest(attributes_of(value))) for table, value in resources]
    return digest_each(walk, parts | {"the starting resources": sorted(starting)})


def digest_each(walk: Outline, parts: Mapping[str, object]) -> Digests:
    digests = {}
    for name in sorted(parts):
        try:
            digests[name] = walk.digest(parts[name])
        except RecursionError:
            walk.forget()
            digests[name] = TOO_DEEP
    return digests


def _differing(old: Digests, new: Digests) -> list[str]:
    return [name for name in sorted(old | new) if old.get(name) != new.get(name)]
