"""Read the data of a library's object, in a form that equal objects share."""

import copyreg
import hashlib
from functools import cached_property
from typing import Any

import sqlalchemy as sa

_PICKLE_PROTOCOL = 4


def state_of(value: Any) -> list[Any]:
    """Give an object's data. Pickles of frames and arrays would also hold how they are laid out."""
    if isinstance(value, sa.Table):
        return [value.fullname, [(c.name, getattr(c.default, "arg", None)) for c in value.columns]]
    if isinstance(value, sa.ClauseElement):
        compiled = value.compile()
        return [str(compiled), compiled.params]
    classes = {(c.__module__.partition(".")[0], c.__name__) for c in type(value).__mro__}
    if ("pandas", "DataFrame") in classes:
        return [value.columns, value.index, value.attrs, [column for _, column in value.items()]]
    if ("pandas", "Series") in classes:
        return [value.name, value.index, *_pandas_values(value)]
    if ("pandas", "Index") in classes:
        return [list(value.names), *_pandas_values(value)]
    if ("polars", "DataFrame") in classes:
        return list(value.get_columns())
    if ("polars", "Series") in classes:
        return [value.name, str(value.dtype), value.to_list()]
    if ("numpy", "MaskedArray") in classes:
        return [value.tolist(), value.data]
    if ("numpy", "ndarray") in classes or ("numpy", "generic") in classes:
        # Objects are addresses, and records and long doubles may have padding.
        plain = value.dtype.kind in "biufmM" and value.dtype.itemsize <= 8
        items = hashlib.sha256(value.tobytes()).digest() if plain else value.tolist()
        return [str(value.dtype), value.shape, items]
    return _pickled_state(value)


def _pandas_values(values: Any) -> list[Any]:
    categories = getattr(values.dtype, "categories", None)
    return [str(values.dtype), categories, values.to_numpy()]


def _pickled_state(value: Any) -> list[Any]:
    """Give what `pickle` would save of an object, but not its caches."""
    reduce = copyreg.dispatch_table.get(type(value))
    reduced = reduce(value) if reduce else value.__reduce_ex__(_PICKLE_PROTOCOL)
    if isinstance(reduced, str):
        return [reduced]
    _, arguments, state, items, pairs = (*reduced, None, None, None)[:5]
    if isinstance(state, dict):
        state = {name: state[name] for name in sorted(state) if not _is_cache(value, name)}
    return [arguments, state, list(items or ()), list(pairs or ())]


def _is_cache(owner: object, name: str) -> bool:
    if name == "__networkx_cache__":
        return True
    return isinstance(getattr(type(owner), name, None), cached_property)
