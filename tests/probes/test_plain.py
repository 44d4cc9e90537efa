from tests.support.languages import plan_languages


def test_plain_probes_do_not_change_model_ids():
    language = {"dataset": "de-plural", "splits": {"count": 1}}
    probes = {"none": {"from": "test", "features": ""}, "wugs": {"dataset": "de-wugs"}}
    unprobed_run, probed_run = plan_languages(unprobed=language, probed={**language, "probes": probes}).runs
    assert unprobed_run.model.id == probed_run.model.id
