"""Serialising tables as Parquet, the format in which Postgres stores them."""

import io

import pandas as pd
import pyarrow as pa


def to_arrow_table(table: pd.DataFrame) -> pa.Table:
    return pa.Table.from_pandas(table, preserve_index=False).replace_schema_metadata()


def dump_parquet(table: pd.DataFrame) -> bytes:
    return table.to_parquet(index=False, compression="zstd")


def load_parquet(data: bytes) -> pd.DataFrame:
    return pd.read_parquet(io.BytesIO(data), use_threads=False)
