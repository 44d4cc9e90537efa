"""Measure the coverage and the width of intervals on simulated studies with known true values.

    python -m benchmarks.coverage [--studies 2000]

Each simulated study draws a new lexicon, new gap words and new runs. A word's score is the sum of a family
effect, a word effect, the effect of a covariate that the estimate adjusts for, a run effect for its set, and
noise. Each split scores a fifth of a small pool of controls, as folds do, or a fifteenth of a large one.
"""

import argparse
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, ndtr, ndtri

from wuglab.analyses.gaps.estimator import (
    AdjustedComparison,
    ScoredWords,
    compare_with_controls,
    estimate_adjusted_auroc,
)
from wuglab.analyses.gaps.verdicts import decide_verdict
from wuglab.analysis.correlation import estimate_kappa, estimate_rank_correlation
from wuglab.analysis.estimate import Estimate
from wuglab.analysis.fields import compute_clipped_interval
from wuglab.analysis.ranks import FloatArray
from wuglab.analysis.sample import Sample
from wuglab.analysis.uncertainty import estimate_auroc, estimate_difference, estimate_mean
from wuglab.split.splits import IndexArray

FAMILY_COUNT, TEST_FAMILY_COUNT, GAP_WORD_COUNT = 1_300, 130, 40
STRATUM_COUNT = 4
CONTROL_POOLS = {"folds": (200, 5), "drawn": (600, 15)}
"""For each pool, its number of families, and the number of splits that it takes to score them all."""
FAMILY_VARIANCE, WORD_VARIANCE, COVARIATE_VARIANCE, NOISE_VARIANCE = 0.5, 0.3, 0.2, 0.5
"""The first three sum to the variance between items, which is 1."""
GAP_EFFECT = 0.7
ACCURACY_THRESHOLDS = (1.6, 1.4)

SCORE_TRANSFORMS: dict[str, Callable[[FloatArray], FloatArray]] = {
    "normal": lambda score: 0.5 + 0.06 * score,
    "skewed": lambda score: expit(2.5 + 1.2 * score),
}


@dataclass(frozen=True, kw_only=True)
class SimulationDesign:
    split_count: int
    seed_count: int = 1
    run_variance_ratio: float
    """The variance between runs, divided by that between items."""


@dataclass(frozen=True, kw_only=True)
class CoverageOutcome:
    coverage: float
    relative_width: float
    """The mean width, divided by that of a normal interval with the estimate's true standard deviation."""


@dataclass(frozen=True, kw_only=True)
class ItemGroup:
    sample: Sample
    item_scores: FloatArray
    """Each row's score without the run effect and the noise."""


