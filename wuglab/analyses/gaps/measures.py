"""The measures on which gap words are compared, and which of them is a learner's primary one."""

from collections.abc import Callable

import numpy as np

from wuglab.analyses.gaps.records import GapMeasure
from wuglab.analysis.estimate import EstimateScale
from wuglab.analysis.prediction_rows import PredictionRows
from wuglab.analysis.ranks import FloatArray

GAP_MEASURES: dict[GapMeasure, Callable[[PredictionRows], FloatArray]] = {
    "confidence": lambda rows: np.exp(rows["log_prob"]),
    # The end symbol is scored too.
    "per_symbol": lambda rows: np.exp(rows["log_prob"] / (rows["prediction_length"] + 1)),
    "summed_over_stress": lambda rows: np.exp(rows["log_prob_unstressed"]),
    "unchanged": lambda rows: rows["unchanged"],
    "rule_confidence": lambda rows: rows["rule_confidence"],
    "abstention": lambda rows: rows.abstained.astype(float),
}


def get_measure_scale(measure: GapMeasure) -> EstimateScale:
    return "difference of shares" if measure in ("unchanged", "abstention") else "plain"


def list_measures(rows: PredictionRows) -> list[GapMeasure]:
    """Return the measures that are defined for `rows`. The first is the primary one, unless it is `unchanged`."""
    observations, architecture = rows.observations, rows.architecture
    is_probabilistic = architecture in observations.probabilistic_architectures
    is_defined: dict[GapMeasure, bool] = {
        "summed_over_stress": rows.has_beam and observations.language.classifier.has_stress,
        "confidence": is_probabilistic,
        "abstention": architecture in observations.gap_signalling_architectures,
        "rule_confidence": architecture in observations.rule_based_architectures,
        "per_symbol": is_probabilistic,
        "unchanged": True,
    }
    return [measure for measure in is_defined if is_defined[measure]]


def get_correctness(rows: PredictionRows) -> FloatArray:
    """Return 1 where the prediction is right, stress apart, and 0 where it is wrong."""
    return rows["correct_unstressed" if rows.observations.language.classifier.has_stress else "correct"]
