"""The contract of probe kinds, checked for every registered kind with its default keys."""

import json

import numpy as np
import pandas as pd
import pytest
from jsonschema import Draft202012Validator

from tests.support.languages import (
    build_first_split_items,
    make_dataset,
    make_regular_dataset,
    plan_languages,
)
from wuglab.definition.json_schema import build_study_schema
from wuglab.definition.study import SPLIT_SET_NAMES, Probe, Study
from wuglab.errors import InputError
from wuglab.probes.registry import PROBE_KINDS
from wuglab.score.runs import RunKey
from wuglab.score.scoring import score_run

_ROWS = make_regular_dataset(200).rows
DATASET = make_dataset("toy", lemma=_ROWS["lemma"], form=_ROWS["form"], features="PL")
WORDS = make_dataset("words", lemma=[*DATASET.rows["lemma"][:2], "wugap"])


@pytest.fixture(params=PROBE_KINDS)
def kind(request):
    return PROBE_KINDS[request.param]


def get_default_keys(kind):
    return kind.keys_model().model_dump(mode="json")


def plan_probe(kind, **probe_keys):
    probe = {"dataset": "words", "kind": kind.name, **probe_keys}
    return plan_languages(
        DATASET, WORDS, toy={"dataset": "toy", "splits": {"count": 1}, "probes": {"p": probe}}
    )


def test_study_with_all_keys_matches_schema_and_round_trips(kind):
    study = plan_probe(kind, **get_default_keys(kind)).study
    document = json.loads(json.dumps(study.to_document()))
    Draft202012Validator(build_study_schema()).validate(document)
    assert document["languages"]["toy"]["probes"]["p"] == {
        "dataset": "words",
        "kind": kind.name,
        **get_default_keys(kind),
    }
    assert Study.parse_input(document) == study


@pytest.mark.parametrize(
    ("declaring_kind", "key"),
    [(kind, key) for kind in PROBE_KINDS.values() for key in kind.keys_model.model_fields],
    ids=lambda value: getattr(value, "name", value),
)
def test_key_is_accepted_only_by_kinds_that_declare_it(kind, declaring_kind, key):
    document = {"dataset": "words", "kind": kind.name, key: get_default_keys(declaring_kind)[key]}
    if key in kind.keys_model.model_fields:
        assert key in Probe.parse_input(document).model_fields_set
    else:
        with pytest.raises(InputError, match=f"`{key}` needs `kind: "):
            Probe.parse_input(document)


def test_probe_has_the_defaults_that_the_kind_declares(kind):
    probe = Probe.parse_input({"dataset": "words", "kind": kind.name})
    assert probe.model_dump(mode="json", include=set(kind.keys_model.model_fields)) == get_default_keys(kind)


def test_from_test_is_rejected_only_if_kind_requires_dataset(kind):
    document = {"from": "test", "features": "", "kind": kind.name}
    if kind.requires_dataset:
        with pytest.raises(InputError, match=f"`kind: {kind.name}`.* need a `dataset`"):
            Probe.parse_input(document)
    else:
        language = {"dataset": "toy", "probes": {"p": document}}
        counts = build_first_split_items(plan_languages(DATASET, toy=language), "toy")["set"].value_counts()
        assert counts["p"] == counts["test"]


def test_split_and_items_are_deterministic(kind):
    first_plan, second_plan = plan_probe(kind), plan_probe(kind)
    assert first_plan.splits["toy"][0].to_bytes() == second_plan.splits["toy"][0].to_bytes()
    pd.testing.assert_frame_equal(
        build_first_split_items(first_plan, "toy"), build_first_split_items(second_plan, "toy")
    )


def test_exactly_the_held_out_rows_and_controls_are_in_no_set(kind):
    plan = plan_probe(kind)
    language, [split] = plan.languages["toy"], plan.splits["toy"]
    held_out_mask = kind.compute_held_out_mask("p", language.definition.probes["p"], language)
    assert (held_out_mask.dtype, held_out_mask.shape) == (bool, (len(DATASET.rows),))
    control_indices = {row_index for row_index, _ in split.controls.get("p", [])}
    assert set(np.flatnonzero(split.set_codes == 0)) == {*np.flatnonzero(held_out_mask), *control_indices}


def test_items_include_every_word_and_control(kind):
    plan = plan_probe(kind)
    items = build_first_split_items(plan, "toy")
    assert list(items.query("set == 'p'")["lemma"]) == list(WORDS.rows["lemma"])
    control_items = items[items["control_for"] != ""]
    assert set(zip(control_items["lemma"], control_items["control_for"], strict=True)) == {
        (DATASET.rows["lemma"][row_index], WORDS.rows["lemma"][word_index])
        for row_index, word_index in plan.splits["toy"][0].controls.get("p", [])
    }
    assert not items.isna().any(axis=None)


def test_features_key_applies_to_all_sets_of_the_probe(kind):
    items = build_first_split_items(plan_probe(kind, features="PL"), "toy")
    assert set(items["input_features"][~items["set"].isin(SPLIT_SET_NAMES)]) == {"PL"}


def test_every_item_is_scored(kind):
    plan = plan_probe(kind)
    items = build_first_split_items(plan, "toy")
    hypotheses = pd.DataFrame(
        {"item": items["item"], "rank": 1, "form": items["lemma"] + "s", "log_prob": -1.0, "marks": ""}
    )
    key = RunKey(language="toy", architecture="a", split=1, seed=1)
    predictions = score_run(plan.languages["toy"], plan.splits["toy"][0], key, items, hypotheses).predictions
    columns = ["item", "set", "lemma"]
    assert predictions[columns].to_numpy().tolist() == items[columns].to_numpy().tolist()
    assert list(predictions["prediction"]) == list(hypotheses["form"])
