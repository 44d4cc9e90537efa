"""Learning curves, from simulated runs with a known trajectory."""

import pytest

from tests.support.study_simulation import Simulation
from tests.support.toy_plurals import make_toy_dataset
from wuglab.analyses.report_builder import render_report

INFLECTORS_BY_STEP = {
    10: lambda item: item.lemma + "s",
    20: lambda item: item.golds[0] if item.lemma[1] in "ae" else item.lemma,
    30: lambda item: item.lemma + "s",
    40: lambda item: item.golds[0],
}
"""A U-shaped curve: always regular, half of the words memorised, always regular again, all correct."""


def make_beam_generator(inflect):
    return lambda key, item, generator: [(inflect(item), 0.9)]


@pytest.fixture(scope="module")
def results():
    language = {"dataset": "toy", "splits": {"count": 2, "train": [200, 600]}, "decode_train": "all"}

    def generate_beam(key, item, generator):
        return make_beam_generator(INFLECTORS_BY_STEP[30 if key.language == "toy@200" else 40])(
            key, item, generator
        )

    simulation = Simulation({"toy": language}, generate_beam, [make_toy_dataset()], architectures=("rnn",))
    simulation.add_stages(
        {step: make_beam_generator(inflect) for step, inflect in INFLECTORS_BY_STEP.items()}
    )
    return simulation.compute_results()


def test_points_by_size_match_accuracy_table(results):
    points = {
        (record.series, record.training_rows, record.measure): record.mean
        for record in results.by_size
        if record.set == "test"
    }
    assert [points["toy", size, "over_regularisation"] for size in (200, 600)] == [1, 0]
    assert [points["toy", size, "accuracy"] for size in (200, 600)] == [
        record.mean for record in results.accuracy if record.set == "test"
    ]


def test_relapse_is_regular_form_after_correct_form(results):
    def get_curve(measure):
        return [
            record.mean
            for record in results.by_step
            if (record.language, record.set, record.measure) == ("toy@600", "train", measure)
        ]

    memorised_share = get_curve("irregular_accuracy")[1]
    assert 0.3 < memorised_share < 0.7
    assert get_curve("irregular_accuracy") == pytest.approx([0, memorised_share, 0, 1])
    assert get_curve("over_regularisation") == pytest.approx([1, 0, 1, 0])
    assert get_curve("relapse") == pytest.approx([0, 0, memorised_share, 0])


def test_report_plots_curves_by_size_and_by_step(results):
    files = render_report(results)
    assert {
        "figures/learning-by-size-1.pdf",
        "figures/learning-by-step-2.svg",
        "tables/learning-by-step.tex",
    } <= set(files)
    assert files["tables/learning-by-size.csv"].startswith(
        b"language,set,architecture,training_rows,runs,accuracy,"
    )
