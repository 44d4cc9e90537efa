"""A study's stored splits, and their export for outside models."""

from collections.abc import Iterator
from functools import cache

import pandas as pd

from wuglab.dataset.parquet import to_arrow_table
from wuglab.errors import InputError
from wuglab.score.outside.split_export import build_split_export, iter_split_export_files, make_file_stems
from wuglab.split.language_data import LanguageData
from wuglab.split.splits import Split
from wuglab_api.operations.run_filters import expand_language_name
from wuglab_api.operations.services import Services
from wuglab_api.operations.streaming import encode_parquet_chunks, encode_zip_chunks
from wuglab_api.operations.studies import load_resolved_definition
from wuglab_db import studies


class SplitLoader:
    """Loads the splits of one study, and caches the data of its languages."""

    def __init__(self, services: Services, study_id: int) -> None:
        self._services = services
        self._study_id = study_id
        self.definition = load_resolved_definition(services, study_id)
        self.language_definitions = self.definition.expanded_languages
        self.load_language = cache(self._load_language)

    def _load_language(self, language: str) -> LanguageData:
        return LanguageData(
            language,
            self.language_definitions[language],
            self.definition.seed,
            self._services.catalogue.load_dataset,
        )

    def load_split(self, language: str, split_number: int) -> Split:
        with self._services.database.begin_transaction() as tx:
            return Split.from_bytes(studies.get_split_content(tx, self._study_id, language, split_number))


def _iter_export_tables(
    loader: SplitLoader, language: str | None, split_number: int | None
) -> Iterator[pd.DataFrame]:
    """Return a table for each split that matches `language` and `split_number`, where None matches all.

    This is not a generator, so that it raises `InputError` before the response starts.
    """
    names = (
        loader.language_definitions if language is None else expand_language_name(loader.definition, language)
    )
    split_counts = {name: loader.language_definitions[name].split_count for name in names}
    split_keys = [
        (name, number)
        for name, split_count in split_counts.items()
        for number in range(1, split_count + 1)
        if split_number in (None, number)
    ]
    if not split_keys:
        raise InputError(f"split: there are only {max(split_counts.values())}")
    return (
        build_split_export(loader.load_language(name), loader.load_split(name, number))
        for name, number in split_keys
    )


def stream_splits_zip(
    services: Services, study_id: int, *, language: str | None, split_number: int | None
) -> Iterator[bytes]:
    """Return the chunks of a zip archive with the matching splits as SIGMORPHON files."""
    loader = SplitLoader(services, study_id)
    tables = _iter_export_tables(loader, language, split_number)
    stems = make_file_stems(loader.language_definitions)
    return encode_zip_chunks(
        file
        for table in tables
        for file in iter_split_export_files(table, f"{stems[table['language'][0]]}-{table['split'][0]}")
    )


def stream_splits_parquet(
    services: Services, study_id: int, *, language: str | None, split_number: int | None
) -> Iterator[bytes]:
    """Return the chunks of a Parquet file with the rows of the matching splits."""
    tables = _iter_export_tables(SplitLoader(services, study_id), language, split_number)
    return encode_parquet_chunks(map(to_arrow_table, tables))
