"""Sampling designs for tests of estimators."""

import numpy as np

from wuglab.analysis.sample import Sample


def make_crossed_sample(run_count, item_count, first_family=0, family_size=1):
    """Return a sample in which each of `run_count` runs has the same `item_count` items."""
    runs = np.repeat(np.arange(run_count), item_count)
    families = first_family + np.tile(np.arange(item_count) // family_size, run_count)
    return Sample(runs=runs, splits=runs, families=families, weights=np.ones(len(runs)))
