"""Studies with simulated runs, so that analyses can be checked against known true values."""

import tempfile
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd

from wuglab.analyses.pipeline import analyse_study
from wuglab.architectures import is_rule_based
from wuglab.architectures.recipe import Recipe
from wuglab.dataset.bundled import load_bundled_dataset
from wuglab.dataset.downloads import download_dataset
from wuglab.definition.study import Study
from wuglab.languages.registry import DOWNLOADABLE_DATASET_NAMES
from wuglab.plan.planner import build_plan
from wuglab.score.outside.matching import match_uploaded_predictions
from wuglab.score.outside.uploads import Upload, group_upload_by_run
from wuglab.score.runs import OUTSIDE_LEARNER, FinishedRun, RunKey
from wuglab.score.scoring import score_run, score_stages
from wuglab.split.items import build_items
from wuglab.split.seeds import derive_seed
from wuglab_worker.inference_requests import build_examples, build_score_requests
from wuglab_worker.jobs.decode import build_hypothesis_table
from wuglab_worker.learners import registry
from wuglab_worker.learners.interface import PackMember, TrainingAction


def simulate_beam(key, item, generator):
    """Return 12 forms with probabilities. The first is the gold form with probability 0.8."""
    candidates = [item.lemma + ending for ending in ("en", "e", "s", "er", "", *"nxyzqwv")]
    best_form = (
        item.golds[0] if item.golds and generator.random() < 0.8 else candidates[generator.integers(5)]
    )
    forms = [best_form, *(candidate for candidate in candidates if candidate != best_form)][:12]
    return list(zip(forms, np.sort(generator.dirichlet(np.full(13, 0.1)) + 1e-12)[::-1], strict=False))


def simulate_hypotheses(key, items, generate_beam):
    """Return the hypothesis table that `generate_beam` gives for `items`, seeded by the run's `key`."""
    generator = np.random.default_rng(derive_seed(key.architecture, key.split, key.seed))
    rows = [
        (item.Index, rank, form, np.log(probability), "" if form else "empty")
        for item in items.itertuples()
        for rank, (form, probability) in enumerate(generate_beam(key, item, generator), start=1)
        if rank == 1 or item.set not in ("train", "dev")
    ]
    return pd.DataFrame(rows, columns=["item", "rank", "form", "log_prob", "marks"])


def _simulate_candidate_scores(key, language):
    generator = np.random.default_rng(derive_seed(key.architecture, key.split, key.seed))
    requests = build_score_requests(language)
    return {
        "candidates": {
            probe: list(-generator.exponential(size=len(requests[probe].inputs))) for probe in requests
        }
    }


def _run_rule_learner(recipe, language, split, items):
    """Train and decode; return the hypothesis table, and the summary's rules and candidate scores."""
    learner, symbol_mode = registry.learner(recipe.learner), language.symbols

    def convert_to_examples(rows, *columns):
        return build_examples(rows[list(columns)].to_numpy().tolist(), symbol_mode)

    with tempfile.TemporaryDirectory() as temporary_directory:
        model_directory = Path(temporary_directory)
        training_examples = convert_to_examples(
            language.get_training_rows(split), "lemma", "features", "form"
        )
        callback = SimpleNamespace(report_progress=lambda *_: TrainingAction.CONTINUE)
        learner.train(
            recipe,
            [PackMember(seed=0, examples=training_examples, output_directory=model_directory)],
            device="cpu",
            callback=callback,
        )
        decoded = learner.decode(
            model_directory,
            convert_to_examples(items, "lemma", "input_features", "lemma"),
            device="cpu",
            keep=3,
        )
        scores = {
            probe: learner.score(model_directory, build_examples(request.inputs, symbol_mode), device="cpu")
            for probe, request in build_score_requests(language).items()
        }
        summary = {"rules": learner.load_rules(model_directory), "candidates": scores}
        return build_hypothesis_table(decoded, symbol_mode), summary


