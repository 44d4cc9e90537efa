"""Agreement between participants, which is an upper bound on a model's agreement with them."""

import numpy as np
import pandas as pd

from wuglab.analysis.ranks import compute_spearman
from wuglab.split.seeds import derive_seed, draw_permutation

SPLIT_HALF_COUNT = 1_000
MIN_CORRELATION_WORDS = 3


def compute_split_half_reliability(responses: pd.DataFrame) -> dict[str, float | None]:
    """Return each class's reliability. `responses` has `participant`, `lemma`, `class` and optionally `count`.

    Two random halves of the participants are compared by Spearman's correlation, over words, of the class's
    production shares. The mean over seeded iterations, clipped at 0, gets the Spearman–Brown correction. An
    iteration in which a half's shares are constant counts as 0; if all are so, the reliability is None.
    """
    participant_codes, participants = pd.factorize(responses["participant"], sort=True)
    word_codes, words = pd.factorize(responses["lemma"], sort=True)
    class_codes, class_names = pd.factorize(responses["class"], sort=True)
    counts = np.zeros((len(participants), len(class_names), len(words)))
    np.add.at(
        counts,
        (participant_codes, class_codes, word_codes),
        responses["count"].to_numpy(float) if "count" in responses else 1,
    )
    total_counts = counts.sum(axis=0)
    correlations = np.full((SPLIT_HALF_COUNT, len(class_names)), np.nan)
    for iteration in range(SPLIT_HALF_COUNT):
        first_half = counts[
            draw_permutation(len(participants), derive_seed("halves", iteration))[: len(participants) // 2]
        ].sum(axis=0)
        halves = np.stack([first_half, total_counts - first_half])
        totals = halves.sum(axis=1, keepdims=True)
        is_answered = (totals > 0).all(axis=(0, 1))
        if is_answered.sum() >= MIN_CORRELATION_WORDS:
            correlations[iteration] = compute_spearman(*(halves[..., is_answered] / totals[..., is_answered]))
    means = np.nan_to_num(correlations).mean(axis=0).clip(0)
    is_undefined = np.isnan(correlations).all(axis=0)
    return {
        str(name): None if is_missing else float(2 * mean / (1 + mean))
        for name, mean, is_missing in zip(class_names, means, is_undefined, strict=True)
    }
