from tests.support.fuzzing import run_fuzz_case


def test_corrupted_inputs_are_accepted_or_rejected_with_input_error():
    outcomes = {run_fuzz_case(seed) for seed in range(400)}
    assert outcomes == {
        f"{target} {outcome}" for target in ("table", "pair", "study") for outcome in ("accepted", "rejected")
    }
