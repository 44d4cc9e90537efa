"""Access to the datasets of the built-in languages, and to the mirror of reference data."""

import os
from pathlib import Path

import pytest

from wuglab.dataset.bundled import load_bundled_dataset, load_bundled_metadata
from wuglab.dataset.classes import Classifier
from wuglab.dataset.downloads import DATA_MIRROR_VARIABLE, download_dataset
from wuglab.languages.registry import DOWNLOADS


def require_data_mirror():
    """Return the mirror directory, or skip the test if none is configured."""
    if not (mirror_directory := os.environ.get(DATA_MIRROR_VARIABLE)):
        pytest.skip(f"{DATA_MIRROR_VARIABLE} is not set")
    return Path(mirror_directory)


def load_builtin_dataset(name):
    """Return the bundled or downloadable dataset `name`, without network access."""
    if name not in DOWNLOADS:
        return load_bundled_dataset(name)
    assert (require_data_mirror() / DOWNLOADS[name].relative_path).is_file()
    return download_dataset(name)


def build_classifier(dataset_name):
    metadata = load_bundled_metadata(dataset_name)
    return Classifier(metadata.classes, metadata.symbols)
