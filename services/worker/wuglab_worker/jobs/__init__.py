"""One module per `JobKind`. Its `run_<kind>_job` takes a `JobContext` and returns a `CommitCallback`."""
