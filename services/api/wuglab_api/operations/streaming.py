"""Encoding files in chunks, so that a download never has to fit in memory."""

import io
import itertools
import zipfile
from collections.abc import Iterator
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from wuglab.dataset.safe_csv import encode_safe_csv


class _ChunkBuffer(io.RawIOBase):
    """A write-only, unseekable stream whose content is consumed incrementally."""

    def __init__(self) -> None:
        self._chunks: list[bytes] = []

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        self._chunks.append(bytes(data))
        return len(self._chunks[-1])

    def pop_content(self) -> bytes:
        """Return the bytes written since the previous call."""
        chunks, self._chunks = self._chunks, []
        return b"".join(chunks)


def encode_csv_chunks(tables: Iterator[pa.Table]) -> Iterator[bytes]:
    return (encode_safe_csv(table, header=index == 0) for index, table in enumerate(tables))


def encode_parquet_chunks(tables: Iterator[pa.Table]) -> Iterator[bytes]:
    """Yield one Parquet file in chunks. `tables` must be non-empty and share a schema."""
    first_table = next(tables)
    with pq.ParquetWriter(buffer := _ChunkBuffer(), first_table.schema, compression="zstd") as writer:
        for table in itertools.chain([first_table], tables):
            writer.write_table(table)
            yield buffer.pop_content()
    yield buffer.pop_content()


def encode_zip_chunks(files: Iterator[tuple[str, bytes]]) -> Iterator[bytes]:
    """Yield one zip archive in chunks. `files` are pairs of a filename and its content."""
    with zipfile.ZipFile(buffer := _ChunkBuffer(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for filename, content in files:
            archive.writestr(filename, content)
            yield buffer.pop_content()
    yield buffer.pop_content()
