"""Check a type's unique keys, and a link's ends, after a change, now and at every recorded tick."""

from entitydb.errors import Clash, SchemaError
from entitydb.history.clashes import latest_clash, latest_dangling
from entitydb.schema.tables import ENDS, Table
from entitydb.storage import unique
from entitydb.storage.store import Store

_FORGET = (
    "Under the earlier code, step to a recorded tick that has no {}, and `forget` the ticks "
    "before it."
)


def check_keys(store: Store, table: Table) -> None:
    refusal = (
        f"{table.name} cannot be {'a Link' if table.link else 'unique'}, so nothing was changed."
    )
    try:
        unique.check_table(store, table)
    except Clash as clash:
        raise SchemaError(f"{refusal} {clash}") from None
    for key in table.keys:
        if past := latest_clash(store, table, key):
            (first, second), values = past.entities, unique.described(table, key, past.values)
            raise SchemaError(
                f"{refusal} At tick {past.tick}, entities {first} and {second} both had "
                f"{values}. {_FORGET.format('clash')}"
            )
    for end in ENDS if table.link else ():
        if loose := latest_dangling(store, table, end):
            raise SchemaError(
                f"{refusal} At tick {loose.tick}, the {end} of entity {loose.holder} was "
                f"{loose.missing}, which did not exist. {_FORGET.format('such end')}"
            )
