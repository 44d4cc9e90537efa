import numpy as np
import pytest

from wuglab.split.seeds import draw_weighted_permutation


def test_weighted_permutation_samples_without_replacement_in_proportion_to_weight():
    weights = np.array([6.0, 0.0, 3.0, 1.0, -0.0])
    orders = np.array([draw_weighted_permutation(weights, seed) for seed in range(4000)])
    assert np.bincount(orders[:, 0]) / 4000 == pytest.approx([0.6, 0, 0.3, 0.1], abs=0.03)
    assert np.mean(orders[orders[:, 0] == 0, 1] == 2) == pytest.approx(0.75, abs=0.03)
    assert (orders[:, 3:] == [1, 4]).all()