class SimulatedStudy:
    def __init__(self, design: SimulationDesign, generator: np.random.Generator) -> None:
        self.design, self.generator = design, generator
        family_sizes = generator.geometric(1 / 3, FAMILY_COUNT)
        families = np.repeat(np.arange(FAMILY_COUNT), family_sizes)
        item_scores = self._draw_normal(FAMILY_VARIANCE + COVARIATE_VARIANCE, FAMILY_COUNT)[families]
        item_scores += self._draw_normal(WORD_VARIANCE, len(families))
        test_indices = [
            np.flatnonzero(generator.permutation(FAMILY_COUNT)[families] < TEST_FAMILY_COUNT)
            for _ in range(design.split_count)
        ]
        self.test = self._build_group(test_indices, families, item_scores)

        gap_family_sizes = generator.geometric(1 / 1.6, GAP_WORD_COUNT)
        gap_families = np.repeat(np.arange(GAP_WORD_COUNT), gap_family_sizes)[:GAP_WORD_COUNT]
        covariate = generator.normal(size=GAP_WORD_COUNT)[gap_families]
        item_scores = self._draw_normal(FAMILY_VARIANCE, GAP_WORD_COUNT)[gap_families]
        item_scores += self._draw_normal(WORD_VARIANCE, GAP_WORD_COUNT)
        gap_indices = [np.arange(GAP_WORD_COUNT)] * design.split_count
        self.gaps = self._build_group(
            gap_indices, FAMILY_COUNT + gap_families, item_scores + np.sqrt(COVARIATE_VARIANCE) * covariate
        )

        self._gap_covariates = np.tile(covariate, design.split_count * design.seed_count)
        self.controls = {name: self._draw_controls(*pool) for name, pool in CONTROL_POOLS.items()}

    def _draw_controls(self, family_count: int, fold_count: int) -> tuple[ItemGroup, FloatArray]:
        """Return controls, of which each split scores one fold, and each row's covariate."""
        families = np.repeat(np.arange(family_count), self.generator.geometric(1 / 1.6, family_count))
        covariate = self.generator.normal(size=family_count)[families]
        item_scores = (
            self._draw_normal(FAMILY_VARIANCE, family_count)[families]
            + np.sqrt(COVARIATE_VARIANCE) * covariate
        )
        item_scores += self._draw_normal(WORD_VARIANCE, len(families))
        indices_by_split = []
        for split_index in range(self.design.split_count):
            if split_index % fold_count == 0:
                folds = self.generator.permutation(family_count)[families] % fold_count
            indices_by_split.append(np.flatnonzero(folds == split_index % fold_count))
        first_family = FAMILY_COUNT + GAP_WORD_COUNT
        group = self._build_group(indices_by_split, first_family + families, item_scores)
        return group, self._build_group(indices_by_split, families, covariate).item_scores

    def compare_with_controls(
        self, name: str, gap_scores: FloatArray, control_scores: FloatArray
    ) -> AdjustedComparison:
        group, covariates = self.controls[name]
        gaps, controls = (
            ScoredWords(
                sample=sample,
                scores=scores,
                strata=sample.families % STRATUM_COUNT,
                covariates=values[:, None],
            )
            for sample, scores, values in (
                (self.gaps.sample, gap_scores, self._gap_covariates),
                (group.sample, control_scores, covariates),
            )
        )
        comparison = compare_with_controls(gaps, controls)
        assert comparison
        return comparison

    def _draw_normal(self, variance: float, size: int) -> FloatArray:
        return self.generator.normal(0, np.sqrt(variance), size)

    def _build_group(
        self, indices_by_split: list[IndexArray], families: IndexArray, item_scores: FloatArray
    ) -> ItemGroup:
        indices_by_run = [indices for indices in indices_by_split for _ in range(self.design.seed_count)]
        indices = np.concatenate(indices_by_run)
        runs = np.repeat(np.arange(len(indices_by_run)), list(map(len, indices_by_run)))
        sample = Sample(
            runs=runs,
            splits=runs // self.design.seed_count,
            families=families[indices],
            weights=np.ones(len(indices)),
        )
        return ItemGroup(sample=sample, item_scores=item_scores[indices])

    def draw_scores(self, group: ItemGroup) -> FloatArray:
        """Return `group`'s scores with noise and run effects.

        Run effects are drawn per set, so they do not cancel in a difference. With several splits, half of
        their variance is between splits.
        """
        design, sample = self.design, group.sample
        split_variance = design.run_variance_ratio / 2 if design.split_count > 1 else 0
        effects = self._draw_normal(split_variance, design.split_count)[sample.splits]
        effects += self._draw_normal(
            design.run_variance_ratio - split_variance, design.split_count * design.seed_count
        )[sample.runs]
        return group.item_scores + effects + self._draw_normal(NOISE_VARIANCE, len(sample))


def _compute_normal_expectation(function: Callable[[FloatArray], FloatArray], variance: float) -> float:
    points, weights = np.polynomial.hermite_e.hermegauss(80)
    return float(function(np.sqrt(variance) * points) @ weights / weights.sum())


