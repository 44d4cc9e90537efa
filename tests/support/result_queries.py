"""Queries on records and predictions, for recomputing a study's statistics independently."""

RNN_TEST_KEYS = {"architecture": "rnn", "set": "test"}


def get_record(records, **fields):
    """Return the only record that has the values in `fields`."""
    (match,) = (
        record for record in records if all(getattr(record, key) == value for key, value in fields.items())
    )
    return match


def compute_mean_over_splits(rows, values):
    return values.astype(float).groupby(rows["split"]).mean().mean()


def select_predictions(simulation, set_name, architecture="rnn"):
    table = simulation.predictions
    return table[(table["set"] == set_name) & (table["architecture"] == architecture)].reset_index(drop=True)
