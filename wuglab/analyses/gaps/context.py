"""Scores that put a gap verdict in context: each stratum's own, and those of the gap words' other cells."""

from collections.abc import Iterator

import numpy as np

from wuglab.analyses.gaps.joins import join_design
from wuglab.analyses.gaps.measures import GAP_MEASURES, get_correctness, list_measures
from wuglab.analyses.gaps.records import GapCell, GapMeasure, GapStratum
from wuglab.analysis.observations import Observations
from wuglab.analysis.prediction_rows import MATCHED_SET_SUFFIX, OTHER_CELLS_SET_SUFFIX, PredictionRows
from wuglab.analysis.ranks import FloatArray
from wuglab.probes.gap.design import get_gap_designs


def _compute_mean(values: FloatArray) -> float | None:
    values = values[~np.isnan(values)]
    return float(values.mean()) if len(values) else None


def _iter_primary_rows(observations: Observations) -> Iterator[tuple[PredictionRows, GapMeasure]]:
    for probe in observations.language.definition.gap_probes:
        for rows in observations.list_set_rows(probe):
            if (measure := list_measures(rows)[0]) != "unchanged":
                yield rows, measure


def _compute_test_mean(gap_rows: PredictionRows, measure: GapMeasure, cell: str) -> float | None:
    rows = gap_rows.observations.rows_by_set[gap_rows.architecture, "test"]
    return _compute_mean(GAP_MEASURES[measure](rows)[rows["input_features"] == cell])


def compute_gap_strata(observations: Observations) -> Iterator[GapStratum]:
    for gap_rows, measure in _iter_primary_rows(observations):
        control_rows = observations.rows_by_set.get(
            (gap_rows.architecture, gap_rows.set + MATCHED_SET_SUFFIX)
        )
        if control_rows is None:
            continue
        design = get_gap_designs(observations.language)[gap_rows.set]
        gaps, controls = (
            join_design(design, rows, GAP_MEASURES[measure](rows)) for rows in (gap_rows, control_rows)
        )
        test_means = {
            cell: _compute_test_mean(gap_rows, measure, cell) for cell in set(design.words["features"])
        }
        for stratum, (cell, label) in enumerate(design.strata):
            gap_mask, control_mask = gaps.strata == stratum, controls.strata == stratum
            yield GapStratum(
                language=observations.language_name,
                architecture=gap_rows.architecture,
                probe=gap_rows.set,
                measure=measure,
                cell=cell,
                stratum=label,
                gap_families=len(np.unique(gaps.sample.families[gap_mask])),
                control_families=len(np.unique(controls.sample.families[control_mask])),
                gap_mean=_compute_mean(gaps.scores[gap_mask]),
                control_mean=_compute_mean(controls.scores[control_mask]),
                test_mean=test_means[cell],
            )


def compute_gap_cells(observations: Observations) -> Iterator[GapCell]:
    """Yield the gap cells and then the attested cells, for each probe whose words have attested cells."""
    for gap_rows, measure in _iter_primary_rows(observations):
        other_rows = observations.rows_by_set.get(
            (gap_rows.architecture, gap_rows.set + OTHER_CELLS_SET_SUFFIX)
        )
        for rows in (gap_rows, other_rows) if other_rows else ():
            for cell in dict.fromkeys(rows["input_features"]):
                cell_rows = rows.select_rows(rows["input_features"] == cell)
                yield GapCell(
                    language=observations.language_name,
                    architecture=rows.architecture,
                    probe=gap_rows.set,
                    measure=measure,
                    cell=cell,
                    is_gap=rows is gap_rows,
                    words=len(set(cell_rows["lemma"])),
                    mean=_compute_mean(GAP_MEASURES[measure](cell_rows)),
                    test_mean=_compute_test_mean(gap_rows, measure, cell),
                    accuracy=None if rows is gap_rows else _compute_mean(get_correctness(cell_rows)),
                )
