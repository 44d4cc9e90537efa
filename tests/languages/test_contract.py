"""The contract that every registered language satisfies."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

import wuglab.languages
from tests.support.builtin_datasets import load_builtin_dataset
from wuglab.dataset.bundled import load_bundled_metadata
from wuglab.dataset.dataset import Dataset
from wuglab.dataset.sources import PATH_CHARACTERS
from wuglab.dataset.tables import read_table, write_table
from wuglab.languages.registry import BUNDLED_DATASET_NAMES, DOWNLOADABLE_DATASET_NAMES, DOWNLOADS, LANGUAGES

LANGUAGES_DIRECTORY = Path(wuglab.languages.__file__).parent
DATASET_NAMES = [name for language in LANGUAGES for name in language.dataset_names]

parametrize_languages = pytest.mark.parametrize("language", LANGUAGES, ids=lambda language: language.name)


def test_every_language_directory_is_registered_once():
    directory_names = [path.parent.name for path in LANGUAGES_DIRECTORY.glob("*/__init__.py")]
    assert sorted(language.name for language in LANGUAGES) == sorted(directory_names)


def test_registry_lists_every_dataset_once():
    assert sorted([*BUNDLED_DATASET_NAMES, *DOWNLOADABLE_DATASET_NAMES]) == sorted(DATASET_NAMES)


def test_registry_does_not_import_pandas():
    script = "import sys, wuglab.languages.registry; print('pandas' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "False\n"


@parametrize_languages
def test_directory_contains_exactly_the_declared_datasets(language):
    assert language.dataset_names
    expected = {f"{name}.yaml" for name in language.dataset_names}
    expected |= {f"{name}.tsv" for name in language.bundled_dataset_names}
    assert {
        path.name for path in language.directory.iterdir() if path.name.endswith((".tsv", ".yaml"))
    } == expected


@pytest.mark.parametrize("name", DATASET_NAMES)
def test_dataset_name_cannot_be_parsed_as_path(name):
    assert PATH_CHARACTERS.isdisjoint(name)


@pytest.mark.parametrize("name", DATASET_NAMES)
def test_metadata_has_provenance_and_class_scheme(name):
    metadata = load_bundled_metadata(name)
    required_fields = ("description", "source", "licence", "citation", "classes")
    assert [field for field in required_fields if not getattr(metadata, field)] == []


@pytest.mark.parametrize("name", BUNDLED_DATASET_NAMES)
def test_bundled_table_is_credited_in_licence_notice(name):
    notices = "".join(path.read_text(encoding="utf-8") for path in LANGUAGES_DIRECTORY.rglob("NOTICE.md"))
    assert re.search(rf"[`/]{re.escape(name)}\.tsv`", notices)


@pytest.mark.parametrize("name", DOWNLOADABLE_DATASET_NAMES)
def test_download_is_pinned_by_commit_and_hash(name):
    assert re.fullmatch("https://.+/[0-9a-f]{40}/.+", DOWNLOADS[name].url)
    assert re.fullmatch("[0-9a-f]{64}", DOWNLOADS[name].sha256)


@pytest.mark.parametrize("name", DATASET_NAMES)
def test_every_lemma_has_one_family(name):
    rows = load_builtin_dataset(name).rows
    assert set(rows.groupby("lemma")["family"].nunique()) == {1}


@pytest.mark.parametrize("name", DATASET_NAMES)
def test_dataset_id_is_unchanged_by_tsv_round_trip(name):
    dataset = load_builtin_dataset(name)
    rows = read_table(write_table(dataset.rows).encode(), name=name)
    assert Dataset.from_table(name, rows, dataset.metadata).id == dataset.id
