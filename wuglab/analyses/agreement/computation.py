"""Computation of accuracy differences and agreement for each pair of architectures."""

from collections.abc import Iterator
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from wuglab.analyses.agreement.records import Correlation, Difference
from wuglab.analysis.corrections import apply_holm_correction
from wuglab.analysis.correlation import estimate_kappa, estimate_rank_correlation
from wuglab.analysis.fields import build_estimate_fields, build_test_fields
from wuglab.analysis.observations import Observations
from wuglab.analysis.prediction_rows import PredictionRows
from wuglab.analysis.uncertainty import estimate_mean

NO_PAIRED_RUNS_REASON = "no split and seed has finished for both"


def _iter_architecture_pairs(
    observations: Observations,
) -> Iterator[tuple[PredictionRows, PredictionRows, dict[str, Any]]]:
    """Yield the aligned rows of each pair of architectures on each set, with their record's key fields."""
    for set_name in dict.fromkeys(
        rows.set for rows in observations.evaluation_sets if not rows.is_control_set
    ):
        for first, second in combinations(observations.list_set_rows(set_name), 2):
            yield *first.pair_with(second), first.key_fields | {"against": second.architecture}


def compute_accuracy_differences(observations: Observations) -> list[Difference]:
    records = []
    for first, second, key_fields in _iter_architecture_pairs(observations):
        if observations.rows_by_set[first.architecture, first.set].has_gold:
            estimate = estimate_mean(
                first["correct"] - second["correct"],
                first.sample,
                "difference of shares",
                empty_reason=NO_PAIRED_RUNS_REASON,
            )
            records.append(Difference(**key_fields, **build_test_fields("difference", estimate)))
    return apply_holm_correction(records)


def compute_agreement(observations: Observations) -> list[Correlation]:
    records = []
    for first, second, key_fields in _iter_architecture_pairs(observations):
        measures = list(_iter_agreement_fields(first, second))
        if first.set == "test" and (is_irregular := first["regularity"] == "irregular").any():
            measures += [
                fields | {"subset": "irregular"}
                for fields in _iter_agreement_fields(
                    first.select_rows(is_irregular), second.select_rows(is_irregular)
                )
            ]
        if first.set == "test" and first.has_beam and second.has_beam:
            first_mass, second_mass = first.class_mass, second.class_mass
            for code, name in enumerate(observations.class_names):
                rho = estimate_rank_correlation(first_mass[:, code], second_mass[:, code], first.sample)
                measures.append(
                    {"measure": "spearman_class_mass", "class_name": name} | build_test_fields("value", rho)
                )
        records += [Correlation.model_validate(key_fields | fields) for fields in measures]
    return apply_holm_correction(records)


def _have_probabilities(*row_sets: PredictionRows) -> bool:
    return all(rows.architecture in rows.observations.probabilistic_architectures for rows in row_sets)


def _iter_agreement_fields(first: PredictionRows, second: PredictionRows) -> Iterator[dict[str, Any]]:
    sample = first.sample
    identical = estimate_mean(
        first["prediction"] == second["prediction"], sample, empty_reason=NO_PAIRED_RUNS_REASON
    )
    yield {"measure": "identical"} | build_estimate_fields("value", identical)
    yield {"measure": "kappa"} | build_test_fields(
        "value", estimate_kappa(first["predicted_class"], second["predicted_class"], sample)
    )
    if _have_probabilities(first, second):
        confidence = estimate_rank_correlation(first["log_prob"], second["log_prob"], sample)
        yield {"measure": "spearman_confidence"} | build_test_fields("value", confidence)
    if first.set == "test":
        first_symbols, second_symbols = (
            first.get_last_symbols("prediction"),
            second.get_last_symbols("prediction"),
        )
        yield {"measure": "paper_similarity"} | build_estimate_fields(
            "value",
            estimate_mean(first_symbols == second_symbols, sample, empty_reason=NO_PAIRED_RUNS_REASON),
        )
        symbol_ranks = pd.factorize(np.concatenate([first_symbols, second_symbols]), sort=True)[0].astype(
            float
        )
        rho = estimate_rank_correlation(
            symbol_ranks[: len(first_symbols)], symbol_ranks[len(first_symbols) :], sample
        )
        yield {"measure": "paper_correlation"} | build_estimate_fields("value", rho)
