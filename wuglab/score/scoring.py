"""Scoring of a run: its rows of predictions.csv, nbest.csv and stages.csv."""

import dataclasses
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import numpy.typing as npt
import pandas as pd
from rapidfuzz.distance import Levenshtein

from wuglab.dataset.classes import Classifier
from wuglab.dataset.symbols import split_symbols
from wuglab.definition.class_scheme import OTHER_CLASS
from wuglab.probes.base import EXTRA_COLUMN_PREFIX
from wuglab.score.endings import EndingIndex
from wuglab.score.runs import ClassMass, RunKey, RunScore, RunSummary
from wuglab.split.language_data import LanguageData
from wuglab.split.splits import IndexArray, Split

PREDICTION_COLUMN_TYPES = {
    "language": "str",
    "architecture": "str",
    "split": "int64",
    "seed": "int64",
    "set": "str",
    "lemma": "str",
    "features": "str",
    "gold": "str",
    "prediction": "str",
    "log_prob": "float64",
    "correct": "boolean",
    "item": "int64",
    "input_features": "str",
    "golds": "str",
    "correct_unstressed": "boolean",
    "edit_distance": "Int64",
    "gold_class": "str",
    "predicted_class": "str",
    "gold_note": "str",
    "predicted_note": "str",
    "regularity": "str",
    "ending": "str",
    "ending_class": "str",
    "log_prob_unstressed": "float64",
    "rule_confidence": "float64",
    "prediction_length": "int64",
    "unchanged": "bool",
    "marks": "str",
    "family": "str",
    "control_for": "str",
    "weight": "float64",
    "seen_lemma": "bool",
    "seen_family": "bool",
    "seen_features": "bool",
}
"""The columns of predictions.csv that every study has, in order, with their dtypes."""

TOP1_ONLY_SETS = ("train", "dev")
"""The sets for which only the top-1 hypothesis is kept."""

ABSTAINED_MARK = "abstained"
"""The mark of an item for which a rule learner produced no form."""

_EVALUATION_COLUMNS = (
    *("gold", "golds", "correct", "correct_unstressed", "edit_distance", "gold_class", "gold_note"),
    *("regularity", "predicted_class", "predicted_note", "prediction_length", "unchanged"),
)
_STAGE_EVALUATION_COLUMNS = ("gold", "correct", "predicted_class", "regularity")


def get_abstention_mask(marks: pd.Series) -> npt.NDArray[np.bool_]:
    return marks.str.contains(ABSTAINED_MARK, regex=False).to_numpy(bool)


def get_prediction_column_name(name: str) -> str:
    """Return the name in predictions.csv of the dataset column `name`: prefixed if it would collide."""
    is_reserved = name in PREDICTION_COLUMN_TYPES or name.startswith(EXTRA_COLUMN_PREFIX)
    return EXTRA_COLUMN_PREFIX + name if is_reserved else name


