"""Compare the test accuracy of wuglab and stock OpenNMT-py, with the same recipe and splits.

python -m benchmarks.training.accuracy PRESET [--steps N] [--splits 5]
"""

import argparse
import multiprocessing
import statistics
import tempfile
from collections.abc import Iterable, Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import torch

from benchmarks.training import datasets, stock
from benchmarks.training.timing import TimingCallback
from wuglab.architectures import PRESETS, resolve_recipe
from wuglab.architectures.recipe import Recipe
from wuglab_worker.learners import devices
from wuglab_worker.learners.interface import Example, PackMember
from wuglab_worker.learners.neural.learner import NeuralLearner
from wuglab_worker.learners.neural.vocabulary import escape_symbol


def _compute_accuracy_percent(test_set: Sequence[Example], predictions: Sequence[Iterable[str]]) -> float:
    """Return the percentage of `predictions` (tokens) that match a form of their input in `test_set`."""
    references = {(example.lemma, example.tags, *map(escape_symbol, example.form)) for example in test_set}
    return 100 * statistics.mean(
        (example.lemma, example.tags, *prediction) in references
        for example, prediction in zip(test_set, predictions, strict=True)
    )


def evaluate_stock(
    recipe: Recipe, train_set: Sequence[Example], test_set: Sequence[Example], seed: int
) -> float:
    """Train stock OpenNMT-py on `train_set`, and return its percent accuracy on `test_set`."""
    torch.set_num_threads(1)
    with tempfile.TemporaryDirectory() as directory:
        stock.train_model(recipe, train_set, Path(directory), seed=seed, device="cpu")
        return _compute_accuracy_percent(test_set, stock.translate_items(recipe, Path(directory), test_set))


def evaluate_wuglab(
    recipe: Recipe, train_set: Sequence[Example], test_set: Sequence[Example], seed: int
) -> float:
    """Train `NeuralLearner` on `train_set`, and return its percent accuracy on `test_set`."""
    with tempfile.TemporaryDirectory() as directory:
        member, learner = (
            PackMember(seed=seed, examples=train_set, output_directory=Path(directory)),
            NeuralLearner(),
        )
        learner.train(recipe, [member], device="cpu", callback=TimingCallback(0, "cpu"))
        results = learner.decode(member.output_directory, test_set, device="cpu", keep=1)
    forms = [result.hypotheses[0].form if result.hypotheses else () for result in results]
    return _compute_accuracy_percent(test_set, [map(escape_symbol, form) for form in forms])


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.training.accuracy", description=__doc__)
    parser.add_argument("preset", choices=PRESETS)
    parser.add_argument("--steps", type=int, help="override the preset's train_steps")
    parser.add_argument("--splits", type=int, default=5)
    parser.add_argument("--dataset", choices=datasets.SEGMENTATION_BY_DATASET, default="en-past")
    args = parser.parse_args()
    devices.configure_device("cpu")
    stock_scores, wuglab_scores = [], []
    with ProcessPoolExecutor(1, mp_context=multiprocessing.get_context("spawn")) as stock_pool:
        for seed in range(args.splits):
            train_set, test_set = datasets.load_split(args.dataset, seed)
            options = {"train_steps": args.steps} if args.steps else {}
            recipe = resolve_recipe(args.preset, options, row_count=len(train_set), scale=1)
            stock_scores.append(stock_pool.submit(evaluate_stock, recipe, train_set, test_set, seed).result())
            wuglab_scores.append(evaluate_wuglab(recipe, train_set, test_set, seed))
            print(
                f"split {seed + 1}: stock {stock_scores[-1]:.1f}%, wuglab {wuglab_scores[-1]:.1f}%",
                flush=True,
            )
    differences = [
        wuglab_score - stock_score
        for wuglab_score, stock_score in zip(wuglab_scores, stock_scores, strict=True)
    ]
    standard_error = statistics.stdev(differences) / len(differences) ** 0.5
    print(
        f"{args.preset}: stock {statistics.mean(stock_scores):.1f}%, wuglab {statistics.mean(wuglab_scores):.1f}%,"
        f" difference {statistics.mean(differences):+.1f} with a standard error of {standard_error:.1f}"
    )


if __name__ == "__main__":
    main()
