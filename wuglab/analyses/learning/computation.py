"""Computation of the points of learning curves."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from wuglab.analyses.learning.records import LearningPoint
from wuglab.analysis.fields import build_estimate_fields
from wuglab.analysis.observations import Observations
from wuglab.analysis.prediction_rows import PredictionRows
from wuglab.analysis.ranks import FloatArray
from wuglab.analysis.uncertainty import estimate_mean
from wuglab.split.splits import BoolArray


def compute_learning_by_size(observations: Observations, series: str) -> Iterator[LearningPoint]:
    for rows in _list_sets_with_gold(observations):
        yield from _iter_learning_points(
            rows, rows["correct"], _compute_regular_mask(observations, rows["predicted_class"]), series=series
        )


def compute_learning_by_step(observations: Observations, series: str) -> Iterator[LearningPoint]:
    """Yield points for each stage. A relapse is a regular form for an irregular item that was correct earlier."""
    stage_tables = [
        run.stages[["step", "correct", "predicted_class"]].assign(
            row=observations.get_row_indices(run, run.stages["item"])
        )
        for run in observations.runs
        if run.stages is not None
    ]
    if not stage_tables:
        return
    stages = pd.concat(stage_tables, ignore_index=True)
    for rows in _list_sets_with_gold(observations):
        was_correct = np.zeros(len(rows), bool)
        for step, step_rows in stages[stages["row"].isin(rows.index)].groupby("step"):
            stage = step_rows.set_index("row").loc[rows.index]
            correct = stage["correct"].to_numpy(float, na_value=np.nan)
            is_regular = _compute_regular_mask(observations, stage["predicted_class"])
            yield from _iter_learning_points(
                rows, correct, is_regular, is_regular & was_correct, series=series, step=step
            )
            was_correct |= correct == 1


def _list_sets_with_gold(observations: Observations) -> list[PredictionRows]:
    return [rows for rows in observations.rows_by_set.values() if rows.has_gold and not rows.is_control_set]


def _compute_regular_mask(observations: Observations, class_names: Any) -> BoolArray:
    return pd.Series(class_names).isin(observations.language.classifier.regular_classes).to_numpy()


def _iter_learning_points(
    rows: PredictionRows,
    correct: FloatArray,
    is_regular: BoolArray,
    is_relapse: BoolArray | None = None,
    **curve_fields: Any,
) -> Iterator[LearningPoint]:
    observations = rows.observations
    estimates = {"accuracy": estimate_mean(correct, rows.sample)}
    if (is_irregular := rows["regularity"] == "irregular").any():
        irregular_measures = {
            "irregular_accuracy": correct,
            "over_regularisation": is_regular,
            "relapse": is_relapse,
        }
        sample = rows.sample.scale_weights(is_irregular)
        estimates |= {
            name: estimate_mean(values, sample)
            for name, values in irregular_measures.items()
            if values is not None
        }
    for measure, estimate in estimates.items():
        yield LearningPoint.model_validate(
            rows.key_fields
            | curve_fields
            | {"measure": measure, "training_rows": observations.mean_training_row_count}
            | build_estimate_fields("mean", estimate)
        )
