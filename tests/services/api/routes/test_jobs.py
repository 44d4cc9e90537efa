def test_job_list_is_paginated(api_fixture):
    study_id = api_fixture.submit_study(count=3)
    page = api_fixture.send_request("GET", f"/v1/studies/{study_id}/jobs?limit=4&offset=8").json()
    assert [job["kind"] for job in page["items"]] == ["score", "analyse"]
    assert page["total"] == 10


def test_job_list_is_filtered_by_state(api_fixture):
    study_id = api_fixture.submit_study()
    page = api_fixture.send_request("GET", f"/v1/studies/{study_id}/jobs?state=queued").json()
    assert [job["kind"] for job in page["items"]] == ["train"]
