import pytest

from tests.support.languages import make_study
from wuglab.dataset.bundled import load_bundled_dataset
from wuglab.definition.references import replace_dataset_names
from wuglab.errors import InputError


def test_unknown_dataset_error_has_key_path():
    with pytest.raises(InputError, match=r"languages\.toy\.dataset: unknown bundled dataset 'toy'"):
        replace_dataset_names(make_study(), lambda name: load_bundled_dataset(name).id)
