"""Loading the datasets that are bundled in `wuglab.languages`."""

from functools import cache

import yaml

from wuglab.dataset.dataset import Dataset
from wuglab.dataset.metadata import About
from wuglab.dataset.tables import read_table
from wuglab.errors import InputError, format_unknown_name
from wuglab.languages.registry import BUNDLED_DATASET_NAMES, get_metadata_path, get_table_path


@cache
def load_bundled_metadata(name: str) -> About:
    """Return the metadata of the bundled or downloadable dataset `name`."""
    document = yaml.safe_load(get_metadata_path(name).read_bytes())
    # A string names another dataset, whose class scheme is shared.
    if isinstance(document.get("classes"), str):
        document["classes"] = load_bundled_metadata(document["classes"]).classes
    return About.parse_input(document)


@cache
def load_bundled_dataset(name: str) -> Dataset:
    if name not in BUNDLED_DATASET_NAMES:
        raise InputError(format_unknown_name("bundled dataset", name, BUNDLED_DATASET_NAMES))
    rows = read_table(get_table_path(name).read_bytes(), name=name)
    return Dataset.from_table(name, rows, load_bundled_metadata(name))