def _compute_estimates(
    study: SimulatedStudy,
) -> tuple[dict[str, tuple[Estimate, float]], dict[str, Estimate]]:
    """Return each estimate with its true value, and the differences whose true value is 0."""
    total_variance = 1 + NOISE_VARIANCE + study.design.run_variance_ratio
    gap_sample, test_sample = study.gaps.sample, study.test.sample
    gap_scores, first, second = (study.draw_scores(group) for group in (study.gaps, study.test, study.test))
    is_correct = [
        scores > -threshold for scores, threshold in zip((first, second), ACCURACY_THRESHOLDS, strict=True)
    ]
    accuracy = ndtr(np.array(ACCURACY_THRESHOLDS) / np.sqrt(total_variance))
    estimates_with_truth = {
        "accuracy": (estimate_mean(is_correct[0], test_sample), accuracy[0]),
        "accuracy, 40 words": (estimate_mean(gap_scores > -ACCURACY_THRESHOLDS[0], gap_sample), accuracy[0]),
        "paired difference": (
            estimate_mean(1.0 * is_correct[0] - is_correct[1], test_sample, "difference of shares"),
            accuracy[0] - accuracy[1],
        ),
        "Spearman": (
            estimate_rank_correlation(first, second, test_sample),
            6 / np.pi * np.arcsin(0.5 / (1 + NOISE_VARIANCE)),
        ),
    }
    if not study.design.run_variance_ratio:
        estimates_with_truth["kappa"] = (
            estimate_kappa(first > 0, second > 0, test_sample),
            2 / np.pi * np.arcsin(1 / (1 + NOISE_VARIANCE)),
        )
    null_differences = {}
    test_scores, shifted_scores = study.draw_scores(study.test), gap_scores - GAP_EFFECT
    estimates_with_truth["AUROC, test"] = (
        estimate_auroc(shifted_scores, gap_sample, test_scores, test_sample),
        float(ndtr(GAP_EFFECT / np.sqrt(2 * total_variance))),
    )
    control_scores = {name: study.draw_scores(group) for name, (group, _) in study.controls.items()}
    for against, scores in control_scores.items():
        estimates_with_truth[f"AUROC, {against}"] = (
            estimate_adjusted_auroc(study.compare_with_controls(against, shifted_scores, scores)),
            float(ndtr(GAP_EFFECT / np.sqrt(2 * (total_variance - COVARIATE_VARIANCE)))),
        )
    for name, transform in SCORE_TRANSFORMS.items():
        true_gap_mean = _compute_normal_expectation(
            lambda score, transform=transform: transform(score - GAP_EFFECT), total_variance
        )
        true_difference = true_gap_mean - _compute_normal_expectation(transform, total_variance)
        estimates_with_truth[f"gap mean, {name}"] = (
            estimate_mean(transform(shifted_scores), gap_sample),
            true_gap_mean,
        )
        estimates_with_truth[f"gap difference, test, {name}"] = (
            estimate_difference(transform(shifted_scores), gap_sample, transform(test_scores), test_sample),
            true_difference,
        )
        for against, scores in control_scores.items():
            estimates_with_truth[f"gap difference, {against}, {name}"] = (
                study.compare_with_controls(against, transform(shifted_scores), transform(scores)).difference,
                true_difference,
            )
            null_comparison = study.compare_with_controls(against, transform(gap_scores), transform(scores))
            null_differences[f"{against}, {name}"] = null_comparison.difference
    return estimates_with_truth, null_differences


def measure_coverage(
    design: SimulationDesign, study_count: int, seed: int = 1
) -> tuple[dict[str, CoverageOutcome], dict[str, float]]:
    """Return each interval's outcome, and each null difference's uncorrected false positive rate."""
    generator = np.random.default_rng(seed)
    observed, false_positives = defaultdict(list), defaultdict(list)
    for _ in range(study_count):
        estimates_with_truth, null_differences = _compute_estimates(SimulatedStudy(design, generator))
        for name, (estimate, truth) in estimates_with_truth.items():
            observed[name].append((estimate.value, *compute_clipped_interval(estimate), truth))
        for name, estimate in null_differences.items():
            false_positives[name].append(
                decide_verdict(estimate.value, estimate.compute_p_value(), None) != "inconclusive"
            )
    outcomes = {}
    for name in sorted(observed, key=str.lower):
        value, low, high, truth = np.array(observed[name], float).T
        reference_width = 2 * ndtri(0.975) * value.std()
        outcomes[name] = CoverageOutcome(
            coverage=((low <= truth) & (truth <= high)).mean(),
            relative_width=(high - low).mean() / reference_width,
        )
    return outcomes, {name: float(np.mean(flags)) for name, flags in false_positives.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--studies", type=int, default=2_000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--designs", nargs="+", default=["5x1", "25x1"], help="splits x seeds")
    arguments = parser.parse_args()
    for design_text in arguments.designs:
        split_count, seed_count = map(int, design_text.split("x"))
        cells_by_name = defaultdict(list)
        for ratio in (0, 0.25, 1):
            outcomes, false_positive_rates = measure_coverage(
                SimulationDesign(split_count=split_count, seed_count=seed_count, run_variance_ratio=ratio),
                arguments.studies,
                arguments.seed,
            )
            for name, outcome in outcomes.items():
                cells_by_name[name].append(f"{outcome.coverage:6.1%} ×{outcome.relative_width:.2f}")
            for name, rate in false_positive_rates.items():
                cells_by_name[f"false verdicts, {name}"].append(f"{rate:6.1%}      ")
        print(
            f"\n{split_count} splits × {seed_count} seeds: coverage and width, with run variance 0, ¼ and 1"
        )
        for name, cells in cells_by_name.items():
            print(f"{name:34}", *cells, sep="  ", flush=True)


if __name__ == "__main__":
    main()
