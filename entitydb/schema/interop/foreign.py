"""Take NumPy's and pandas' values as Python's.

Neither library is imported: a program that holds one of their values has loaded it already.
"""

import sys
from typing import Any

PYTHONS_OWN = frozenset({int, float, bool, str, bytes, list, dict, tuple, type(None)})
# At a finer resolution than Python's, NumPy would give a bare count of nanoseconds.
_MICROSECONDS = {"M": "datetime64[us]", "m": "timedelta64[us]"}


def native(value: Any) -> Any:
    """Give Python's form of a NumPy or pandas value, and any other value as it is.

    An array, a series or an index becomes a list, a data frame a list of rows, and `pd.NA` None.
    """
    if type(value) in PYTHONS_OWN or (numpy := sys.modules.get("numpy")) is None:
        return value
    if isinstance(value, numpy.floating):
        return float(value)  # tolist() would keep a long double
    if isinstance(value, (numpy.generic, numpy.ndarray)):
        unit = _MICROSECONDS.get(value.dtype.kind)
        return value.astype(unit).tolist() if unit else value.tolist()
    if (pandas := sys.modules.get("pandas")) is None:
        return value
    if value is pandas.NA or value is pandas.NaT:
        return None
    if isinstance(value, (pandas.Series, pandas.Index, pandas.api.extensions.ExtensionArray)):
        return [native(item) for item in value]
    if isinstance(value, pandas.DataFrame):
        return [list(map(native, row)) for row in value.itertuples(index=False, name=None)]
    return value


def by_position(items: Any) -> Any:
    """Give what takes the subscripts 0 to `len(items) - 1`: in pandas, those would be labels."""
    if not hasattr(items, "iloc") or _is_numbered(items):
        return items
    return items.iloc


def _is_numbered(items: Any) -> bool:
    """Tell whether a series has the labels 0 to n - 1. Saved draws from one follow its labels."""
    labels = items.index
    if items.ndim != 1 or labels.dtype.kind not in "iuf" or not labels.is_unique:
        return False
    whole = labels.dtype.kind != "f" or (labels % 1 == 0).all()
    return bool(whole and labels.min() == 0 and labels.max() == len(labels) - 1)


def reorder(items: Any, order: list[int]) -> None:
    """Put the item from `order[i]` at `i`, in place. pandas' labels stay where they are."""
    if hasattr(items, "iloc") and items.ndim == 2:
        for place in range(items.shape[1]):  # by the column, so that each keeps its type
            items.isetitem(place, items.iloc[order, place].array)
    elif hasattr(items, "iloc"):
        places = items.index.argsort() if _is_numbered(items) else list(range(len(items)))
        items.iloc[places] = items.array[places][order]
    elif hasattr(items, "__array__") and hasattr(items, "ndim"):
        items[:] = items[order]  # a row of an array is a view, which a swap would overwrite
    else:
        for place, item in enumerate([items[source] for source in order]):
            items[place] = item
