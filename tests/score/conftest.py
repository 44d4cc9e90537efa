from tests.support.analysis_fixtures import simulation  # noqa: F401
