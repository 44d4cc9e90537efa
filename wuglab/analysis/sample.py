"""The sampling design of a set of prediction rows."""

import dataclasses
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import numpy.typing as npt

from wuglab.analysis.ranks import FloatArray
from wuglab.split.splits import BoolArray, IndexArray


@dataclass(frozen=True, kw_only=True, eq=False)
class Sample:
    """Each row's run, split, family and weight. Runs, splits and families are integer codes from 0."""

    runs: IndexArray
    splits: IndexArray
    families: IndexArray
    weights: FloatArray

    def __len__(self) -> int:
        return len(self.runs)

    def select_rows(self, rows: BoolArray | IndexArray) -> Sample:
        return Sample(**{field.name: getattr(self, field.name)[rows] for field in dataclasses.fields(self)})

    def scale_weights(self, factors: npt.ArrayLike) -> Self:
        return dataclasses.replace(self, weights=self.weights * np.asarray(factors, float))

    @cached_property
    def present_runs(self) -> IndexArray:
        return np.flatnonzero(np.bincount(self.runs))

    @cached_property
    def within_run_weights(self) -> FloatArray:
        weights: FloatArray = self.weights / np.bincount(self.runs, self.weights)[self.runs]
        return weights

    @cached_property
    def normalised_weights(self) -> FloatArray:
        """Each row's weight in the mean over runs. The weights sum to 1."""
        return self.within_run_weights / len(self.present_runs)

    def compute_run_means(self, values: FloatArray) -> FloatArray:
        """Return the weighted mean of `values` by run code; valid only for `present_runs`."""
        totals = np.bincount(self.runs, self.weights)
        return np.bincount(self.runs, self.weights * values) / np.where(totals > 0, totals, 1)