def _load_dataset(name):
    return download_dataset(name) if name in DOWNLOADABLE_DATASET_NAMES else load_bundled_dataset(name)


class Simulation:
    """A planned study with a finished run for each planned one.

    `generate_beam(key, item, generator)` returns an item's forms with their probabilities, best first.
    `architectures` is either the names of simulated networks, or a mapping of names to presets, in which
    rule learners are trained and the rest simulated.
    """

    def __init__(
        self,
        languages,
        generate_beam=simulate_beam,
        datasets=(),
        architectures=("rnn", "transformer"),
        name="study",
    ):
        presets = (
            architectures if isinstance(architectures, dict) else dict.fromkeys(architectures, "lstm-quick")
        )
        self.study = Study.model_validate({"name": name, "architectures": presets, "languages": languages})
        datasets_by_name = {dataset.name: dataset for dataset in datasets}
        self.plan = build_plan(
            self.study,
            lambda name: datasets_by_name[name] if name in datasets_by_name else _load_dataset(name),
        )
        self.languages = self.plan.languages
        self.runs, self.scores, items_by_split = [], [], {}
        for run in self.plan.runs:
            key = RunKey(language=run.language, architecture=run.architecture, split=run.split, seed=run.seed)
            language, split = self.languages[run.language], self.plan.splits[run.language][run.split - 1]
            if (run.language, run.split) not in items_by_split:
                items_by_split[run.language, run.split] = build_items(language, split)
            items = items_by_split[run.language, run.split]
            is_rule_learner = is_rule_based(run.model.recipe.learner)
            if is_rule_learner:
                hypotheses, extra_summary = _run_rule_learner(run.model.recipe, language, split, items)
            else:
                hypotheses = simulate_hypotheses(key, items, generate_beam)
                extra_summary = _simulate_candidate_scores(key, language)
            score = score_run(language, split, key, items, hypotheses)
            self.scores.append(score)
            self.runs.append(
                FinishedRun(
                    key=key,
                    predictions=score.predictions,
                    summary=score.summary | extra_summary,
                    model_id=run.model.id,
                    recipe=run.model.recipe,
                    loss_curve=[
                        (step, run.split / step) for step in range(10, 200, 10) if not is_rule_learner
                    ],
                    device="cpu",
                    pack_size=1,
                    reused=False,
                    versions={},
                )
            )

    @property
    def predictions(self):
        return pd.concat([run.predictions for run in self.runs], ignore_index=True)

    def add_predictions(self, rows, **options):
        """Add the prediction table `rows` as an outside model's runs, and return the upload's warnings."""
        warnings = []
        for key, run_rows in group_upload_by_run(rows, self.study, Upload(**options)):
            matched = match_uploaded_predictions(
                self.languages[key.language], self.plan.splits[key.language][key.split - 1], run_rows
            )
            score, recipe = matched.compute_score(key), Recipe(learner=OUTSIDE_LEARNER, version=1, options={})
            run = replace(self.runs[0], key=key, recipe=recipe, loss_curve=[], stages=None)
            self.runs = [*self.runs, replace(run, predictions=score.predictions, summary=score.summary)]
            warnings += matched.iter_warnings()
        return warnings

    def add_stages(self, beam_generators_by_step):
        """Give every run a stage for each step, simulated by that step's `generate_beam` function."""
        for index, run in enumerate(self.runs):
            language = self.languages[run.key.language]
            items = build_items(language, self.plan.splits[language.name][run.key.split - 1])
            stages = {
                step: simulate_hypotheses(run.key, items, generate_beam)
                for step, generate_beam in beam_generators_by_step.items()
            }
            self.runs[index] = replace(run, stages=score_stages(language, run.key, items, stages))

    def compute_results(self, is_finished=lambda key: True):
        runs = [run for run in self.runs if is_finished(run.key)]
        return analyse_study(
            self.study, self.languages, runs, [run.key for run in self.runs if not is_finished(run.key)]
        )
