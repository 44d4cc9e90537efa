from tests.support.languages import (
    build_first_split_items,
    make_dataset,
    make_regular_dataset,
    plan_languages,
)
from wuglab.dataset.bundled import load_bundled_dataset
from wuglab.definition.ready_studies import read_study, resolve_study_path
from wuglab.plan.planner import build_plan
from wuglab.split.items import build_items


def test_item_ids_are_consecutive_across_sets_and_independent_of_dataset_columns():
    words = make_dataset("words", lemma=["wug", "blick"], item=["x", "y"])
    language = {"dataset": "toy", "decode_train": 5, "probes": {"p": {"dataset": "words"}}}
    items = build_first_split_items(plan_languages(make_regular_dataset(), words, toy=language), "toy")
    assert list(items["item"]) == list(items.index) == list(range(5 + 6 + 6 + 2))
    assert list(items.query("set == 'p'")["own.item"]) == ["x", "y"]


def test_probe_from_test_replaces_only_input_features():
    probes = {"none": {"from": "test", "features": ""}}
    plan = plan_languages(de={"dataset": "de-plural", "splits": {"count": 1}, "probes": probes})
    items = build_first_split_items(plan, "de")
    test_items, probe_items = (items[items["set"] == name] for name in ("test", "none"))
    columns = ["lemma", "features", "golds"]
    assert probe_items[columns].to_numpy().tolist() == test_items[columns].to_numpy().tolist()
    assert set(probe_items["input_features"]) == {""}
    assert not probe_items["seen_features"].any()


def test_fixed_split_keeps_its_sets_even_if_they_overlap():
    plan = plan_languages(
        make_dataset("train", lemma=["a", "b"], form=["as", "bs"]),
        make_dataset("test", lemma=["b", "c"], form=["ben", ""]),
        toy={"dataset": {"train": "train", "test": "test"}},
    )
    items = build_first_split_items(plan, "toy")
    assert items[["set", "lemma", "golds", "seen_lemma"]].to_numpy().tolist() == [
        ["train", "a", ("as",), True],
        ["train", "b", ("bs",), True],
        ["test", "b", ("ben",), True],
        ["test", "c", (), False],
    ]


def test_quickstart_has_at_least_400_test_items_and_dev_items_except_with_folds():
    plan = build_plan(read_study(resolve_study_path("quickstart")), load_bundled_dataset)
    item_counts = [
        build_items(plan.languages[name], split)["set"]
        .value_counts()[["test"] if name == "russian" else ["dev", "test"]]
        .min()
        for name, splits in plan.splits.items()
        for split in splits
    ]
    assert min(item_counts) >= 400
