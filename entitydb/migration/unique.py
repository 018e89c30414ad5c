"""Check a type's unique keys after a change, now and at every recorded tick."""

from entitydb.errors import Clash, SchemaError
from entitydb.history.clashes import latest_clash
from entitydb.schema.tables import Table
from entitydb.storage import unique
from entitydb.storage.store import Store


def check_keys(store: Store, table: Table) -> None:
    try:
        unique.check_table(store, table)
    except Clash as clash:
        raise SchemaError(
            f"{table.name} cannot be unique, so nothing was changed. {clash}"
        ) from None
    for key in table.keys:
        if past := latest_clash(store, table, key):
            first, second = past.entities
            raise SchemaError(
                f"{table.name} cannot be unique, so nothing was changed. At tick {past.tick}, "
                f"entities {first} and {second} both had {unique.described(key, past.values)}. "
                "Under the earlier code, step to a recorded tick that has no clash, and `forget` "
                "the ticks before it."
            )
