"""Train stock `onmt_train` on one of a study's splits, and add its test predictions to the study.

python -m replication.stock ID LANGUAGE ARCHITECTURE [SPLIT]
"""

import argparse
import tempfile
from pathlib import Path
from urllib.parse import unquote

import torch

import wuglab
from benchmarks.training import stock
from wuglab.architectures.recipe import Recipe
from wuglab.dataset.symbols import join_symbols
from wuglab_worker.inference_requests import build_examples


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m replication.stock", description=__doc__)
    parser.add_argument("study", type=int)
    parser.add_argument("language")
    parser.add_argument("architecture")
    parser.add_argument("split", type=int, nargs="?", default=1)
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    with wuglab.connect() as lab, tempfile.TemporaryDirectory() as directory_name:
        model_directory = Path(directory_name)
        study = lab.study(arguments.study)
        results = study.results(language=arguments.language, architecture=arguments.architecture)
        symbol_mode = lab.client.get_dataset(results["datasets"]["sha256"][0]).metadata.symbols
        recipe = Recipe(**results["recipes"][["learner", "version", "options"]].iloc[0])
        split_rows = study.splits(language=arguments.language, split=arguments.split)
        train_rows, test_rows = (split_rows[split_rows["set"] == name] for name in ("train", "test"))
        train_examples, test_examples = (
            build_examples(rows[["lemma", "features", "form"]].to_numpy().tolist(), symbol_mode)
            for rows in (train_rows, test_rows)
        )
        stock.train_model(recipe, train_examples, model_directory, seed=arguments.split, device="cpu")
        forms = [
            join_symbols(map(unquote, tokens), symbol_mode)
            for tokens in stock.translate_items(recipe, model_directory, test_examples)
        ]
        predictions = test_rows.assign(form=forms)
        study.add_predictions(predictions, f"stock {arguments.architecture}").wait(progress=False)


if __name__ == "__main__":
    main()
