from prometheus_client.parser import text_string_to_metric_families


def test_metrics_report_queue_depth_wait_time_slot_hours_and_attempts(api_fixture):
    api_fixture.submit_study(count=2)
    api_fixture.finish_pack(api_fixture.claim_next_pack())
    families = text_string_to_metric_families(api_fixture.send_request("GET", "/metrics").text)
    values = {
        (sample.name, *sample.labels.values()): sample.value
        for family in families
        for sample in family.samples
    }
    assert values["wuglab_queue_depth", "cpu"] == 2
    assert values["wuglab_attempts_total", "done"] == 1
    assert values["wuglab_slot_hours_total", "first", "cpu"] > 0
    assert values["wuglab_longest_wait_seconds", "cpu"] > 0
