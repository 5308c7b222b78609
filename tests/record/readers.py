"""Reads a table as a user of each library would, and prints its columns as JSON if they all agree."""

import json
import sys
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow.parquet as pq


def plain(value):
    if isinstance(value, dict):
        return {key: plain(part) for key, part in value.items()}
    if isinstance(value, (list, tuple, np.ndarray)):
        return [plain(item) for item in value]
    if pd.isna(value):
        return None
    return value.item() if isinstance(value, np.generic) else value


table = sys.argv[1]
schemas = [pq.read_schema(part) for part in Path(table).iterdir()]
assert all(schema.equals(schemas[0], check_metadata=True) for schema in schemas), schemas

columns = pq.read_table(table).to_pydict()
result = duckdb.sql(f"FROM '{table}/*.parquet'")
for reader, found in {
    "pandas": pd.read_parquet(table).to_dict("list"),
    "polars": pl.read_parquet(table).to_dict(as_series=False),
    "DuckDB": dict(zip(result.columns, zip(*result.fetchall()))),
}.items():
    assert plain(found) == columns, f"{reader} reads\n{plain(found)}\nand pyarrow\n{columns}"
print(json.dumps(columns))
