from tests.support.api_fixture import api_fixture, servers, settings  # noqa: F401
