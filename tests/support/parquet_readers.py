"""Read a Parquet file with each of the libraries that users have."""

import uuid
from collections import Counter

import duckdb
import pandas as pd
import polars as pl


def with_pandas(path):
    frame = pd.read_parquet(path)
    columns = [[None if pd.isna(value) else value for value in frame[name]] for name in frame]
    return tuple(frame.columns), zip(*columns, strict=True)


def with_polars(path):
    frame = pl.read_parquet(path)
    return tuple(frame.columns), frame.rows()


def with_duckdb(path):
    table = duckdb.read_parquet(str(path))
    return tuple(table.columns), table.fetchall()


READERS = [with_pandas, with_polars, with_duckdb]


def same_rows(read, path, result):
    """Check a file against a query's result. Polars, which has no UUID type, gives its bytes."""

    def counted(rows):
        return Counter(tuple(v.bytes if isinstance(v, uuid.UUID) else v for v in r) for r in rows)

    names, rows = read(path)
    assert (names, counted(rows)) == (result.columns, counted(result)), read.__name__
