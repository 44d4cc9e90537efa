"""Joining a gap probe's predictions to its design."""

import numpy as np
import pandas as pd

from wuglab.analyses.gaps.estimator import ScoredWords
from wuglab.analysis.prediction_rows import PredictionRows
from wuglab.analysis.ranks import FloatArray
from wuglab.probes.gap.design import GapDesign
from wuglab.split.language_data import LanguageData
from wuglab.split.splits import IndexArray


def find_row_indices(language: LanguageData, lemmas: np.ndarray, cells: np.ndarray) -> IndexArray:
    """Return the first row of the language with each lemma and cell, or -1."""
    rows = language.rows[["lemma", "features"]].drop_duplicates()
    positions = pd.MultiIndex.from_frame(rows).get_indexer(pd.MultiIndex.from_arrays([lemmas, cells]))
    return np.append(rows.index.to_numpy(np.intp), -1)[positions]


def join_design(design: GapDesign, rows: PredictionRows, scores: FloatArray) -> ScoredWords:
    """Return `rows` of gap words or controls with their covariates and strata, or -1 outside the design."""
    lemmas, cells = rows["lemma"], rows["input_features"]
    if rows.is_control_set:
        indices = find_row_indices(rows.observations.language, lemmas, cells)
        # Release 0.1.0 could store controls that are scored against another cell's form.
        strata = np.where((indices >= 0) & (rows["features"] == cells), design.row_strata[indices], -1)
        columns = [
            covariate.transform_values(covariate.row_values[indices]) for covariate in design.covariates
        ]
    else:
        indices = design.find_word_indices(lemmas, cells)
        strata = np.where(indices >= 0, design.word_strata[indices], -1)
        columns = [
            covariate.transform_values(covariate.word_values[indices]) for covariate in design.covariates
        ]
    covariates = np.reshape(columns, (len(columns), len(rows))).T
    return ScoredWords(sample=rows.sample, scores=scores, strata=strata, covariates=covariates)
