"""Computation of scores, shares and confusion by inflection class."""

import numpy as np

from wuglab.analyses.classes.records import ClassScore, ClassShare, Confusion, Shift
from wuglab.analysis.corrections import apply_holm_correction
from wuglab.analysis.fields import build_interval_fields, build_test_fields, compute_clipped_interval
from wuglab.analysis.observations import Observations
from wuglab.analysis.prediction_rows import NO_GOLD_REASON, PredictionRows
from wuglab.analysis.uncertainty import estimate_mean

MAX_CLASS_SHARE_GROUPS = 6
NO_GOLD_CLASS_REASON = "no gold form has the class"


def compute_class_scores(observations: Observations) -> list[ClassScore]:
    return [record for rows in observations.evaluation_sets for record in _compute_set_class_scores(rows)]


def _compute_set_class_scores(rows: PredictionRows) -> list[ClassScore]:
    observations, sample = rows.observations, rows.sample
    gold_codes, predicted_codes = rows.get_class_codes("gold_class"), rows.get_class_codes("predicted_class")
    has_gold = gold_codes >= 0
    shares_by_name = observations.training_shares[rows.architecture]
    training_shares = np.bincount(
        observations.encode_classes(list(shares_by_name)),
        list(shares_by_name.values()),
        len(observations.class_names),
    )
    records = []
    for code, name in enumerate(observations.class_names):
        is_gold, is_predicted = gold_codes == code, predicted_codes == code
        is_true_positive = is_gold & is_predicted
        share = estimate_mean(is_predicted, sample)
        scores = {
            "precision": estimate_mean(
                is_true_positive,
                sample.scale_weights(is_predicted & has_gold),
                empty_reason="the class is never predicted",
            ),
            "recall": estimate_mean(
                is_true_positive, sample.scale_weights(is_gold), empty_reason=NO_GOLD_CLASS_REASON
            ),
            # 2TP / (2TP + FP + FN) is the share of true positives when they have weight 2.
            "f1": estimate_mean(
                is_true_positive,
                sample.scale_weights(has_gold * (is_gold + 1.0 * is_predicted)),
                empty_reason=NO_GOLD_CLASS_REASON,
            ),
        }
        reasons = dict.fromkeys(estimate.reason for estimate in scores.values() if estimate.reason)
        records.append(
            ClassScore(
                **rows.key_fields,
                class_name=name,
                training_share=training_shares[code],
                gold_share=estimate_mean(is_gold, sample.scale_weights(has_gold)).value,
                **build_interval_fields("predicted_share", share),
                **{
                    key: value
                    for measure, estimate in scores.items()
                    for key, value in build_interval_fields(measure, estimate).items()
                },
                runs=share.runs,
                over=share.over,
                reason=("; ".join(reasons) or None) if has_gold.any() else NO_GOLD_REASON,
            )
        )
    return records


def compute_class_shares(observations: Observations) -> list[ClassShare]:
    """Return class shares by features and by each `by` column with 2 to `MAX_CLASS_SHARE_GROUPS` groups."""
    records = []
    for rows in observations.evaluation_sets:
        gold_codes, predicted_codes = (
            rows.get_class_codes("gold_class"),
            rows.get_class_codes("predicted_class"),
        )
        for column in dict.fromkeys(
            ["features", *map(observations.get_source_column, observations.language.definition.by)]
        ):
            groups = list(rows.iter_groups(column))
            if rows.is_control_set or not 1 < len(groups) <= MAX_CLASS_SHARE_GROUPS:
                continue
            for value, mask in groups:
                sample, group_gold, group_predicted = (
                    rows.sample.select_rows(mask),
                    gold_codes[mask],
                    predicted_codes[mask],
                )
                for code in np.union1d(group_gold[group_gold >= 0], group_predicted):
                    share = estimate_mean(group_predicted == code, sample)
                    low, high = compute_clipped_interval(share)
                    records.append(
                        ClassShare(
                            **rows.key_fields,
                            column=column,
                            value=value,
                            class_name=observations.class_names[code],
                            gold_share=estimate_mean(
                                group_gold == code, sample.scale_weights(group_gold >= 0)
                            ).value,
                            share=share.value,
                            low=low,
                            high=high,
                        )
                    )
    return records


def compute_confusion(observations: Observations) -> list[Confusion]:
    records = []
    for rows in observations.evaluation_sets:
        gold_codes, predicted_codes = (
            rows.get_class_codes("gold_class"),
            rows.get_class_codes("predicted_class"),
        )
        counts = np.zeros((len(observations.class_names),) * 2, int)
        np.add.at(counts, (gold_codes[gold_codes >= 0], predicted_codes[gold_codes >= 0]), 1)
        records += [
            Confusion(
                **rows.key_fields,
                gold_class=observations.class_names[row],
                predicted_class=observations.class_names[column],
                count=counts[row, column],
                share=counts[row, column] / counts[row].sum(),
            )
            for row, column in np.argwhere(counts)
            if not rows.is_control_set
        ]
    return records


def compute_ending_shifts(observations: Observations) -> list[Shift]:
    records = []
    for rows in observations.evaluation_sets:
        if rows.set == "test":
            excess = rows.match_ending_class("predicted_class") - rows.match_ending_class("gold_class")
            estimate = estimate_mean(excess, rows.sample, "difference of shares", empty_reason=NO_GOLD_REASON)
            records.append(Shift(**rows.key_fields, **build_test_fields("difference", estimate)))
    return apply_holm_correction(records)