def score_run(
    language: LanguageData, split: Split, key: RunKey, items: pd.DataFrame, hypotheses: pd.DataFrame
) -> RunScore:
    """Join `hypotheses` to `items` on the `item` column, and return the scores in order of item id.

    `items` is any subset of the rows of `build_items`, in any order. Each needs a hypothesis of rank 1, and
    hypotheses for other items are ignored. The summary's `candidates` is empty, for the caller to fill in.
    """
    items = items.sort_values("item", ignore_index=True)
    if "rule_confidence" not in hypotheses:
        hypotheses = hypotheses.assign(rule_confidence=np.nan)
    classifier = language.classifier
    top1 = _select_top1_hypotheses(hypotheses, items)
    forms = top1["form"].tolist()
    has_beam = ~items["set"].isin(TOP1_ONLY_SETS).to_numpy()
    nbest = _build_nbest_table(classifier, key, items[has_beam], hypotheses)
    prediction_indices = pd.Index(items["item"]).get_indexer(pd.Index(nbest["item"]))

    training_rows = language.get_training_rows(split)
    training_lemmas = training_rows["lemma"].tolist()
    training_classes = _classify_forms(classifier, training_lemmas, training_rows["form"].tolist())
    ending_index = EndingIndex(
        training_lemmas, training_rows["features"].tolist(), training_classes, language.symbols
    )
    endings = [
        ending_index.find_majority_class(lemma, features) if item_has_beam else ("", "")
        for lemma, features, item_has_beam in zip(
            items["lemma"].tolist(), items["input_features"].tolist(), has_beam, strict=True
        )
    ]

    evaluations = _evaluate_predictions(language, items, forms)
    for index in np.flatnonzero(get_abstention_mask(top1["marks"])):
        evaluations[index] |= {"predicted_class": OTHER_CLASS, "predicted_note": "", "edit_distance": None}
    columns: dict[str, Any] = {
        **{name: items[name] for name in PREDICTION_COLUMN_TYPES if name in items},
        **{name: [value] * len(items) for name, value in dataclasses.asdict(key).items()},
        **_collect_columns(evaluations, _EVALUATION_COLUMNS),
        "prediction": forms,
        **{name: top1[name].to_numpy() for name in ("log_prob", "rule_confidence", "marks")},
        "ending": [ending for ending, _ in endings],
        "ending_class": [class_name for _, class_name in endings],
        "log_prob_unstressed": _sum_over_stress_variants(classifier, forms, nbest, prediction_indices),
    }
    predictions = pd.DataFrame(
        {name: pd.Series(columns[name], dtype=dtype) for name, dtype in PREDICTION_COLUMN_TYPES.items()}
        | {
            get_prediction_column_name(name.removeprefix(EXTRA_COLUMN_PREFIX)): items[name]
            for name in items.columns
            if name.startswith(EXTRA_COLUMN_PREFIX)
        }
    )
    summary = RunSummary(
        training_classes=dict(Counter(training_classes)),
        class_mass=_compute_class_mass(nbest, prediction_indices),
        candidates={},
    )
    return RunScore(predictions=predictions, nbest=nbest, summary=summary)


def score_stages(
    language: LanguageData, key: RunKey, items: pd.DataFrame, hypotheses_by_step: Mapping[int, pd.DataFrame]
) -> pd.DataFrame:
    """Return a run's rows of stages.csv. Each step's hypotheses are joined to `items` as in `score_run`."""
    items = items.sort_values("item", ignore_index=True)
    stage_tables = []
    for step, hypotheses in hypotheses_by_step.items():
        top1 = _select_top1_hypotheses(hypotheses, items)
        evaluations = _evaluate_predictions(language, items, top1["form"].tolist())
        columns = {
            **dataclasses.asdict(key),
            "step": step,
            **{name: items[name] for name in ("set", "lemma", "features")},
            "prediction": top1["form"],
            "log_prob": top1["log_prob"],
            **_collect_columns(evaluations, _STAGE_EVALUATION_COLUMNS),
            "item": items["item"],
            "marks": top1["marks"],
        }
        stage_tables.append(_cast_columns(pd.DataFrame(columns)))
    return pd.concat(stage_tables, ignore_index=True)


def _select_top1_hypotheses(hypotheses: pd.DataFrame, items: pd.DataFrame) -> pd.DataFrame:
    """Return the hypothesis of rank 1 for each row of `items`. Raise `KeyError` if one has none."""
    return hypotheses[hypotheses["rank"] == 1].set_index("item").loc[items["item"]].set_axis(items.index)


def _cast_columns(table: pd.DataFrame) -> pd.DataFrame:
    return table.astype({name: dtype for name, dtype in PREDICTION_COLUMN_TYPES.items() if name in table})


def _collect_columns(rows: Sequence[Mapping[str, Any]], names: Sequence[str]) -> dict[str, list[Any]]:
    """Transpose `rows` into the columns `names`. An absent value is "" in a text column, else None."""
    defaults = {name: "" if PREDICTION_COLUMN_TYPES[name] == "str" else None for name in names}
    return {name: [row.get(name, default) for row in rows] for name, default in defaults.items()}


def _classify_forms(classifier: Classifier, lemmas: Sequence[str], forms: Sequence[str]) -> list[str]:
    return [classifier.classify_form(lemma, form).name for lemma, form in zip(lemmas, forms, strict=True)]


def _evaluate_predictions(
    language: LanguageData, items: pd.DataFrame, forms: Sequence[str]
) -> list[dict[str, Any]]:
    rows = zip(items["lemma"].tolist(), forms, items["golds"].tolist(), strict=True)
    return [_evaluate_prediction(language, lemma, form, golds) for lemma, form, golds in rows]


