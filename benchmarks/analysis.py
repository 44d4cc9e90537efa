"""Time scoring, analysis and the report for 100 simulated runs of about 2,000 items.

python -m benchmarks.analysis
"""

import io
import time
from collections.abc import Callable

import pandas as pd

from tests.support.study_simulation import Simulation, simulate_beam, simulate_hypotheses
from wuglab.analyses.results import Results
from wuglab.dataset.bundled import load_bundled_dataset
from wuglab.score.scoring import score_run
from wuglab.split.items import build_items
from wuglab.split.language_data import LanguageData
lazy from wuglab.analyses.report_builder import render_report

GERMAN = {
    "dataset": "de-plural",
    "splits": {"count": 25, "train": 4_000, "dev": 500, "test": 500},
    "by": ["has_rhymes"],
    "probes": {
        "neuter": {"from": "test", "features": "NEUT"},
        "wugs": {"dataset": "de-wugs", "humans": "de-wugs-mccurdy2020"},
    },
}
RUSSIAN = {
    "dataset": "ru-1sg",
    "splits": {"count": 25, "train": 4_000, "dev": 500, "test": 950},
    "by": ["stem_final"],
    "probes": {
        "gaps": {"dataset": "ru-gaps", "kind": "gap", "match": ["conjugation", "stem_final", "length"]}
    },
}


def time_call[Result](
    label: str, function: Callable[[], Result], baseline_seconds: float | None = None
) -> tuple[Result, float]:
    """Call `function` and print its duration; return its result and the duration in seconds."""
    start = time.perf_counter()
    result = function()
    seconds = time.perf_counter() - start
    print(
        f"{label:44}{seconds:7.3f} s"
        + (f"  {seconds / baseline_seconds:6.2f} × reading" if baseline_seconds else "")
    )
    return result, seconds


def main() -> None:
    simulation = Simulation({"german": GERMAN, "russian": RUSSIAN})
    parquet_files = [run.predictions.to_parquet() for run in simulation.runs]
    print(f"{len(parquet_files)} runs, {sum(len(run.predictions) for run in simulation.runs):,} predictions")
    _, read_seconds = time_call(
        "reading the predictions", lambda: [pd.read_parquet(io.BytesIO(content)) for content in parquet_files]
    )
    results, _ = time_call("analysis", simulation.compute_results, read_seconds)
    time_call("report with its files, matplotlib's import too", lambda: render_report(results), read_seconds)
    results_json = results.model_dump_json()
    time_call(
        f"parsing, filtering and writing {len(results_json) / 1e6:.1f} MB",
        lambda: Results.model_validate_json(results_json).filter_records(None, "rnn").model_dump_json(),
        read_seconds,
    )

    key, split = simulation.runs[0].key, simulation.plan.splits["german"][0]
    language = LanguageData(
        "german", simulation.study.languages["german"], simulation.study.seed, load_bundled_dataset
    )
    items = build_items(language, split)
    hypotheses = simulate_hypotheses(key, items, simulate_beam)
    for label in ("scoring one run", "scoring it with its forms already classified"):
        time_call(label, lambda: score_run(language, split, key, items, hypotheses), read_seconds)


if __name__ == "__main__":
    main()
