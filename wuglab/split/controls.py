"""Drawing a split's controls from the candidates that probe kinds provide."""

from collections.abc import Mapping

import numpy as np

from wuglab.probes.base import ControlCandidates
from wuglab.split.seeds import derive_seed, draw_permutation
from wuglab.split.splits import IndexArray

MAX_CONTROL_FAMILY_SHARE = 1 / 5


def draw_controls(
    candidates_by_probe: Mapping[str, ControlCandidates], family_codes: IndexArray, seed: int
) -> dict[str, list[tuple[int, int]]]:
    """Return `Split.controls`: the nearest candidates of every probe word, with ties broken at random.

    A round gives a word one control. A probe takes at most one control per family. Probes may share a family,
    and together take at most `MAX_CONTROL_FAMILY_SHARE` of the families that have a candidate, so that the
    training set keeps its evidence for the pattern.
    """
    controls: dict[str, list[tuple[int, int]]] = {name: [] for name in candidates_by_probe}
    family_count, row_count = int(family_codes.max()) + 1, len(family_codes)
    matching_families = np.zeros(family_count, bool)
    for candidates in candidates_by_probe.values():
        matching_families[family_codes[candidates.matching]] = True
    remaining_quota = int(matching_families.sum() * MAX_CONTROL_FAMILY_SHARE)
    # Break ties by family first. Breaking them by row would favour large families and remove more training rows.
    family_ranks = draw_permutation(family_count, derive_seed(seed, "families"))[family_codes]
    row_ranks = draw_permutation(row_count, derive_seed(seed, "rows"))
    tie_breakers = (family_ranks + row_ranks / row_count) * (1e-10 / family_count)
    held_out_families = np.zeros_like(matching_families)
    unused_families = {name: matching_families.copy() for name in candidates_by_probe}
    words = [
        (name, index)
        for name, candidates in candidates_by_probe.items()
        for index in range(len(candidates.word_strata))
    ]
    round_count = max(candidates.controls_per_word for candidates in candidates_by_probe.values())
    for round_index in range(round_count):
        for position in draw_permutation(len(words), derive_seed(seed, round_index)):
            name, word_index = words[position]
            candidates = candidates_by_probe[name]
            if round_index >= candidates.controls_per_word:
                continue
            row_indices = np.flatnonzero(candidates.row_strata == candidates.word_strata[word_index])
            allowed_families = (
                unused_families[name] if remaining_quota else unused_families[name] & held_out_families
            )
            allowed_mask = allowed_families[family_codes[row_indices]]
            if not allowed_mask.any():
                continue
            distances = candidates.compute_distances(word_index, row_indices) + tie_breakers[row_indices]
            row_index = int(row_indices[np.where(allowed_mask, distances, np.inf).argmin()])
            family = family_codes[row_index]
            remaining_quota -= not held_out_families[family]
            held_out_families[family] = True
            unused_families[name][family] = False
            controls[name].append((row_index, int(candidates.word_row_indices[word_index])))
    return {name: sorted(pairs, key=lambda pair: pair[::-1]) for name, pairs in controls.items()}
