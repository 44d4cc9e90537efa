"""How well a gap probe's controls match its words, and how much training data they remove."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from wuglab.analyses.gaps.joins import find_row_indices
from wuglab.analyses.gaps.records import Balance, Matching
from wuglab.analysis.fields import to_finite_float
from wuglab.analysis.observations import Observations
from wuglab.analysis.prediction_rows import MATCHED_SET_SUFFIX
from wuglab.probes.gap.design import get_gap_designs
from wuglab.split.language_data import LanguageData
from wuglab.split.splits import BoolArray

MIN_MATCHED_SHARE = 0.8


def _list_controls(observations: Observations) -> dict[str, pd.DataFrame]:
    """Return each probe's controls, once per split, with their `row_index` in the language and their `stratum`."""
    language, table, controls = observations.language, observations.table, {}
    for name, probe in language.definition.gap_probes.items():
        if probe.controls:
            items = table[table["set"] == name + MATCHED_SET_SUFFIX].drop_duplicates(["split", "item"])
            indices = find_row_indices(language, items["lemma"].to_numpy(), items["features"].to_numpy())
            items = items[["split", "lemma", "features", "family"]].assign(row_index=indices)
            controls[name] = items.assign(stratum=get_gap_designs(language)[name].row_strata[indices])
    return controls


def compute_control_matching(observations: Observations) -> Iterator[Matching]:
    language, controls = observations.language, _list_controls(observations)
    splits = sorted({run.key.split for run in observations.runs})
    has_folds = bool(language.definition.fold_count)
    # With folds, the controls are test words, so they cost training nothing more.
    held_out_masks = (
        [] if has_folds else [_compute_held_out_mask(language, controls, split) for split in splits]
    )
    for name, probe_controls in controls.items():
        probe, design = language.definition.probes[name], get_gap_designs(language)[name]
        lemmas = design.words["lemma"].drop_duplicates()
        unmatched = design.words["lemma"][~np.isin(design.word_strata, probe_controls["stratum"])].unique()
        controls_per_word = len(probe_controls) / len(splits) / len(design.words)
        candidate_mask = language.control_candidates[name].matching & language.selected_mask
        lost_shares = [mask[candidate_mask].mean() for mask in held_out_masks if candidate_mask.any()]
        yield Matching(
            language=observations.language_name,
            probe=name,
            gap_words=len(lemmas),
            with_control=len(lemmas) - len(unmatched),
            controls_asked=None if has_folds else probe.controls,
            controls_per_word=controls_per_word,
            unmatched=", ".join(unmatched),
            training_lost=0 if has_folds else float(np.mean(lost_shares)) if lost_shares else None,
            too_few=len(lemmas) - len(unmatched) < MIN_MATCHED_SHARE * len(lemmas)
            or (not has_folds and controls_per_word < probe.controls / 2),
        )


def _compute_held_out_mask(
    language: LanguageData, controls: dict[str, pd.DataFrame], split: int
) -> BoolArray:
    """Return a mask of the language's rows that `controls` remove from training in `split`."""
    mask = np.zeros(len(language.rows), bool)
    for name, probe_controls in controls.items():
        mask |= language.get_related_mask(
            probe_controls[probe_controls["split"] == split], language.definition.probes[name].hold_out
        )
    return mask


def compute_control_balance(observations: Observations) -> Iterator[Balance]:
    """The controls are weighted so that each stratum has the same share as among the gap words."""
    for name, controls in _list_controls(observations).items():
        design = get_gap_designs(observations.language)[name]
        controls = controls[controls["stratum"] >= 0]
        if controls.empty:
            continue
        strata, word_mask = controls["stratum"].to_numpy(), np.isin(design.word_strata, controls["stratum"])
        word_counts = np.bincount(design.word_strata, minlength=len(design.strata))
        weights = word_counts[strata] / np.bincount(strata)[strata]
        for covariate in design.covariates:
            row_values = covariate.transform_values(covariate.row_values)
            word_values = covariate.transform_values(covariate.word_values[word_mask])
            control_values = row_values[controls["row_index"]]
            gap_mean, control_mean = word_values.mean(), np.average(control_values, weights=weights)
            spread = row_values.std()
            yield Balance(
                language=observations.language_name,
                probe=name,
                column=f"log {covariate.name}" if covariate.is_logarithmic else covariate.name,
                gap_mean=to_finite_float(gap_mean),
                control_mean=to_finite_float(control_mean),
                standardised_difference=float((gap_mean - control_mean) / spread) if spread > 1e-9 else None,
                outside_range=int(
                    ((word_values < control_values.min()) | (word_values > control_values.max())).sum()
                ),
            )