def _evaluate_prediction(
    language: LanguageData, lemma: str, form: str, golds: Sequence[str]
) -> dict[str, Any]:
    """Return the values of `_EVALUATION_COLUMNS` that apply. `gold` is the one of `golds` nearest to `form`."""
    classifier = language.classifier
    predicted_class, unstressed_form = classifier.classify_form(lemma, form), classifier.strip_stress(form)
    symbols = split_symbols(form, language.symbols)
    row: dict[str, Any] = {
        "predicted_class": predicted_class.name,
        "predicted_note": predicted_class.note,
        "prediction_length": len(symbols),
        "unchanged": unstressed_form == classifier.strip_stress(lemma),
    }
    if not len(golds):
        return row
    distances = [Levenshtein.distance(symbols, split_symbols(gold, language.symbols)) for gold in golds]
    gold_classes = [classifier.classify_form(lemma, gold) for gold in golds]
    nearest_index = distances.index(min(distances))
    row |= {
        "gold": golds[nearest_index],
        "golds": "|".join(golds),
        "correct": form in golds,
        "edit_distance": distances[nearest_index],
        "gold_class": gold_classes[nearest_index].name,
        "gold_note": gold_classes[nearest_index].note,
    }
    if classifier.has_stress:
        row["correct_unstressed"] = unstressed_form in map(classifier.strip_stress, golds)
    if classifier.regular_classes:
        is_regular = [gold_class.name in classifier.regular_classes for gold_class in gold_classes]
        row["regularity"] = "regular" if all(is_regular) else "both" if any(is_regular) else "irregular"
    return row


def _build_nbest_table(
    classifier: Classifier, key: RunKey, items: pd.DataFrame, hypotheses: pd.DataFrame
) -> pd.DataFrame:
    item_columns = items[["item", "set", "lemma", "features", "input_features"]]
    beams = hypotheses.merge(item_columns, on="item").sort_values(["item", "rank"], ignore_index=True)
    forms = beams["form"].tolist()
    classes = _classify_forms(classifier, beams["lemma"].tolist(), forms)
    columns = {
        **dataclasses.asdict(key),
        **{name: beams[name] for name in ("set", "lemma", "features")},
        "rank": beams["rank"].to_numpy(np.int64),
        "prediction": forms,
        **{name: beams[name] for name in ("log_prob", "item", "input_features")},
        "predicted_class": np.where(get_abstention_mask(beams["marks"]), OTHER_CLASS, classes),
        **{name: beams[name] for name in ("marks", "rule_confidence")},
    }
    return _cast_columns(pd.DataFrame(columns))


def _sum_over_stress_variants(
    classifier: Classifier, forms: Sequence[str], nbest: pd.DataFrame, prediction_indices: IndexArray
) -> pd.Series:
    """Return, for each of `forms`, the total log probability of the hypotheses equal to it but for stress.

    `prediction_indices` has the index into `forms` for each row of `nbest`.
    """
    totals = np.full(len(forms), -np.inf)
    if classifier.has_stress:
        unstressed_forms = [classifier.strip_stress(form) for form in forms]
        rows = zip(prediction_indices.tolist(), nbest["prediction"].tolist(), strict=True)
        is_variant = [classifier.strip_stress(form) == unstressed_forms[index] for index, form in rows]
        mask = np.array(is_variant, bool) & nbest["log_prob"].notna().to_numpy()
        np.logaddexp.at(totals, prediction_indices[mask], nbest["log_prob"].to_numpy()[mask])
    return pd.Series(np.where(np.isfinite(totals), totals.clip(max=0), np.nan))


def _compute_class_mass(nbest: pd.DataFrame, prediction_indices: IndexArray) -> ClassMass:
    """In a beam without probabilities, the class of the top-1 hypothesis has a share of 1."""
    relative_probabilities = np.exp(nbest["log_prob"] - nbest.groupby("item")["log_prob"].transform("max"))
    weights = pd.Series(relative_probabilities).fillna((nbest["rank"] == 1).astype(float))
    mass = weights.groupby([pd.Series(prediction_indices), nbest["predicted_class"]]).sum()
    shares = mass / mass.groupby(level=0).transform("sum")
    return {
        "item": shares.index.get_level_values(0).tolist(),
        "class": shares.index.get_level_values(1).tolist(),
        "share": shares.tolist(),
    }
