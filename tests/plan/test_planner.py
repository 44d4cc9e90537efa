import pytest

from tests.support.languages import plan_languages
from wuglab.architectures import resolve_recipe
from wuglab.errors import InputError


def test_model_ids_depend_on_seed_but_not_on_split_count_or_language_name():
    def list_model_ids(language_name, split_count, seed=1):
        plan = plan_languages(
            seed=seed,
            architectures={"a": "lstm-quick", "b": "transformer-quick"},
            **{language_name: {"dataset": "de-plural", "splits": {"count": split_count}}},
        )
        return [run.model.id for run in plan.runs]

    assert list_model_ids("german", 2) == list_model_ids("deutsch", 3)[:4]
    assert not set(list_model_ids("german", 2)) & set(list_model_ids("german", 2, seed=2))


def test_stages_beyond_the_size_limit_are_rejected():
    large_architecture = {"preset": "transformer-quick", "options": {"hidden_size": 1600}}
    with pytest.raises(InputError, match=r"en\.evaluate_at: the stages would keep"):
        plan_languages(
            architectures={"a": large_architecture},
            en={"dataset": "en-past", "evaluate_at": [0.1, 0.2, 0.3, 0.4]},
        )


def test_stages_are_distinct_steps_before_the_last_and_absent_for_rule_learners():
    def get_stages(preset):
        return resolve_recipe(preset, {}, row_count=100, scale=1, evaluate_at=[1, 0.5, 0.0001, 0.5004]).stages

    assert (get_stages("lstm-quick"), get_stages("tolerance")) == ([1, 300], ())
